"""Turns Q-values into a step of the environment, in training and in evaluation alike."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from replay_study.environments import Environment
from replay_study.kernels import below, kernel, uniform
from replay_study.rules import make_skipper
from replay_study.settings import Settings
from replay_study.streams import counters


@kernel
def _choose(
    runs: np.ndarray, q: np.ndarray, epsilon: np.ndarray, streams: np.ndarray, choice: np.ndarray
) -> None:
    for run in runs:
        best = 0
        for output in range(1, q.shape[1]):
            best = output if q[run, output] > q[run, best] else best
        explore = uniform(streams, run) < epsilon[run]
        choice[run] = below(streams, run, q.shape[1]) if explore else best


class Actor:
    """Epsilon-greedy over the network's outputs. Creating one starts `runs` on a new game."""

    STATE = ("environment", "skipper", "_streams")

    def __init__(
        self,
        environment: Environment,
        settings: Settings,
        study_folder: Path,
        seeds: Sequence[int],
        runs: np.ndarray,
        purpose: str,
    ) -> None:
        self.environment = environment
        actions = environment.actions
        self.skipper = make_skipper(settings, actions, seeds, f"{purpose} skip", study_folder)
        self._streams = counters(seeds, f"{purpose} acting")
        self.choice = np.zeros(len(seeds), np.int64)
        self.skip = self.skipper.skip
        environment.seed(runs, seeds, f"{purpose} environment")
        environment.reset(runs)

    def step(self, runs: np.ndarray, q: np.ndarray, epsilon: np.ndarray) -> bool:
        """Act on `q` [R, O] with float32 `epsilon` [R]. True if any episode ended."""
        _choose(runs, q, epsilon, self._streams, self.choice)
        action, self.skip = self.skipper.decode(runs, self.choice, q)
        return self.environment.step(runs, action, self.skip)
