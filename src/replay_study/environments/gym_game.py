"""Any Gymnasium environment with discrete actions and vector observations."""

import warnings
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

from replay_study.environments.base import Outcome
from replay_study.errors import UserError, unknown
from replay_study.settings import Settings


def _make(env_id: str, **options: Any) -> gym.Env:
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return gym.make(env_id, **options)
    except gym.error.UnregisteredEnv:
        if env_id.startswith("ALE/") or "NoFrameskip" in env_id:
            raise UserError(f"give Atari games by ROM name, as in 'pong', not {env_id!r}") from None
        raise unknown("Gymnasium environment", env_id, gym.registry) from None
    except (gym.error.Error, ImportError) as error:
        raise UserError(f"cannot make {env_id!r}: {' '.join(str(error).split())}") from None


class GymGame:
    """Resumes by replaying the episode from its seed, so it needs nothing to be picklable."""

    def __init__(self, env_id: str, settings: Settings) -> None:
        self._id, self._cap_frames = env_id, settings.max_game_frames
        self._env = _make(env_id)
        actions, observations = self._env.action_space, self._env.observation_space
        if not isinstance(actions, Discrete):
            raise UserError(f"{env_id} has actions {actions}; Q-learning needs discrete ones")
        if not isinstance(observations, Box) or len(observations.shape) != 1:
            raise UserError(f"{env_id} has observations {observations}; only vectors are supported")
        self._actions = range(int(actions.start), int(actions.start + actions.n))
        self._blank = np.zeros(observations.shape, np.float32)
        self.seed(0)

    def describe(self) -> tuple[int, np.ndarray]:
        return len(self._actions), self._blank

    def seed(self, bits: int) -> None:
        self._rng = np.random.default_rng(bits)
        self._start(0)

    def _start(self, episode_seed: int) -> np.ndarray:
        self._episode_seed, self._score = episode_seed, 0.0
        self._played: list[int] = []
        return self._env.reset(seed=episode_seed)[0]

    def reset(self) -> tuple[np.ndarray, float]:
        return self._start(int(self._rng.integers(2**31))), 0.0

    def step(self, action: int, skip: int) -> Outcome:
        reward, frames, ended = 0.0, 0, False
        while frames < skip and not ended:
            frame, paid, terminated, truncated, _ = self._env.step(self._actions[action])
            self._played.append(action)
            reward += float(paid)
            frames += 1
            truncated = (truncated or len(self._played) >= self._cap_frames) and not terminated
            ended = terminated or truncated
        self._score += reward
        return Outcome(frame, reward, frames, terminated, truncated, ended, self._score)

    def screen(self) -> np.ndarray:
        if self._env.render_mode is None:  # drawing is rare, and may need further packages
            self._env = _make(self._id, render_mode="rgb_array")
            self.load(self.save())
        try:
            return np.asarray(self._env.render())
        except gym.error.DependencyNotInstalled as error:
            raise UserError(f"cannot draw {self._id}: {error}") from None

    def save(self) -> dict[str, Any]:
        return {
            "episode_seed": self._episode_seed,
            "played": self._played,
            "score": self._score,
            "rng": self._rng.bit_generator.state,
        }

    def load(self, saved: dict[str, Any]) -> None:
        self._start(saved["episode_seed"])
        for action in saved["played"]:
            self.step(action, 1)
        self._score = saved["score"]
        self._rng.bit_generator.state = saved["rng"]
