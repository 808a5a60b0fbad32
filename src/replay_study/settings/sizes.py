"""How large a run's buffer can grow; shared by the buffer and the memory estimate."""

from replay_study.settings.model import Settings

FRAME_BYTES = 84 * 84
LARGEST_RAW_BUFFER_BYTES = 800e6


def _frames_per_transition(settings: Settings) -> int:
    """Neighbours share frames; a scattered transition needs both its stacks to itself."""
    return 1 if settings.eviction == "fifo" else 4 + min(4, settings.n_step)


def most_frames_held(settings: Settings) -> int:
    """A hard bound: it allows for a reset frame after every step."""
    stored = 2 * settings.capacity * _frames_per_transition(settings)
    return min(2 * settings.budget, stored) + 4 + settings.n_step


def usual_frames_held(settings: Settings) -> int:
    return min(settings.most_steps, settings.capacity * _frames_per_transition(settings))


def compresses_frames(settings: Settings) -> bool:
    if settings.compress_frames is not None:
        return settings.compress_frames
    return usual_frames_held(settings) * FRAME_BYTES > LARGEST_RAW_BUFFER_BYTES


def stored_slots(settings: Settings) -> int:
    """A run never stores more transitions than it takes steps."""
    return min(settings.capacity, settings.budget)


def cached_slots(settings: Settings) -> int:
    """The slots whose target features are kept: all, or none.

    A cache costs a pass per newcomer and one over the buffer per target copy, and saves a pass per
    replayed transition.
    """
    caching = settings.cache_target
    if caching is None:
        replays = settings.target_copy_steps // settings.steps_per_update * settings.batch_size
        small_buffer = 4 * stored_slots(settings) <= replays
        caching = small_buffer and settings.steps_per_update <= 2 and settings.device == "cpu"
    return stored_slots(settings) if caching and settings.network != "mlp" else 0


def uses_workers(settings: Settings, width: int) -> bool:
    if settings.emulator_workers is not None:
        return settings.emulator_workers
    return settings.device == "cuda" and width > 1


def uses_threads(settings: Settings) -> bool:
    """A job on a GPU has a core for each seed; one on a CPU has one core in all."""
    return settings.device == "cuda"
