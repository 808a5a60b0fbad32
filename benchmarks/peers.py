"""PFRL and Stable-Baselines3, set to the work that a `Settings` describes."""

from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import nn

from replay_study.settings import Settings

# The peers' buffers are not filled: that would take them minutes, and only slow them down.
PEER_WARMUP_STEPS = 200


def _atari(rom: str, settings: Settings) -> gym.Env:
    import ale_py

    gym.register_envs(ale_py)
    env = gym.make(
        f"ALE/{rom.title().replace('_', '')}-v5", frameskip=1, repeat_action_probability=0
    )
    env = gym.wrappers.AtariPreprocessing(env, settings.max_noops, settings.skip_frames)
    return gym.wrappers.FrameStackObservation(gym.wrappers.ClipReward(env, -1, 1), 4)


def stable_baselines_options(settings: Settings) -> dict[str, Any]:
    """Our settings under its DQN's names, with each schedule at its last value."""
    return {
        "buffer_size": settings.capacity,
        "learning_rate": settings.learning_rate[-1][1],
        "batch_size": settings.batch_size,
        "train_freq": settings.steps_per_update,
        "target_update_interval": settings.target_copy_steps,
        "exploration_initial_eps": settings.epsilon[-1][1],
        "exploration_final_eps": settings.epsilon[-1][1],
    }


class StableBaselines:
    """Its DQN: plain targets and uniform replay, which is less work than the arms it faces."""

    def __init__(self, env: str, settings: Settings) -> None:
        from stable_baselines3 import DQN

        torch.set_num_threads(1)
        cartpole = env == "cartpole"
        self._model = DQN(
            "MlpPolicy" if cartpole else "CnnPolicy",
            gym.make("CartPole-v1", max_episode_steps=200) if cartpole else _atari(env, settings),
            learning_starts=PEER_WARMUP_STEPS,
            policy_kwargs={"net_arch": list(settings.hidden_units)} if cartpole else None,
            device=settings.device,
            seed=0,
            **stable_baselines_options(settings),
        )
        self.advance(PEER_WARMUP_STEPS + 20)

    def advance(self, steps: int) -> int:
        before = self._model.num_timesteps
        self._model.learn(steps, reset_num_timesteps=False)
        return self._model.num_timesteps - before


def _rainbow_network(settings: Settings, actions: int) -> nn.Module:
    import pfrl

    limit, atoms = settings.value_limit, settings.atoms
    network = pfrl.q_functions.DistributionalDuelingDQN(actions, atoms, -limit, limit)
    if settings.network == "small":
        (units,) = settings.hidden_units
        network.conv_layers = nn.ModuleList([nn.Conv2d(4, 32, 5, 5), nn.Conv2d(32, 64, 5, 5)])
        network.main_stream = nn.Linear(576, 2 * units)
        network.a_stream = nn.Linear(units, actions * atoms)
        network.v_stream = nn.Linear(units, atoms)
    pfrl.nn.to_factorized_noisy(network, sigma_scale=settings.noisy_sigma)
    return network


class Pfrl:
    """Its Rainbow, with FIFO eviction, or its double DQN with prioritized replay."""

    def __init__(self, env: str, settings: Settings) -> None:
        import pfrl

        torch.set_num_threads(1)
        self._env = _atari(env, settings)
        actions = int(self._env.action_space.n)
        if settings.atoms > 1:
            kind, network = pfrl.agents.CategoricalDoubleDQN, _rainbow_network(settings, actions)
            explorer = pfrl.explorers.Greedy()
        else:
            head = pfrl.q_functions.DiscreteActionValueHead()
            network = nn.Sequential(pfrl.nn.LargeAtariCNN(), nn.Linear(512, actions), head)
            kind, epsilon = pfrl.agents.DoubleDQN, settings.epsilon[-1][1]
            explorer = pfrl.explorers.ConstantEpsilonGreedy(epsilon, self._env.action_space.sample)
        self._agent = kind(
            network,
            torch.optim.Adam(network.parameters(), 1e-4, eps=settings.optimizer_epsilon),
            pfrl.replay_buffers.PrioritizedReplayBuffer(
                settings.capacity, alpha=settings.alpha, num_steps=settings.n_step
            ),
            gamma=settings.gamma,
            explorer=explorer,
            gpu=0 if settings.device == "cuda" else -1,
            minibatch_size=settings.batch_size,
            replay_start_size=PEER_WARMUP_STEPS,
            update_interval=settings.steps_per_update,
            target_update_interval=settings.target_copy_steps,
            max_grad_norm=settings.gradient_limit,
            phi=lambda stack: np.asarray(stack, np.float32) / 255,
        )
        self._observation, _ = self._env.reset(seed=0)
        self.advance(PEER_WARMUP_STEPS + 20)

    def advance(self, steps: int) -> int:
        for _ in range(steps):
            action = self._agent.act(self._observation)
            self._observation, reward, terminated, truncated, _ = self._env.step(action)
            self._agent.observe(self._observation, reward, terminated, truncated)
            if terminated or truncated:
                self._observation, _ = self._env.reset()
        return steps
