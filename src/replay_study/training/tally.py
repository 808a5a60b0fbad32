"""Running totals of games and updates, from which the learning curve is read."""

from collections import deque

import numpy as np

from replay_study.batch import Signals
from replay_study.kernels import kernel
from replay_study.settings import Settings

_REPLAYED, _ERROR, _BEST_Q, _CLIPPED, _W, _W_SQUARED = range(6)


@kernel
def _add_batches(
    runs: np.ndarray,
    error: np.ndarray,
    q: np.ndarray,
    w: np.ndarray,
    clip: float,
    sums: np.ndarray,
    updates: np.ndarray,
    diverged: np.ndarray,
) -> bool:
    all_finite = True
    for run in runs:
        errors, best_values, clipped = np.float32(0), np.float32(0), 0
        for index in range(error.shape[1]):
            best = q[run, index, 0]
            for output in range(1, q.shape[2]):
                best = max(best, q[run, index, np.uint64(output)])
            errors += error[run, index]
            best_values += best
            clipped += error[run, index] > clip
        for index in range(w.shape[1]):
            sums[run, _W] += w[run, index]
            sums[run, _W_SQUARED] += np.float64(w[run, index]) ** 2
        updates[run] += 1
        sums[run, _REPLAYED] += error.shape[1]
        sums[run, _ERROR] += errors
        sums[run, _BEST_Q] += best_values
        sums[run, _CLIPPED] += clipped
        if not np.isfinite(errors + best_values):
            diverged[run], all_finite = True, False
    return all_finite


class Tally:
    STATE = ("updates", "games", "converged_step", "_scores", "_sums")

    def __init__(self, settings: Settings, width: int) -> None:
        self._settings = settings
        self._clip = float(settings.priority_clip or np.inf)
        self._pixels = settings.network != "mlp"
        self._no_w = np.zeros((width, 0), np.float32)
        self.updates = np.zeros(width, np.int64)
        self.games = [0] * width
        self.converged_step: list[int | None] = [None] * width
        self._scores = [deque[float](maxlen=settings.curve_games) for _ in range(width)]
        self._sums = np.zeros((width, 6))

    def mean_return(self, run: int) -> float | None:
        """Of the last `curve_games` training games."""
        scores = self._scores[run]
        return sum(scores) / len(scores) if scores else None

    def game_over(self, run: int, score: float, step: int) -> bool:
        """True if the run converged with this game: that needs a full window of games (Z8)."""
        scores, goal = self._scores[run], self._settings.solved_return
        scores.append(score)
        self.games[run] += 1
        if goal is None or self.converged_step[run] or len(scores) < self._settings.curve_games:
            return False
        if sum(scores) / len(scores) >= goal:
            self.converged_step[run] = step
        return bool(self.converged_step[run])

    def replayed(self, runs: np.ndarray, signals: Signals, diverged: np.ndarray) -> bool:
        """Count an update. False if a loss was not finite; `diverged` [R] then marks whose."""
        w = signals.on_policyness() if self._pixels else self._no_w
        totals = (self._sums, self.updates, diverged)
        return _add_batches(runs, signals.error, signals.q, w, self._clip, *totals)

    def take_means(self, run: int) -> dict[str, float | None]:
        """Means over the transitions replayed since the last call; None if there were none."""
        count = self._sums[run, _REPLAYED]
        means = self._sums[run] / max(count, 1)
        self._sums[run] = 0
        values = {"mean_error": means[_ERROR], "mean_q": means[_BEST_Q]}
        if self._pixels:
            values["clipped_share"], values["w_mean"] = means[_CLIPPED], means[_W]
            values["w_sd"] = max(0, means[_W_SQUARED] - means[_W] ** 2) ** 0.5
        return {name: value if count else None for name, value in values.items()}
