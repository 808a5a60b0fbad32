"""What passes between the replay, the rules and the learner.

Throughout the trainer R is the number of runs, B the batch size, C the capacity and O the number
of network outputs. `runs` is an array of the indices concerned; all other arrays keep the full run
axis, and only the rows in `runs` mean anything.
"""

from typing import NamedTuple

import numpy as np

from replay_study.kernels import kernel


class Batch(NamedTuple):
    """Transitions, in arrays that the learner owns and the buffer fills."""

    observation: np.ndarray  # [R, B, ...]
    next_observation: np.ndarray  # [R, B, ...], n steps on
    action: np.ndarray  # [R, B] int32: the output chosen
    reward: np.ndarray  # [R, B], the discounted n-step sum
    discount: np.ndarray  # [R, B], of the next observation's value; 0 if terminal


@kernel
def _softmax_at(q: np.ndarray, action: np.ndarray) -> np.ndarray:
    """q is [N, O] and action [N]."""
    w = np.empty(len(action), np.float32)
    for index in range(len(action)):
        total = np.float32(0)
        for value in q[index]:
            total += np.exp(min(value - q[index, action[index]], np.float32(80)))  # stays finite
        w[index] = 1 / total
    return w


class Signals(NamedTuple):
    """What a forward pass says of each transition; never weighted or clipped."""

    error: np.ndarray  # [R, B]: |TD error|, or the cross-entropy for a return distribution
    kl: np.ndarray  # [R, B]: KL(target || prediction); equals `error` for plain Q-values
    q: np.ndarray  # [R, B, O], of the online network
    action: np.ndarray  # [R, B]

    def on_policyness(self) -> np.ndarray:
        """Unno and Tsuruoka's w [R, B]: the softmax of Q at the action taken."""
        q = self.q.reshape(-1, self.q.shape[-1])
        return _softmax_at(q, self.action.ravel()).reshape(self.action.shape)
