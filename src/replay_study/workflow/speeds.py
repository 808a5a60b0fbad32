"""Measured speeds, and the time and disk that they predict for a job."""

from functools import cache
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from replay_study.processor import has_bf16
from replay_study.settings import Settings
from replay_study.settings.model import EPISODE_SAMPLERS
from replay_study.settings.sizes import cached_slots

SPEEDS_FILE = Path(__file__).with_name("speeds.json")
UNSCORED_EVICTION = ("fifo", "random", "reward")


def workload(settings: Settings) -> list[str]:
    """What the cost of an update depends on, most important first."""
    units = "x".join(map(str, settings.hidden_units))
    if settings.network == "mlp":
        sampling = "best_episodes" if settings.sampling == "worst_episodes" else settings.sampling
        return ["mlp", units, sampling if sampling in ("uniform", *EPISODE_SAMPLERS) else "per"]
    if settings.atoms == 1:
        return [settings.network, "dqn", units]
    return [
        settings.network,
        "rainbow",
        "unscored" if settings.eviction in UNSCORED_EVICTION else "scored",
        "cached" if cached_slots(settings) else "uncached",
    ]


class Workload(BaseModel):
    """Processor time, with the compiler's cache warm."""

    start_seconds: float
    update_seconds: float  # per run of the population
    kept_mb: float  # a run's file and its final weights


class Speeds(BaseModel):
    """One processor's entry in speeds.json, from `python -m replay_study.workflow.measure`."""

    processor: str
    workloads: dict[str, Workload]
    population_update_seconds: float  # of a vector population, whatever its width
    eager_start_seconds: float
    eager_update_seconds: float  # on top of the compiled update
    act_seconds: dict[str, float]  # by network: an Atari step without its frames or update
    frame_seconds: float
    frames_per_step: dict[str, float]  # by skip rule
    game_frames: float  # mean length of a game under random play
    snapshot_bytes: dict[str, float]  # per transition, for "vector" and "pixels"

    def nearest(self, settings: Settings) -> Workload:
        wanted = workload(settings)

        def agreement(name: str) -> list[bool]:
            return [ours == theirs for ours, theirs in zip(wanted, name.split(), strict=False)]

        return self.workloads[max(self.workloads, key=agreement)]

    def seconds(self, settings: Settings, width: int) -> float:
        """One core's time for `width` runs that use their whole budget."""
        measured = self.nearest(settings)
        skip = self.frames_per_step.get(settings.skip, settings.skip_frames)
        steps = settings.steps or settings.budget / skip
        updates = max(steps - settings.warmup_steps, 0) / settings.steps_per_update
        seconds = measured.start_seconds
        if not settings.compile:
            seconds = self.eager_start_seconds + updates * self.eager_update_seconds
        seconds += width * updates * measured.update_seconds
        if settings.network == "mlp":
            return seconds + updates * self.population_update_seconds
        step_seconds = self.act_seconds[settings.network] + skip * self.frame_seconds
        return seconds + width * (steps + self._evaluation_steps(settings, skip)) * step_seconds

    def _evaluation_steps(self, settings: Settings, skip: float) -> float:
        cap_frames = settings.evaluation_cap_frames
        game = min(self.game_frames, cap_frames) / skip
        periodic = max(settings.evaluation_games * game, settings.evaluation_steps)
        final_networks = 2 if settings.peak_checks else 1
        return settings.evaluations * periodic + final_networks * settings.final_games * game

    def kept_mb(self, settings: Settings, with_snapshots: bool) -> float:
        """The disk that a run takes once it has ended."""
        kind = "vector" if settings.network == "mlp" else "pixels"
        snapshots = len(settings.snapshot_at) if with_snapshots else 0
        transitions = snapshots * min(settings.snapshot_transitions, settings.capacity)
        return self.nearest(settings).kept_mb + transitions * self.snapshot_bytes[kind] / 1e6


def processor_kind() -> str:
    """Atari takes about three times as long on one kind as on the other."""
    return "with bf16" if has_bf16() else "without bf16"


@cache
def measured_speeds() -> dict[str, Speeds]:
    """By kind of processor."""
    return TypeAdapter(dict[str, Speeds]).validate_json(SPEEDS_FILE.read_bytes())


def load_speeds(processor: str | None = None) -> Speeds:
    """Those of the named processor if it was measured, else those of this machine's kind."""
    by_name = (speeds for speeds in measured_speeds().values() if speeds.processor == processor)
    return next(by_name, None) or measured_speeds()[processor_kind()]
