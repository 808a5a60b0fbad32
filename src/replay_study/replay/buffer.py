"""The one replay buffer. Rules choose slots; it never chooses for them."""

import numpy as np

from replay_study.batch import Batch
from replay_study.kernels import aligned_zeros, kernel, prefetch
from replay_study.replay.columns import ACTION, DISCOUNT, N_STEP_REWARD, OBSERVATION, Columns
from replay_study.replay.frames import BLANK, FrameStore
from replay_study.replay.window import Window
from replay_study.settings import Settings
from replay_study.settings.sizes import (
    compresses_frames,
    most_frames_held,
    stored_slots,
    uses_threads,
)
from replay_study.threads import in_turn, side_by_side

REFUSED = -1


@kernel
def _write(
    runs: np.ndarray,
    victims: np.ndarray,
    newcomers: np.ndarray,
    rows: np.ndarray,
    size: np.ndarray,
    slots: np.ndarray,
    evicted: np.ndarray,
) -> bool:
    all_admitted = True
    for run in runs:
        slot = victims[run]
        if size[run] < rows.shape[1]:
            slot = size[run]
            size[run] += 1
        slots[run] = slot
        if slot == REFUSED:
            all_admitted = False
            continue
        for cell in range(rows.shape[2]):
            evicted[run, cell] = rows[run, slot, cell]
            rows[run, slot, cell] = newcomers[run, 0, cell]
    return all_admitted


@kernel
def _gather(
    runs: np.ndarray,
    slots: np.ndarray,
    rows: np.ndarray,
    observation: np.ndarray,
    next_observation: np.ndarray,
    action: np.ndarray,
    reward: np.ndarray,
    discount: np.ndarray,
) -> None:
    integers, cells = rows.view(np.int32), np.uint64(observation.shape[2])
    first = np.uint64(OBSERVATION)
    for place, run in enumerate(runs):
        ahead = runs[min(place + 2, len(runs) - 1)]
        for index in range(slots.shape[1]):
            prefetch(rows, ahead, slots[ahead, index])
            slot = np.uint64(slots[run, index])
            action[run, index] = integers[run, slot, ACTION]
            reward[run, index] = rows[run, slot, N_STEP_REWARD]
            discount[run, index] = rows[run, slot, DISCOUNT]
            for cell in range(cells):
                observation[run, index, cell] = rows[run, slot, first + cell]
                next_observation[run, index, cell] = rows[run, slot, first + cells + cell]


class ReplayBuffer:
    """Each run's transitions. `observation` arguments are [R, D], or [R, 84, 84, 4] uint8."""

    STATE = ("rows", "size", "refused", "window", "frames", "_stack_ids")

    def __init__(self, settings: Settings, observation: np.ndarray) -> None:
        width, cells = len(observation), observation.shape[-1]
        self.window = Window(settings, width, cells)
        self.capacity = stored_slots(settings)
        self.rows = aligned_zeros((width, self.capacity, OBSERVATION + 2 * cells), np.float32)
        self.size = np.zeros(width, np.int64)
        self.refused = np.zeros(width, np.int64)
        self.slots = np.zeros(width, np.int64)  # where each run's last newcomer went
        self.stored = Columns(self.rows)  # [R, C]
        self.newcomer = Columns(self.window.newcomers[:, 0])  # [R]
        self._evicted = np.zeros((width, self.rows.shape[2]), np.float32)
        self._only_slot = np.zeros((width, 1), np.int64)
        self._stack_ids = np.zeros((width, cells), np.int32)
        # Threads that decompress frame by frame lose more in passing the GIL than they gain.
        self._threaded = uses_threads(settings) and not compresses_frames(settings)
        self.frames: list[FrameStore] = []
        if observation.ndim > 2:
            pixels, recent = observation[0, ..., 0].size, cells + settings.n_step
            most, compress = most_frames_held(settings), compresses_frames(settings)
            self.frames = [FrameStore(pixels, most, recent, compress) for _ in range(width)]

    def _cells(self, runs: np.ndarray, observation: np.ndarray) -> np.ndarray:
        """Store each stack's newest frame; its four ids then stand for it."""
        for run in runs.tolist():
            frame_id = self.frames[run].add(observation[run, ..., -1].reshape(-1))
            self._stack_ids[run] = [*self._stack_ids[run, 1:], frame_id]
        return self._stack_ids.view(np.float32)

    def begin(self, runs: np.ndarray, observation: np.ndarray) -> None:
        """Start an episode."""
        if self.frames:
            self._stack_ids[runs] = BLANK
            observation = self._cells(runs, observation)
        self.window.begin(runs, observation)

    def record(
        self,
        runs: np.ndarray,
        choice: np.ndarray,
        skip: np.ndarray,
        observation: np.ndarray,
        reward: np.ndarray,
        frames: np.ndarray,
        terminated: np.ndarray,
        truncated: np.ndarray,
    ) -> int:
        """Take a step's decision and outcome, all [R]. Returns how often to call `window.pop`."""
        if self.frames:
            observation = self._cells(runs, observation)
        step = (choice, skip, observation, reward, frames, terminated, truncated)
        return self.window.push(runs, *step)

    def add(self, runs: np.ndarray, victims: np.ndarray) -> np.ndarray:
        """Store the newcomers: in a free slot, else over `victims` [R]. Returns those admitted."""
        newcomers = self.window.newcomers
        if not _write(runs, victims, newcomers, self.rows, self.size, self.slots, self._evicted):
            admitted = self.slots[runs] != REFUSED
            self.refused[runs[~admitted]] += 1
            runs = runs[admitted]
        if self.frames:
            for run in runs.tolist():
                self.frames[run].retain(newcomers[run, 0, OBSERVATION:].view(np.int32).tolist())
                self.frames[run].release(self._evicted[run, OBSERVATION:].view(np.int32).tolist())
        return runs

    def _fill(self, runs: np.ndarray, slots: np.ndarray, rows: np.ndarray, batch: Batch) -> None:
        if not self.frames:
            _gather(runs, slots, rows, *batch)
            return
        cells = np.empty((2, *slots.shape, self._stack_ids.shape[1]), np.float32)
        _gather(runs, slots, rows, cells[0], cells[1], *batch[2:])

        def stack(run: int) -> None:
            ids = cells[:, run].view(np.int32)
            self.frames[run].stack(ids, batch.observation[run], batch.next_observation[run])

        # A single transition takes less time than waking a thread.
        each = side_by_side if self._threaded and slots.shape[1] > 1 else in_turn
        each(stack, runs.tolist())

    def gather(self, runs: np.ndarray, slots: np.ndarray, batch: Batch) -> None:
        """Copy the transitions in `slots` [R, B] into `batch`."""
        self._fill(runs, slots, self.rows, batch)

    def gather_newcomers(self, runs: np.ndarray, batch: Batch) -> None:
        """Copy each run's newcomer into a batch of one."""
        self._fill(runs, self._only_slot, self.window.newcomers, batch)

    def whole_episode_returns(self, run: int) -> np.ndarray:
        """Each stored transition's undiscounted episode return; NaN if part of it is missing.

        Meant for FIFO buffers, where only the oldest and the running episode can be partial.
        """
        size, columns = self.size[run], self.stored
        episode = columns.episode[run, :size] - columns.episode[run, :size].min()
        returns = np.bincount(episode, columns.reward[run, :size])
        returns[np.bincount(episode, columns.last[run, :size]) == 0] = np.nan
        if columns.born[run, :size].min() > 0:
            returns[0] = np.nan
        return returns[episode]
