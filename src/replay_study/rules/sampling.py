"""Sampling rules that draw from the whole buffer."""

import numpy as np

from replay_study.batch import Signals
from replay_study.kernels import below, kernel
from replay_study.rules.base import Context, Sampler
from replay_study.rules.priorities import Priorities
from replay_study.rules.trees import SumTree


@kernel
def _draw_uniform(
    runs: np.ndarray, streams: np.ndarray, size: np.ndarray, slots: np.ndarray
) -> None:
    for run in runs:
        for index in range(slots.shape[1]):
            slots[run, index] = below(streams, run, size[run])


class Uniform(Sampler):
    """Independent uniform draws, as in DQN."""

    def draw(self, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        _draw_uniform(runs, self.streams, self.buffer.size, self.slots)
        return self.slots, self.weights


class Prioritized(Sampler):
    """Proportional prioritized replay (Schaul et al.; Chen et al., eqs. 11 and 12)."""

    STATE = (*Sampler.STATE, "priorities", "tree")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.priorities = Priorities(context)
        self.tree = SumTree(len(context.seeds), self.buffer.capacity)

    def added(self, runs: np.ndarray, slots: np.ndarray) -> None:
        self.tree.set(runs, slots.reshape(-1, 1), self.priorities.largest)

    def update(self, runs: np.ndarray, slots: np.ndarray, signals: Signals) -> None:
        self.tree.set(runs, slots, self.priorities.of(runs, slots, signals.error))

    def draw(self, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self.tree.draw(runs, self.streams, self.slots, self.context.settings.draws)
        self.tree.least_over(runs, self.slots, self.weights)
        return self.slots, self.priorities.weights(self.weights)
