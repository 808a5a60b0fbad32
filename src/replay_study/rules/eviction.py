"""Eviction rules: Unno and Tsuruoka's, those they compare with, and our controls.

Their scores are separate from the sampler's priorities, and never clipped.
"""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from replay_study.batch import Signals
from replay_study.kernels import kernel
from replay_study.replay import REFUSED
from replay_study.rules.base import Context, Evictor
from replay_study.rules.trees import LowestTree, SumTree
from replay_study.streams import counters

# The paper says only "PER-style" of its random rules, so they borrow its PER constants (U9).
RANDOM_EXPONENT = 0.5
RANDOM_EPSILON = 0.01


@kernel
def _oldest(runs: np.ndarray, born: np.ndarray, capacity: int, victims: np.ndarray) -> None:
    for run in runs:
        victims[run] = born[run] % capacity


class Fifo(Evictor):
    """The oldest goes. Every step enters, in order, so the slots form a ring."""

    def victim(self, runs: np.ndarray, signals: Signals) -> np.ndarray:
        _oldest(runs, self.buffer.newcomer.born, self.buffer.capacity, self.victims)
        return self.victims


class _Scored(Evictor):
    """Keeps a score per slot in a tree: set on arrival, and again on each replay."""

    STATE: ClassVar[tuple[str, ...]] = ("tree",)
    scores_newcomers = True
    tree: LowestTree | SumTree

    @abstractmethod
    def score(self, signals: Signals) -> np.ndarray | None:
        """Scores [R, B] of replayed transitions; None to leave them as they are."""

    def first_score(self, signals: Signals) -> np.ndarray | None:
        """Scores [R, 1] of the newcomers."""
        return self.score(signals)

    def surprise(self, signals: Signals) -> np.ndarray:
        values = signals.kl if self.context.settings.surprise == "kl" else signals.error
        return np.maximum(values, 0)  # a KL of zero can round to just below

    def victim(self, runs: np.ndarray, signals: Signals) -> np.ndarray:
        self.newcomer_score = np.array(self.first_score(signals), np.float32)
        return self.victims

    def added(self, runs: np.ndarray, slots: np.ndarray) -> None:
        self.tree.set(runs, slots.reshape(-1, 1), self.newcomer_score)

    def update(self, runs: np.ndarray, slots: np.ndarray, signals: Signals) -> None:
        if (scores := self.score(signals)) is not None:
            self.tree.set(runs, slots, scores)


class LowestScore(_Scored):
    """The lowest score goes, the oldest among ties (U8)."""

    refuses = True  # a newcomer that does not score strictly higher (Algorithm 1)
    tree: LowestTree

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.tree = LowestTree(self.buffer.stored.born)

    def victim(self, runs: np.ndarray, signals: Signals) -> np.ndarray:
        victims = super().victim(runs, signals)
        victims[:] = self.tree.lowest
        if self.refuses:
            higher = self.newcomer_score[runs, 0] > self.tree.scores[runs, victims[runs]]
            victims[runs[~higher]] = REFUSED
        return victims


class WeightedRandom(_Scored):
    """A draw in proportion to the score goes; newcomers always enter (U4)."""

    STATE = ("tree", "streams")
    tree: SumTree

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.tree = SumTree(len(context.seeds), self.buffer.capacity)
        self.streams = counters(context.seeds, "eviction")

    def victim(self, runs: np.ndarray, signals: Signals) -> np.ndarray:
        victims = super().victim(runs, signals)
        self.tree.draw(runs, self.streams, victims.reshape(-1, 1), "independent")
        return victims


class SurpriseOnly(LowestScore):
    """Fig. 3's surprise alone."""

    def score(self, signals: Signals) -> np.ndarray:
        return self.surprise(signals)


class SurpriseOnPolicy(LowestScore):
    """The paper's method, eq. 1: on-policyness times surprise, with w = 1 at first."""

    def first_score(self, signals: Signals) -> np.ndarray:
        return self.surprise(signals)

    def score(self, signals: Signals) -> np.ndarray:
        return signals.on_policyness() * self.surprise(signals)


class ConstantWeight(SurpriseOnPolicy):
    """Control: the newcomer's boost without on-policyness. w = 1 at first, then 1 / |A| (U3)."""

    def score(self, signals: Signals) -> np.ndarray:
        return self.surprise(signals) / signals.q.shape[-1]


class OnPolicyOnly(LowestScore):
    """Fig. 3's on-policyness alone. Newcomers score 1 and always enter (U4)."""

    scores_newcomers = refuses = False

    def first_score(self, signals: Signals) -> np.ndarray:
        return np.ones((len(self.victims), 1))

    def score(self, signals: Signals) -> np.ndarray:
        return signals.on_policyness()


class Reward(LowestScore):
    """Fig. 2's Reward: the lowest n-step reward goes (U8)."""

    scores_newcomers = refuses = False

    def first_score(self, signals: Signals) -> np.ndarray:
        return self.buffer.newcomer.n_step_reward[:, None]

    def score(self, signals: Signals) -> None:
        return None


class StochasticSurprise(WeightedRandom):
    """Fig. 2's Surprise+S: unsurprising transitions tend to go."""

    def score(self, signals: Signals) -> np.ndarray:
        return (self.surprise(signals) + RANDOM_EPSILON) ** -RANDOM_EXPONENT


class StochasticExploration(WeightedRandom):
    """Fig. 2's Exploration+S: on-policy transitions tend to go."""

    def score(self, signals: Signals) -> np.ndarray:
        return signals.on_policyness() ** RANDOM_EXPONENT


class Random(WeightedRandom):
    """Control: any transition is as likely to go as any other (U9)."""

    scores_newcomers = False

    def first_score(self, signals: Signals) -> np.ndarray:
        return np.ones((len(self.victims), 1))

    def score(self, signals: Signals) -> None:
        return None
