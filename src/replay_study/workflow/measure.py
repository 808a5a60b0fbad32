"""Time real short jobs for speeds.json: `python -m replay_study.workflow.measure`.

It rewrites the entry for this kind of processor. Each speed is the difference in processor time
between two jobs, which cancels their start-up.
"""

import json
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import ale_py
import numpy as np

from replay_study.results import ResultsFolder, Run
from replay_study.settings import Experiment, load_studies, load_study
from replay_study.settings.sizes import cached_slots, compresses_frames
from replay_study.workflow.speeds import SPEEDS_FILE, Speeds, Workload, processor_kind, workload

GAME = "seaquest"
WARMUP_STEPS = 200
SHORT_STEPS = 250
LONG_STEPS = {"mlp": 15_000, "small": 4_000, "nature": 1_000}
ACTING_STEPS = 5_000
# Every step counted is then a training step.
TRAINING_ONLY = {
    "stop_when_solved": False,
    "random_warmup": False,
    "evaluations": 0,
    "peak_checks": 0,
    "final_games": 1,
    "evaluation_game_frames": 20,
    "snapshot_at": [],
}


@dataclass(frozen=True)
class Probe:
    """What one job took and left."""

    seconds: float
    run: Run
    kept_bytes: int
    snapshot_bytes: int


@dataclass(frozen=True)
class Subject:
    """An arm of a study, to be run with some settings changed."""

    experiment: Experiment
    scale: str
    width: int = 1

    def run(self, steps: int, **changes: Any) -> Probe:
        source = self.experiment
        env = source.env if source.env == "cartpole" else GAME
        shortened = {
            "steps": steps,
            "warmup_steps": WARMUP_STEPS,
            # Left to themselves, these two would follow the shorter run.
            "cache_target": bool(cached_slots(source.settings)),
            "compress_frames": compresses_frames(source.settings),
        }
        if shortened["cache_target"]:  # else the two lengths would compile different shapes
            shortened["capacity"] = SHORT_STEPS
        changes = TRAINING_ONLY | shortened | changes
        job = load_study(source.study).experiment(source.arm, env, self.scale, changes)
        command = [sys.executable, "-m", "replay_study", "train", source.study, source.arm, env]
        command += [f"--scale={self.scale}", f"--seeds=0-{self.width - 1}"]
        command += [f"--set={name}={json.dumps(value)}" for name, value in changes.items()]
        with tempfile.TemporaryDirectory() as out:
            before = _children_seconds()
            subprocess.run([*command, f"--out={out}"], check=True)
            seconds = _children_seconds() - before
            folder = ResultsFolder(Path(out))
            kept = [folder.run_path(job, 0), folder.weights_path(job, 0)]
            snapshots = [folder.snapshot_path(job, 0, 0)] if job.settings.snapshot_at else []
            return Probe(seconds, Run.read(kept[0]), _bytes(kept), _bytes(snapshots))

    def step_seconds(self, steps: int, **changes: Any) -> tuple[float, Probe, Probe]:
        """The time of one step of the whole population, and the short and the long job."""
        self.run(SHORT_STEPS, **changes)  # fills the compilers' caches
        short, long = self.run(SHORT_STEPS, **changes), self.run(steps, **changes)
        return (long.seconds - short.seconds) / (steps - SHORT_STEPS), short, long


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _bytes(paths: list[Path]) -> int:
    return sum(path.stat().st_size for path in paths)


def _subject(study: str, arm: str, scale: str = "desk", width: int = 1) -> Subject:
    env = "cartpole" if study.startswith("cartpole") else GAME
    return Subject(load_study(study).experiment(arm, env, scale), scale, width)


def random_game_frames(game: str, cap_frames: int) -> int:
    ale = ale_py.ALEInterface()
    ale.setInt("random_seed", 1)
    ale.loadROM(str(ale_py.roms.get_rom_path(game)))
    actions, random = ale.getMinimalActionSet(), np.random.default_rng(0)
    while not ale.game_over() and ale.getEpisodeFrameNumber() < cap_frames:
        action = actions[random.integers(len(actions))]
        for _ in range(4):
            ale.act(action)
    return ale.getEpisodeFrameNumber()


