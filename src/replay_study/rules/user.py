"""Base classes for your own rules, each written for a single run in plain NumPy.

Name one in a study file as `module:Class`. Draw random numbers from `self.rng` only. Keep state in
attributes that are numbers, strings, arrays, or lists, tuples, sets, deques and dicts of them:
checkpoints then save it for you.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from replay_study.batch import Signals
from replay_study.replay import Columns, ReplayBuffer
from replay_study.settings import Settings

__all__ = ["Buffer", "EvictionRule", "Newcomer", "SamplingRule", "Signals", "SkipRule"]


class Buffer(Columns):
    """One run's transitions, read-only. Columns are [capacity]; the first `size` are filled.

    The columns are `action`, `reward`, `n_step_reward`, `skip`, `born`, `episode` and `last`.
    """

    def __init__(self, buffer: ReplayBuffer, run: int) -> None:
        super().__init__(buffer.rows[run])
        self._buffer, self._run = buffer, run
        self.capacity = buffer.capacity

    @property
    def size(self) -> int:
        return int(self._buffer.size[self._run])

    @property
    def age(self) -> np.ndarray:
        """Steps since each stored transition began [size]."""
        return self._buffer.window.steps[self._run] - self.born[: self.size]


class Newcomer(NamedTuple):
    """A transition that is not stored yet; its fields are the buffer's columns."""

    action: int
    reward: float
    n_step_reward: float
    skip: int
    born: int
    episode: int
    last: int


class Rule:
    """`self.options` holds the study file's `rule_options`."""

    GIVEN = ("settings", "options", "buffer", "actions")  # attributes that checkpoints leave out

    def __init__(self, settings: Settings, rng: np.random.Generator) -> None:
        self.settings, self.options, self.rng = settings, settings.rule_options, rng
        self.setup()

    def setup(self) -> None:
        """Create the rule's state."""


class _BufferRule(Rule):
    def __init__(self, settings: Settings, rng: np.random.Generator, buffer: Buffer) -> None:
        self.buffer = buffer
        super().__init__(settings, rng)

    def added(self, slot: int) -> None:
        """A newcomer now fills `slot`."""

    def update(self, slots: np.ndarray, signals: Signals) -> None:
        """`slots` [B] were replayed: `signals.error`, `.kl`, `.action` are [B], `.q` is [B, O]."""


class SamplingRule(_BufferRule, ABC):
    """Which transitions to replay."""

    def ready(self) -> bool:
        """Whether `draw` can be called."""
        return self.buffer.size >= self.settings.batch_size

    @abstractmethod
    def draw(self, batch_size: int, progress: float) -> tuple[np.ndarray, np.ndarray]:
        """Slots and loss weights, both [batch_size]. `progress` runs from 0 to 1."""


class EvictionRule(_BufferRule, ABC):
    """Which transitions to keep."""

    # If True each newcomer costs a forward pass, whose result, a batch of one, is in
    # `self.newcomer_signals` during `victim` and `added`.
    scores_newcomers = False
    newcomer_signals: Signals

    @abstractmethod
    def victim(self, newcomer: Newcomer) -> int | None:
        """The slot that `newcomer` replaces in the full buffer, or None to refuse it."""


class SkipRule(Rule, ABC):
    """How long to repeat an action. Each evaluation starts with a new instance."""

    def __init__(self, settings: Settings, rng: np.random.Generator, actions: int) -> None:
        self.actions = actions
        super().__init__(settings, rng)

    def outputs(self) -> int:
        """How many outputs the network needs."""
        return self.actions

    @abstractmethod
    def decode(self, choice: int, q: np.ndarray) -> tuple[int, int]:
        """The action and the skip in frames, from the output chosen and all Q-values [O]."""
