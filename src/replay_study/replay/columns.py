"""A transition is one row of 32-bit cells: on CartPole and Atari, one cache line.

After the columns named here come the observation and the observation n steps on: the vector
itself, or the ids of four frames. A row refers to no other row, so any can be evicted.
"""

import numpy as np

# float32
N_STEP_REWARD, DISCOUNT, REWARD = range(3)
# int32
ACTION, SKIP, LAST, BORN, EPISODE = range(3, 8)
OBSERVATION = 8


class Columns:
    """Read-only views of rows [..., W]: what a rule may know of transitions."""

    def __init__(self, rows: np.ndarray) -> None:
        floats = rows.view()
        floats.flags.writeable = False
        integers = floats.view(np.int32)
        self.action = integers[..., ACTION]  # the network output chosen
        self.reward = floats[..., REWARD]  # of this step, as the learner sees it
        self.n_step_reward = floats[..., N_STEP_REWARD]
        self.skip = integers[..., SKIP]  # intended, in frames
        self.born = integers[..., BORN]  # steps taken before this one
        self.episode = integers[..., EPISODE]  # episodes finished before this one
        self.last = integers[..., LAST]  # 1 on an episode's last step
