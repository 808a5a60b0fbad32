"""Trains Stable-Baselines3's DQN at the settings of the `dopamine` arm, beside our saved runs.

python benchmarks/dopamine.py

Some of that arm's runs diverge. Another implementation tells whether its settings are the cause.
"""

import math
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from pages import publish
from peers import stable_baselines_options
from stable_baselines3 import DQN
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from torch import nn

from replay_study.files import PROJECT
from replay_study.results import ResultsFolder
from replay_study.settings import Settings, load_study

PEER_SEEDS = range(10)  # more than the arm has, as five can all miss a divergence


class _GreedyWarmup(DQN):
    """Acts by its network from the first step, as Dopamine does, where `DQN` acts at random."""

    def _sample_action(self, learning_starts: int, *others: Any) -> tuple[np.ndarray, np.ndarray]:
        return super()._sample_action(0, *others)


def _cartpole(settings: Settings) -> gym.Env:
    env = gym.make("CartPole-v1", max_episode_steps=settings.max_game_frames)
    scale = np.float32(settings.observation_scale)
    return Monitor(gym.wrappers.TransformObservation(env, lambda state: state / scale, None))


def _trained_peer(settings: Settings, seed: int) -> DQN:
    model = (DQN if settings.random_warmup else _GreedyWarmup)(
        "MlpPolicy",
        _cartpole(settings),
        replay_buffer_kwargs={"handle_timeout_termination": not settings.cap_is_terminal},
        learning_starts=settings.warmup_steps,
        gamma=settings.gamma,
        max_grad_norm=math.inf,
        policy_kwargs={
            "net_arch": list(settings.hidden_units),
            "optimizer_kwargs": {"eps": settings.optimizer_epsilon, "fused": True},
        },
        device="cpu",
        seed=seed,
        **stable_baselines_options(settings),
    )
    for layer in model.q_net.modules():
        if isinstance(layer, nn.Linear):
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
    model.q_net_target.load_state_dict(model.q_net.state_dict())
    return model.learn(settings.steps)


def _last_return_and_q(model: DQN, settings: Settings, seed: int) -> tuple[float, float]:
    """Of the greedy policy; Q is that of the chosen action, over the steps played."""
    values = []
    model.q_net.register_forward_hook(lambda _, __, q: values.append(float(q.max())))
    env = _cartpole(settings)
    env.reset(seed=seed)
    mean_return, _ = evaluate_policy(model, env, settings.final_games)
    return float(mean_return), float(np.mean(values))


def _row(name: str, outcomes: list[tuple[float, float]]) -> list[str]:
    cells = [f"{score:.0f} (Q {q:.3g})" for score, q in outcomes]
    return [name, *cells, *["-"] * (len(PEER_SEEDS) - len(cells))]


def main() -> None:
    torch.set_num_threads(1)
    arm = load_study("cartpole_dqn").experiment("dopamine", "cartpole", "desk")
    settings, saved = arm.settings, ResultsFolder(PROJECT / "results")
    ours = [run.evaluations[-1] for run in saved.runs(arm)]
    theirs = [
        _last_return_and_q(_trained_peer(settings, seed), settings, seed) for seed in PEER_SEEDS
    ]
    rows = [
        ["Seed", *map(str, PEER_SEEDS)],
        _row("Ours", [(float(np.mean(last.scores)), last.mean_q) for last in ours]),
        _row("Stable-Baselines3", theirs),
    ]
    note = f"The last network's mean return over {settings.final_games} greedy games, and mean Q."
    publish("dopamine", rows, note, write=True, page="protocols.md")


if __name__ == "__main__":
    main()
