"""The one priority formula, and its importance weights."""

import numpy as np

from replay_study.kernels import kernel
from replay_study.rules.base import Context


@kernel
def _raise_largest(runs: np.ndarray, values: np.ndarray, largest: np.ndarray) -> None:
    for run in runs:
        for index in range(values.shape[1]):
            largest[run, 0] = max(largest[run, 0], values[run, index])


class Priorities:
    """(min(error, clip) + epsilon + c k / k_max) ^ alpha.

    With c = 0 and no clip this is Schaul et al.'s PER; PFRL clips at 1; c > 0 is Chen et al.'s
    IPER (eq. 14). Every value here is already raised to alpha.
    """

    STATE = ("largest",)

    def __init__(self, context: Context) -> None:
        self._context, self._settings = context, context.settings
        width = len(context.seeds)
        self.largest = np.ones((width, 1), np.float32)  # so far: a newcomer's priority
        self._run_axis = np.arange(width)[:, None]
        self._has_bonus = any(value for _, value in self._settings.skip_bonus)

    def of(self, runs: np.ndarray, slots: np.ndarray, error: np.ndarray) -> np.ndarray:
        """The priorities [R, B] of the transitions in `slots` [R, B]."""
        settings = self._settings
        if settings.priority_clip:
            error = np.minimum(error, settings.priority_clip)
        values = np.maximum(error, 0)  # a cross-entropy can round to just below zero
        values += settings.priority_epsilon
        if self._has_bonus:
            bonus = self._context.skip_bonus[:, None]
            if not settings.bonus_ignores_skip:
                skip = self._context.buffer.stored.skip[self._run_axis, slots]
                bonus = bonus * skip / settings.bonus_skip_frames
            values += bonus
        values **= settings.alpha
        _raise_largest(runs, values, self.largest)
        return values

    def weights(self, ratios: np.ndarray) -> np.ndarray:
        """Weights [R, B] from the pool's smallest priority divided by each drawn one."""
        settings = self._settings
        if settings.weight_scale == "batch":
            ratios = ratios / ratios.max(axis=1, keepdims=True)
        exponent = self._context.beta[:, None]
        return ratios ** (exponent / settings.alpha if settings.weight_form == "raw" else exponent)
