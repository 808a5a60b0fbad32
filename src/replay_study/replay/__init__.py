"""The replay buffer: n-step window, transition rows and reference-counted frames."""

from replay_study.replay.buffer import REFUSED, ReplayBuffer
from replay_study.replay.columns import Columns

__all__ = ["REFUSED", "Columns", "ReplayBuffer"]
