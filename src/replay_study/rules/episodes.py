"""Whole episodes over a FIFO ring, for the samplers that draw by episode."""

from abc import abstractmethod

import numpy as np

from replay_study.kernels import kernel
from replay_study.rules.base import Context, Sampler
from replay_study.rules.priorities import Priorities

# Columns of the episode table. The last two are the sum and the smallest of its priorities.
START, LENGTH, RETURN, MASS, LEAST = range(5)
_DISCOUNT = MASS  # the running episode has no mass yet
_DROPPED, _ENDED = 1, 2


@kernel
def _extend(
    runs: np.ndarray,
    slots: np.ndarray,
    reward: np.ndarray,
    last: np.ndarray,
    gamma: float,
    largest: np.ndarray,
    held_aside: np.ndarray,
    running: np.ndarray,
    table: np.ndarray,
    count: np.ndarray,
    events: np.ndarray,
) -> int:
    happened = 0
    for run in runs:
        slot = slots[run]
        if running[run, LENGTH] == 0:
            running[run, START], running[run, RETURN], running[run, _DISCOUNT] = slot, 0, 1
        running[run, LENGTH] += 1
        running[run, RETURN] += running[run, _DISCOUNT] * reward[run]
        running[run, _DISCOUNT] *= gamma
        held_aside[run, slot] = largest[run, 0]
        event = _DROPPED * (count[run] > 0 and table[run, 0, START] == slot) + _ENDED * last[run]
        if event:
            events[happened, 0], events[happened, 1] = run, event
            happened += 1
    return happened


class EpisodeSampler(Sampler):
    """An episode becomes drawable when it ends, and goes when its first slot is overwritten."""

    STATE = (
        *(*Sampler.STATE, "priorities", "table", "count", "oldest"),
        *("_running", "_held_aside"),
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        width, settings = len(context.seeds), context.settings
        self.priorities = Priorities(context)
        self.table = np.zeros((width, 64, 5))  # drawable episodes, oldest first; grows
        self.count = np.zeros(width, np.int64)
        self.oldest = np.zeros(width, np.int64)  # the episode number of each table's first row
        self._running = np.zeros((width, 4))
        self._held_aside = np.zeros((width, self.buffer.capacity), np.float32)
        self._events = np.zeros((width, 2), np.int64)
        self._gamma = settings.gamma if settings.episode_return == "discounted" else 1.0

    def added(self, runs: np.ndarray, slots: np.ndarray) -> None:
        newcomer = self.buffer.newcomer
        happened = _extend(
            *(runs, slots, newcomer.reward, newcomer.last, self._gamma, self.priorities.largest),
            *(self._held_aside, self._running, self.table, self.count, self._events),
        )
        for run, event in self._events[:happened].tolist():
            if event & _DROPPED:
                self._drop_oldest(run)
            if event & _ENDED:
                self._finish(run)
            if self.count[run]:
                self.rank(run, self.table[run, : self.count[run], RETURN])
            else:
                self._all_ready = False

    def slots_of(self, run: int, row: int) -> np.ndarray:
        start, length = int(self.table[run, row, START]), int(self.table[run, row, LENGTH])
        return np.arange(start, start + length) % self.buffer.capacity

    def _drop_oldest(self, run: int) -> None:
        self.withdraw(run)
        count = self.count[run]
        self.table[run, : count - 1] = self.table[run, 1:count]
        self.count[run] -= 1
        self.oldest[run] += 1

    def _finish(self, run: int) -> None:
        row = int(self.count[run])
        if self._running[run, LENGTH] <= self.buffer.capacity:  # else it overwrote its own start
            if row == self.table.shape[1]:
                self.grow(row)
            if row == 0:
                self.oldest[run] = self.buffer.newcomer.episode[run]
            self.table[run, row, :MASS] = self._running[run, :MASS]
            self.count[run] += 1
            self.offer(run, row, self._held_aside[run, self.slots_of(run, row)])
        self._running[run, LENGTH] = 0

    def grow(self, rows: int) -> None:
        """Make room for `rows` more episodes a run."""
        self.table = np.pad(self.table, [(0, 0), (0, rows), (0, 0)])

    def ready(self, runs: np.ndarray) -> np.ndarray:
        if self._all_ready:
            return runs
        ready = runs[self.count[runs] > 0]
        self._all_ready = len(ready) == len(runs)
        return ready

    def episode_priorities(self, returns: np.ndarray) -> np.ndarray:
        """Zhao et al.'s p_i ^ alpha, shifted up where a return is negative (Z2)."""
        settings = self.context.settings
        shifted = returns + (settings.priority_epsilon - min(0, returns.min()))
        return shifted**settings.episode_alpha

    def diagnostics(self, run: int) -> dict[str, float]:
        if not self.count[run]:
            return {"effective_episodes": 0}
        shares = self.episode_shares(self.table[run, : self.count[run], RETURN])
        return {"effective_episodes": shares.sum() ** 2 / (shares**2).sum()}

    def episode_shares(self, returns: np.ndarray) -> np.ndarray:
        """In proportion to how much the rule favours each episode."""
        return self.episode_priorities(returns)

    @abstractmethod
    def offer(self, run: int, row: int, priorities: np.ndarray) -> None:
        """A table row's transitions become drawable, with these priorities [length]."""

    def withdraw(self, run: int) -> None:
        """The first table row is about to go."""

    @abstractmethod
    def rank(self, run: int, returns: np.ndarray) -> None:
        """The drawable episodes changed; they now have these returns [count]."""
