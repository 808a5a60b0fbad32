"""Each run's steps, frames and updates, and the schedules that follow its budget."""

import numpy as np

from replay_study.kernels import kernel
from replay_study.settings import Settings
from replay_study.settings.model import LONGEST_SKIP_FRAMES

_STEPS, _FRAMES, _ALARM = range(3)
_EPSILON = 0


@kernel
def _advance(
    runs: np.ndarray,
    frames: np.ndarray,
    skip: np.ndarray,
    counts: np.ndarray,
    skip_counts: np.ndarray,
    values: np.ndarray,
    knots: np.ndarray,
    unit: int,
    budget: int,
    random_steps: int,
) -> bool:
    alarm, previous = False, -1
    for run in runs:
        if frames[run] >= 0:
            counts[_STEPS, run] += 1
            counts[_FRAMES, run] += frames[run]
            skip_counts[run, skip[run]] += 1
        alarm |= counts[unit, run] >= counts[_ALARM, run]
        if previous >= 0 and counts[unit, run] == counts[unit, previous]:
            for row in range(len(knots)):
                values[row, run] = values[row, previous]
            continue
        share, previous = min(1.0, counts[unit, run] / budget), run
        for row in range(len(knots)):
            at = 0
            while knots[row, at + 1, 0] <= share:
                at += 1
            along = (share - knots[row, at, 0]) / (knots[row, at + 1, 0] - knots[row, at, 0])
            values[row, run] = knots[row, at, 1] + along * (
                knots[row, at + 1, 1] - knots[row, at, 1]
            )
        if counts[_STEPS, run] < random_steps:
            values[_EPSILON, run] = 1
    return alarm


class Clock:
    """All attributes are [R]. `spent` and `alarm` are in the budget's unit."""

    STATE = ("_counts", "_values", "skip_counts")

    def __init__(self, settings: Settings, width: int) -> None:
        progress = ((0.0, 0.0), (1.0, 1.0))
        schedules = (settings.epsilon, settings.beta, settings.skip_bonus, settings.learning_rate)
        length = max(map(len, (*schedules, progress))) + 1
        # Each is padded with its last value, beyond the end of the run.
        knots = np.array(
            [[*s, *[(2, s[-1][1])] * (length - len(s))] for s in (*schedules, progress)]
        )
        self._counts = np.zeros((3, width), np.int64)
        self._values = np.zeros((len(knots), width), np.float32)
        self.steps, self.frames, self.alarm = self._counts
        self.epsilon, self.beta, self.skip_bonus, self.learning_rate, self.progress = self._values
        self.skip_counts = np.zeros((width, LONGEST_SKIP_FRAMES + 1), np.int64)
        unit = _FRAMES if settings.frames else _STEPS
        self.spent = self._counts[unit]
        random_steps = settings.warmup_steps if settings.random_warmup else 0
        self._arguments = (
            *(self._counts, self.skip_counts, self._values, knots),
            *(unit, settings.budget, random_steps),
        )
        no_step = np.full(width, -1)
        self.advance(np.arange(width), no_step, no_step)

    def advance(self, runs: np.ndarray, frames: np.ndarray, skip: np.ndarray) -> bool:
        """Count a step of `frames` [R] played and `skip` [R] intended. True if an alarm is due."""
        return _advance(runs, frames, skip, *self._arguments)
