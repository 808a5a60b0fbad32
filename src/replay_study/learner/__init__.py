"""Networks, losses and the update for a population. The only part that imports torch."""

from replay_study.learner.hardware import describe_device, prepare_process
from replay_study.learner.learner import Learner
from replay_study.learner.noise import Noise

__all__ = ["Learner", "Noise", "describe_device", "prepare_process"]
