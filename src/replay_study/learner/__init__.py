"""Networks, losses and the update for a population. The only part that imports torch."""

from replay_study.learner.hardware import describe_device, prepare_process
from replay_study.learner.learner import Learner

__all__ = ["Learner", "describe_device", "prepare_process"]