def acting_speeds() -> tuple[dict[str, float], float]:
    """An Atari step without its frames, by network; and a frame."""
    never_learn = {"steps_per_update": 10 * ACTING_STEPS}
    small, nature = (_subject("atari_frame_skip", "per", scale) for scale in ("desk", "paper"))
    at_4 = {
        "small": small.step_seconds(ACTING_STEPS, **never_learn)[0],
        "nature": nature.step_seconds(ACTING_STEPS, **never_learn)[0],
    }
    at_20 = small.step_seconds(ACTING_STEPS, skip_frames=20, **never_learn)[0]
    frame_seconds = (at_20 - at_4["small"]) / 16
    return {name: seconds - 4 * frame_seconds for name, seconds in at_4.items()}, frame_seconds


def workload_subjects() -> dict[str, Subject]:
    """The first arm of each workload in the built-in studies, as wide as its jobs are."""
    subjects: dict[str, Subject] = {}
    for scale in ("desk", "paper"):
        for experiment in (e for study in load_studies() for e in study.experiments(scale)):
            width = len(experiment.seeds) if experiment.env == "cartpole" else 1
            name = " ".join(workload(experiment.settings))
            subjects.setdefault(name, Subject(experiment, scale, width))
    return subjects


def measure() -> Speeds:
    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    act_seconds, frame_seconds = acting_speeds()
    # With one run, nearly all of a CartPole step is the part that a population shares.
    alone = _subject("cartpole_cases", "uniform")
    shared_seconds, compiled_short, _ = alone.step_seconds(4 * LONG_STEPS["mlp"])
    eager_seconds, eager_short, _ = alone.step_seconds(LONG_STEPS["small"], compile=False)

    workloads = {}
    for name, subject in workload_subjects().items():
        settings = subject.experiment.settings
        seconds, short, long = subject.step_seconds(LONG_STEPS[settings.network])
        if settings.network == "mlp":
            seconds -= shared_seconds / settings.steps_per_update
        else:
            skip = long.run.frames / long.run.steps
            seconds -= act_seconds[settings.network] + skip * frame_seconds
        workloads[name] = Workload(
            start_seconds=short.seconds,
            update_seconds=seconds * settings.steps_per_update / subject.width,
            kept_mb=long.kept_bytes / 1e6,
        )

    skipping = [
        _subject("atari_frame_skip", arm).run(LONG_STEPS["small"]).run
        for arm in ("df_per", "ldf_per", "fixed_skip")
    ]
    snapshot = {"snapshot_at": [1], "snapshot_transitions": 500, "compile": False}
    games = {"vector": alone, "pixels": _subject("atari_pruning", "fifo")}
    pruning = load_study("atari_pruning")
    cap_frames = games["pixels"].experiment.settings.evaluation_game_frames or 0
    return Speeds(
        processor=compiled_short.run.provenance.processor,
        workloads=workloads,
        population_update_seconds=shared_seconds,
        eager_start_seconds=eager_short.seconds,
        eager_update_seconds=eager_seconds - shared_seconds,
        act_seconds=act_seconds,
        frame_seconds=frame_seconds,
        frames_per_step={run.settings["skip"]: run.frames / run.steps for run in skipping},
        game_frames=fmean(random_game_frames(g, cap_frames) for g in pruning.environments("desk")),
        snapshot_bytes={k: s.run(600, **snapshot).snapshot_bytes / 500 for k, s in games.items()},
    )


if __name__ == "__main__":
    rounded = json.loads(
        measure().model_dump_json(), parse_float=lambda x: float(f"{float(x):.3g}")
    )
    entries = json.loads(SPEEDS_FILE.read_bytes()) | {processor_kind(): rounded}
    SPEEDS_FILE.write_text(json.dumps(entries, indent=2) + "\n")
