"""The interfaces of the built-in rules, which serve a whole population at once."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from replay_study.batch import Signals
from replay_study.replay import ReplayBuffer
from replay_study.settings import Settings
from replay_study.streams import counters


class Context(NamedTuple):
    """What a rule may read. The loop keeps the last three, each [R], up to date."""

    settings: Settings
    seeds: Sequence[int]
    buffer: ReplayBuffer
    progress: np.ndarray  # share of the budget spent
    beta: np.ndarray
    skip_bonus: np.ndarray


class Sampler(ABC):
    """Which transitions to replay."""

    STATE: ClassVar[tuple[str, ...]] = ("streams",)

    def __init__(self, context: Context) -> None:
        self.context, self.buffer = context, context.buffer
        self.streams = counters(context.seeds, "sampling")
        self.slots = np.zeros((len(context.seeds), context.settings.batch_size), np.int64)
        self.weights = np.ones(self.slots.shape, np.float32)
        self._all_ready = False

    def added(self, runs: np.ndarray, slots: np.ndarray) -> None:  # noqa: B027
        """Newcomers now fill `slots` [R]."""

    def update(self, runs: np.ndarray, slots: np.ndarray, signals: Signals) -> None:  # noqa: B027
        """The transitions in `slots` [R, B] were replayed."""

    def ready(self, runs: np.ndarray) -> np.ndarray:
        """Those of `runs` that can draw a batch."""
        if self._all_ready:  # buffers never shrink, and no run joins later
            return runs
        ready = runs[self.buffer.size[runs] >= self.slots.shape[1]]
        self._all_ready = len(ready) == len(runs)
        return ready

    @abstractmethod
    def draw(self, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Slots and importance weights, both [R, B], for runs that are ready."""

    def diagnostics(self, run: int) -> dict[str, float]:
        """Further columns for the learning curve."""
        return {}


class Evictor(ABC):
    """Which transitions to keep."""

    STATE: ClassVar[tuple[str, ...]] = ()
    scores_newcomers = False  # if so, each costs a forward pass, and `signals` are [R, 1]

    def __init__(self, context: Context) -> None:
        self.context, self.buffer = context, context.buffer
        self.victims = np.zeros(len(context.seeds), np.int64)

    @abstractmethod
    def victim(self, runs: np.ndarray, signals: Signals) -> np.ndarray:
        """The slot [R] that `buffer.newcomer` replaces, or REFUSED. Ignored while there is room."""

    def added(self, runs: np.ndarray, slots: np.ndarray) -> None:  # noqa: B027
        """Newcomers now fill `slots` [R]."""

    def update(self, runs: np.ndarray, slots: np.ndarray, signals: Signals) -> None:  # noqa: B027
        """The transitions in `slots` [R, B] were replayed."""


class Skipper(ABC):
    """How long to repeat an action."""

    STATE: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: Settings, actions: int, width: int) -> None:
        self.settings, self.actions = settings, actions
        self.outputs = actions  # of the network
        self.skip = np.full(width, settings.skip_frames, np.int64)

    @abstractmethod
    def decode(
        self, runs: np.ndarray, choice: np.ndarray, q: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Action and skip in frames, both [R], from the output chosen [R] and `q` [R, O]."""
