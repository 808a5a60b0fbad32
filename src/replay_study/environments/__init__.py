"""Populations of environments, one per run, with any skip per step."""

from functools import partial

from replay_study.environments.base import Environment, Lanes
from replay_study.settings import Settings, environment_kind
from replay_study.settings.sizes import uses_workers

__all__ = ["Environment", "make_environment"]


def make_environment(env: str, settings: Settings, width: int, evaluation: bool) -> Environment:
    """`width` copies of `env`. Evaluation plays whole games, under its own cap."""
    if evaluation:
        whole_games = {
            # An agent whose every life was started for it has not learned to start one.
            "life_loss_is_terminal": settings.fires_every_life,
            "max_game_frames": settings.evaluation_cap_frames,
        }
        settings = settings.model_copy(update=whole_games)
    # Imported here so that each kind of job, and each worker, loads only its own libraries.
    match environment_kind(env):
        case "cartpole":
            from replay_study.environments.cartpole import CartPole

            return CartPole(width, settings.max_game_frames)
        case "atari":
            from replay_study.environments.atari import AtariGame

            return Lanes(partial(AtariGame, env, settings), width, uses_workers(settings, width))
        case "gymnasium":
            from replay_study.environments.gym_game import GymGame

            return Lanes(partial(GymGame, env, settings), width, workers=False)
