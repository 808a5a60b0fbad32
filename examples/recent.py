"""A sampling rule of your own: docs/extending.md walks through it."""

import numpy as np

from replay_study.rules.user import SamplingRule


class Recent(SamplingRule):
    """Replay young transitions more often: a draw's age is exponentially distributed."""

    def setup(self) -> None:
        self.newest = 0

    def added(self, slot: int) -> None:
        self.newest = slot

    def draw(self, batch_size: int, progress: float) -> tuple[np.ndarray, np.ndarray]:
        ages = self.rng.exponential(self.options["mean_age_steps"], batch_size).astype(int)
        # FIFO fills the slots in a ring, so going back a slot goes back a step.
        slots = (self.newest - ages) % self.buffer.size
        return slots, np.ones(batch_size)
