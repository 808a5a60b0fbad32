"""The interface of an environment, and a population made of separate games."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from replay_study.environments.workers import InProcess, Worker
from replay_study.streams import entropy


class Environment(ABC):
    """R environments. `reset` and `step` leave their results in the arrays here.

    An episode is what the learner sees; a game is what is scored. They differ when a lost life
    ends an episode.
    """

    STATE: ClassVar[tuple[str, ...]] = ("observation", "score")

    def __init__(self, width: int, actions: int, blank_observation: np.ndarray) -> None:
        self.actions = actions
        self.observation = np.stack([blank_observation] * width)
        self.reward = np.zeros(width)  # raw, summed over the skip
        self.frames = np.zeros(width, np.int64)  # played in the last step
        self.terminated = np.zeros(width, bool)
        self.truncated = np.zeros(width, bool)
        self.game_over = np.zeros(width, bool)
        self.score = np.zeros(width)  # raw, of the game so far

    @abstractmethod
    def seed(self, runs: np.ndarray, seeds: Sequence[int], purpose: str) -> None:
        """Start afresh from the streams of `seeds` [R], forgetting all earlier play."""

    @abstractmethod
    def reset(self, runs: np.ndarray) -> None:
        """Begin an episode; a new game too, unless only a life was lost."""

    @abstractmethod
    def step(self, runs: np.ndarray, action: np.ndarray, skip: np.ndarray) -> bool:
        """Repeat `action` [R] for `skip` [R] frames. True if any episode ended."""

    @abstractmethod
    def screen(self, run: int) -> np.ndarray:
        """A picture [height, width, 3]."""

    def close(self) -> None:  # noqa: B027
        """Release any processes."""

    def ended(self, runs: np.ndarray) -> np.ndarray:
        return runs[(self.terminated | self.truncated)[runs]]


class Outcome(NamedTuple):
    frame: np.ndarray
    reward: float
    frames: int
    terminated: bool
    truncated: bool
    game_over: bool
    score: float


class Game(Protocol):
    """A single environment. Its frames are vectors [D], or grey images [84, 84]."""

    def describe(self) -> tuple[int, np.ndarray]:
        """The number of actions, and a blank observation."""

    def seed(self, bits: int) -> None: ...

    def reset(self) -> tuple[np.ndarray, float]:
        """The first frame, and the score so far."""

    def step(self, action: int, skip: int) -> Outcome: ...

    def screen(self) -> np.ndarray: ...

    def save(self) -> dict[str, Any]: ...

    def load(self, saved: dict[str, Any]) -> None: ...


class Lanes(Environment):
    """One `Game` per run. Images are stacked four deep, newest last, zeros before the first."""

    STATE = (*Environment.STATE, "games")

    def __init__(self, make_game: Callable[[], Game], width: int, workers: bool) -> None:
        self._lanes = [(Worker if workers else InProcess)(make_game) for _ in range(width)]
        super().__init__(width, *self._ask([0], "describe")[0])

    def _ask(self, runs: Iterable[int], method: str, *columns: Any) -> list[Any]:
        """Send to all before reading any reply, so that workers run side by side."""
        runs = list(runs)
        for run in runs:
            self._lanes[run].send(method, *(column[run] for column in columns))
        return [self._lanes[run].receive() for run in runs]

    def _show(self, run: int, frame: np.ndarray) -> None:
        if frame.ndim == 1:
            self.observation[run] = frame
        else:
            pixels = self.observation[run].view("<u4")
            pixels >>= 8  # moves all four channels down by one
            self.observation[run, ..., -1] = frame

    def seed(self, runs: np.ndarray, seeds: Sequence[int], purpose: str) -> None:
        self._ask(runs, "seed", [entropy(seed, purpose) for seed in seeds])

    def reset(self, runs: np.ndarray) -> None:
        for run, (frame, score) in zip(runs, self._ask(runs, "reset"), strict=True):
            self.observation[run] = 0
            self._show(run, frame)
            self.score[run] = score

    def step(self, runs: np.ndarray, action: np.ndarray, skip: np.ndarray) -> bool:
        indices = runs.tolist()
        outcomes = self._ask(indices, "step", action.tolist(), skip.tolist())
        for run, outcome in zip(indices, outcomes, strict=True):
            self._show(run, outcome.frame)
            self.reward[run], self.frames[run] = outcome.reward, outcome.frames
            self.terminated[run], self.truncated[run] = outcome.terminated, outcome.truncated
            self.game_over[run], self.score[run] = outcome.game_over, outcome.score
        return any(outcome.terminated or outcome.truncated for outcome in outcomes)

    def screen(self, run: int) -> np.ndarray:
        return self._ask([run], "screen")[0]

    @property
    def games(self) -> list[dict[str, Any]]:
        return self._ask(range(len(self._lanes)), "save")

    @games.setter
    def games(self, saved: list[dict[str, Any]]) -> None:
        self._ask(range(len(self._lanes)), "load", saved)

    def close(self) -> None:
        for lane in self._lanes:
            lane.close()
