"""The three decisions that the papers change: what to replay, what to keep, how long to act."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from replay_study.rules import adapters, eviction, sampling, skip, twice
from replay_study.rules.base import Context, Evictor, Sampler, Skipper
from replay_study.settings import Settings

__all__ = ["Context", "Evictor", "Sampler", "Skipper"]

SAMPLERS: dict[str, Callable[[Context], Sampler]] = {
    "uniform": sampling.Uniform,
    "per": sampling.Prioritized,
    "twice": twice.Twice,
    "twice_reversed": twice.Reversed,
    "best_episodes": partial(twice.ExtremeEpisodes, sign=1),
    "worst_episodes": partial(twice.ExtremeEpisodes, sign=-1),
}
EVICTORS: dict[str, Callable[[Context], Evictor]] = {
    "fifo": eviction.Fifo,
    "reward": eviction.Reward,
    "surprise_s": eviction.StochasticSurprise,
    "exploration_s": eviction.StochasticExploration,
    "surprise_on_policy": eviction.SurpriseOnPolicy,
    "surprise_only": eviction.SurpriseOnly,
    "on_policy_only": eviction.OnPolicyOnly,
    "constant_weight": eviction.ConstantWeight,
    "random": eviction.Random,
}
SKIPPERS: dict[str, Callable[[Settings, int, int], Skipper]] = {
    "fixed": skip.Fixed,
    "df": skip.Doubled,
    "ldf": skip.Linear,
    "ldf_greedy": skip.GreedyLinear,
}


def make_sampler(context: Context, study_folder: Path) -> Sampler:
    if context.settings.sampling in SAMPLERS:
        return SAMPLERS[context.settings.sampling](context)
    return adapters.UserSampler(context, study_folder)


def make_evictor(context: Context, study_folder: Path) -> Evictor:
    if context.settings.eviction in EVICTORS:
        return EVICTORS[context.settings.eviction](context)
    return adapters.UserEvictor(context, study_folder)


def make_skipper(
    settings: Settings, actions: int, seeds: Sequence[int], purpose: str, study_folder: Path
) -> Skipper:
    if settings.skip in SKIPPERS:
        return SKIPPERS[settings.skip](settings, actions, len(seeds))
    return adapters.UserSkipper(settings, actions, seeds, purpose, study_folder)
