"""What passes between the replay, the rules and the learner.

Throughout the trainer R is the number of runs, B the batch size, C the capacity and O the number
of network outputs. `runs` is an array of the indices concerned; all other arrays keep the full run
axis, and only the rows in `runs` mean anything.
"""

from typing import NamedTuple

import numpy as np


class Batch(NamedTuple):
    """Transitions, in arrays that the learner owns and the buffer fills."""

    observation: np.ndarray  # [R, B, ...]
    next_observation: np.ndarray  # [R, B, ...], n steps on
    action: np.ndarray  # [R, B] int32: the output chosen
    reward: np.ndarray  # [R, B], the discounted n-step sum
    discount: np.ndarray  # [R, B], of the next observation's value; 0 if terminal


class Signals(NamedTuple):
    """What a forward pass says of each transition; never weighted or clipped."""

    error: np.ndarray  # [R, B]: |TD error|, or the cross-entropy for a return distribution
    kl: np.ndarray  # [R, B]: KL(target || prediction); equals `error` for plain Q-values
    q: np.ndarray  # [R, B, O], of the online network
    action: np.ndarray  # [R, B]

    def on_policyness(self) -> np.ndarray:
        """Unno and Tsuruoka's w [R, B]: the softmax of Q at the action taken."""
        preference = np.exp(self.q - self.q.max(axis=-1, keepdims=True))
        taken = np.take_along_axis(preference, self.action[..., None], axis=-1)[..., 0]
        return taken / preference.sum(axis=-1)
