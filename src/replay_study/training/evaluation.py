"""Whole games in raw score, played on environments and random streams apart from training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from replay_study.environments import Environment
from replay_study.learner import Learner, Noise
from replay_study.settings import Experiment
from replay_study.training.actor import Actor

# Some games pay the plain difference of a six-digit counter, so passing a million pays about this.
WRAPPED_REWARD = -500_000


@dataclass
class Games:
    """What one run played."""

    scores: list[float] = field(default_factory=list)
    wrapped_scores: list[float] = field(default_factory=list)
    mean_q: float = 0.0


def play(
    experiment: Experiment,
    environment: Environment,
    learner: Learner | None,
    seeds: Sequence[int],
    runs: np.ndarray,
    purpose: str,
    games: int,
    least_steps: int = 0,
    each_step: Callable[[], None] = lambda: None,
) -> dict[int, Games]:
    """Play at least `games` games and `least_steps` steps a run; at random without a learner."""
    settings, width = experiment.settings, len(seeds)
    actor = Actor(environment, settings, experiment.study_file.parent, seeds, runs, purpose)
    noise = Noise(seeds, f"{purpose} noise")
    epsilon = np.full(width, settings.evaluation_epsilon if learner else 1, np.float32)
    q = np.zeros((width, actor.skipper.outputs), np.float32)
    played = {run: Games() for run in runs.tolist()}
    q_sums, wrapped, steps = np.zeros(width), np.zeros(width, bool), 0
    while len(runs):
        each_step()
        if learner:
            q = learner.q(runs, environment.observation, noise)
        any_ended = actor.step(runs, q, epsilon)
        steps += 1
        q_sums += q.max(axis=1)
        wrapped |= environment.reward < WRAPPED_REWARD
        if not any_ended:
            continue
        ended = environment.ended(runs)
        for run in ended[environment.game_over[ended]].tolist():
            record = played[run]
            scores = record.wrapped_scores if wrapped[run] else record.scores
            scores.append(float(environment.score[run]))
            wrapped[run] = environment.reward[run] = False
            if len(record.scores) + len(record.wrapped_scores) >= games and steps >= least_steps:
                record.mean_q = q_sums[run] / steps
                runs = runs[runs != run]
        environment.reset(np.intersect1d(ended, runs))
    return played
