"""Checks that take a moment and load neither torch nor Numba."""

from itertools import pairwise

import psutil

from replay_study.errors import UserError, unknown
from replay_study.results import ResultsFolder
from replay_study.settings import Derivation, Settings, environment_kind, sizes
from replay_study.settings.studies import SNAPSHOT_SEEDS

# On a CPU: 1,000 for libraries, with PyPI's CUDA build of torch, and 300 for the C++ compiler.
BASE_MB = {"cpu": 1_300, "cuda": 3_000}
WORKER_MB = 80
# Allows for busy screens: most games shrink far more.
COMPRESSED_FRAME_BYTES = 1_500
TRUNK_FEATURES = {"small": 576, "nature": 3_136}


def check_environment(env: str, settings: Settings) -> None:
    """Refuse an unknown game, or an environment that these settings cannot train on."""
    inputs = 4
    match environment_kind(env):
        case "atari":
            from ale_py import roms

            if env not in roms.get_all_rom_ids():
                raise unknown("game", env, roms.get_all_rom_ids())
            inputs = 0
        case "gymnasium":
            from replay_study.environments.gym_game import GymGame

            inputs = len(GymGame(env, settings).describe()[1])
    if len(settings.observation_scale) not in (0, inputs):
        count = len(settings.observation_scale)
        raise UserError(f"observation_scale has {count} values, but {env} needs {inputs}")


def memory_mb(settings: Settings, env: str, width: int) -> int:
    """An estimate of a job's peak, on the high side."""
    pixels = environment_kind(env) == "atari"
    features = TRUNK_FEATURES.get(settings.network, 32)
    units = [features, *settings.hidden_units, (36 if pixels else 8) * settings.atoms]
    weights = sum(a * b for a, b in pairwise(units))
    weights *= (1 + settings.dueling) * (1 + (settings.noisy_sigma > 0))
    run_bytes = 48 * weights  # copies, moments, gradients and temporaries
    run_bytes += settings.batch_size * (600_000 if pixels else 32 * max(units))
    run_bytes += sizes.stored_slots(settings) * (100 if env == "cartpole" else 192)
    if pixels:
        compressed = sizes.compresses_frames(settings)
        frame_bytes = COMPRESSED_FRAME_BYTES if compressed else sizes.FRAME_BYTES
        run_bytes += sizes.usual_frames_held(settings) * frame_bytes
        run_bytes += sizes.cached_slots(settings) * features * 4
        if settings.snapshot_at:
            transitions = min(settings.snapshot_transitions, sizes.stored_slots(settings))
            run_bytes += transitions * 8 * sizes.FRAME_BYTES // width
    workers = 2 * width if pixels and sizes.uses_workers(settings, width) else 0
    return round(BASE_MB[settings.device] + WORKER_MB * workers + width * run_bytes / 1e6)


def check_memory(settings: Settings, env: str, width: int) -> None:
    needed_mb, total_mb = memory_mb(settings, env, width), psutil.virtual_memory().total // 10**6
    if needed_mb > total_mb:
        raise UserError(
            f"{width} seed(s) on {env} need about {needed_mb:,} MB and this machine has "
            f"{total_mb:,} MB; train fewer seeds at once or lower capacity"
        )


def snapshot_seeds(derivation: Derivation, folder: ResultsFolder) -> list[int]:
    """The seeds for which every experiment left final weights and a buffer snapshot here."""
    return [
        seed
        for seed in derivation.experiments[0].seeds[:SNAPSHOT_SEEDS]
        if all(
            folder.weights_path(experiment, seed).exists()
            and folder.snapshot_path(experiment, seed, 0).exists()
            for experiment in derivation.experiments
        )
    ]


def has_inputs(derivation: Derivation, folder: ResultsFolder) -> bool:
    """Weights and snapshots are not in git: they exist only where the runs were trained."""
    return not derivation.needs_runs or bool(snapshot_seeds(derivation, folder))
