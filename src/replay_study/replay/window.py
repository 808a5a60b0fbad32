"""Turns each run's steps into self-contained n-step transitions."""

import numpy as np

from replay_study.kernels import kernel
from replay_study.replay.columns import (
    ACTION,
    BORN,
    DISCOUNT,
    EPISODE,
    LAST,
    N_STEP_REWARD,
    OBSERVATION,
    REWARD,
    SKIP,
)
from replay_study.settings import Settings

# Rows of the counter array. Open transitions sit in a ring, at their step modulo n.
_STEPS, _EPISODES, _OPEN, _DUE = range(4)


@kernel
def _push(
    runs: np.ndarray,
    action: np.ndarray,
    skip: np.ndarray,
    observation: np.ndarray,
    reward: np.ndarray,
    frames: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    ring: np.ndarray,
    latest: np.ndarray,
    counters: np.ndarray,
    gamma: float,
    discount_frames: int,
    clip_rewards: bool,
    cap_is_terminal: bool,
) -> int:
    integers, n_step, rounds = ring.view(np.int32), ring.shape[1], 0
    for run in runs:
        step = counters[_STEPS, run]
        paid = np.sign(reward[run]) if clip_rewards else reward[run]
        ended = terminated[run] or truncated[run]
        decay = gamma ** (frames[run] / discount_frames) if discount_frames else gamma
        if terminated[run] or (truncated[run] and cap_is_terminal):
            decay = 0.0

        at = step % n_step
        ring[run, at, N_STEP_REWARD], ring[run, at, DISCOUNT], ring[run, at, REWARD] = 0, 1, paid
        integers[run, at, ACTION], integers[run, at, SKIP] = action[run], skip[run]
        integers[run, at, BORN], integers[run, at, LAST] = step, ended
        integers[run, at, EPISODE] = counters[_EPISODES, run]
        for cell in range(latest.shape[1]):
            ring[run, at, OBSERVATION + cell] = latest[run, cell]
            latest[run, cell] = observation[run, cell]

        waiting = counters[_OPEN, run] + 1
        for back in range(waiting):
            at = (step - back) % n_step
            ring[run, at, N_STEP_REWARD] += ring[run, at, DISCOUNT] * paid
            ring[run, at, DISCOUNT] *= decay
        counters[_STEPS, run] += 1
        counters[_EPISODES, run] += ended
        counters[_OPEN, run] = waiting
        counters[_DUE, run] = waiting if ended else waiting // n_step
        rounds = max(rounds, counters[_DUE, run])
    return rounds


@kernel
def _pop(
    runs: np.ndarray,
    ring: np.ndarray,
    latest: np.ndarray,
    counters: np.ndarray,
    newcomers: np.ndarray,
    popped: np.ndarray,
) -> int:
    count, cells = 0, ring.shape[2]
    for run in runs:
        if counters[_DUE, run]:
            at = (counters[_STEPS, run] - counters[_OPEN, run]) % ring.shape[1]
            for cell in range(cells):
                newcomers[run, 0, cell] = ring[run, at, cell]
            for cell in range(latest.shape[1]):
                newcomers[run, 0, cells + cell] = latest[run, cell]
            counters[_DUE, run] -= 1
            counters[_OPEN, run] -= 1
            popped[count] = run
            count += 1
    return count


class Window:
    """An episode's end flushes its shorter tails, oldest first. Observations are [R, D]."""

    STATE = ("_ring", "_latest", "_counters")

    def __init__(self, settings: Settings, width: int, observation_cells: int) -> None:
        self._ring = np.zeros((width, settings.n_step, OBSERVATION + observation_cells), np.float32)
        self._latest = np.zeros((width, observation_cells), np.float32)
        self._counters = np.zeros((4, width), np.int64)
        self._popped = np.zeros(width, np.int64)
        self._state = (self._ring, self._latest, self._counters)
        self._rules = (
            *(settings.gamma, settings.discount_frames or 0),
            *(settings.clip_rewards, settings.cap_is_terminal),
        )
        self.steps = self._counters[_STEPS]
        self.newcomers = np.zeros((width, 1, OBSERVATION + 2 * observation_cells), np.float32)

    def begin(self, runs: np.ndarray, observation: np.ndarray) -> None:
        self._latest[runs] = observation[runs]

    def push(self, runs: np.ndarray, *step: np.ndarray) -> int:
        """Take a step, as `ReplayBuffer.record` lists it. Returns how often to call `pop`."""
        return _push(runs, *step, *self._state, *self._rules)

    def pop(self, runs: np.ndarray) -> np.ndarray:
        """Move one finished transition per run to `newcomers`; returns the runs that had one."""
        count = _pop(runs, *self._state, self.newcomers, self._popped)
        return runs if count == len(runs) else self._popped[:count].copy()
