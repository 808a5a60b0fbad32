"""Skip rules: fixed, and those of Chen et al."""

import numpy as np

from replay_study.rules.base import Skipper
from replay_study.settings import Settings

FULL_ACTION_SET = 18


def frames_per_rank(actions: int) -> int:
    """Eq. 13's increment, rounded down (C1)."""
    return FULL_ACTION_SET // actions


class Fixed(Skipper):
    """Always `skip_frames`."""

    def decode(
        self, runs: np.ndarray, choice: np.ndarray, q: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return choice, self.skip


class GreedyLinear(Fixed):
    """Control: always the skip that LDF gives its greedy action (C2)."""

    def __init__(self, settings: Settings, actions: int, width: int) -> None:
        super().__init__(settings, actions, width)
        self.skip += (actions - 1) * frames_per_rank(actions)


class Doubled(Skipper):
    """DF: each action has two outputs, for the short skip and for the long one (C12)."""

    def __init__(self, settings: Settings, actions: int, width: int) -> None:
        super().__init__(settings, actions, width)
        self.outputs = 2 * actions
        self._skips = np.array([settings.skip_frames, settings.long_skip_frames])

    def decode(
        self, runs: np.ndarray, choice: np.ndarray, q: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        half, action = np.divmod(choice, self.actions)
        return action, self._skips[half]


class Linear(Skipper):
    """LDF, eq. 13: the higher an action's Q-value ranks, the longer it is repeated.

    Among equal values the lower index ranks higher, as it wins the greedy choice (C7).
    """

    def decode(
        self, runs: np.ndarray, choice: np.ndarray, q: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        best_first = np.argsort(-q, axis=1, kind="stable")
        rank = self.actions - 1 - (best_first == choice[:, None]).argmax(axis=1)
        return choice, self.skip + rank * frames_per_rank(self.actions)
