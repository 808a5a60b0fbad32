"""The cost model, against round speeds that can be worked by hand."""

import pytest

from replay_study.settings import Settings, load_studies, load_study
from replay_study.workflow import speeds
from replay_study.workflow.forecast import shortfall
from replay_study.workflow.speeds import Speeds, Workload, load_speeds, measured_speeds, workload

SPEEDS = Speeds(
    processor="",
    workloads={
        "mlp 64 uniform": Workload(start_seconds=10, update_seconds=0.001, kept_mb=1),
        "small dqn 256": Workload(start_seconds=20, update_seconds=0.01, kept_mb=2),
        "small rainbow scored cached": Workload(start_seconds=30, update_seconds=1, kept_mb=3),
    },
    population_update_seconds=0.1,
    eager_start_seconds=5,
    eager_update_seconds=0.5,
    act_seconds={"small": 0.02},
    frame_seconds=0.01,
    frames_per_step={"ldf": 10},
    game_frames=400,
    snapshot_bytes={"vector": 100, "pixels": 1_000},
)
ATARI = {
    "network": "small",
    "steps": 1_100,
    "warmup_steps": 100,
    "skip_frames": 4,
    "final_games": 1,
}


@pytest.mark.parametrize(
    ("values", "width", "seconds"),
    [
        ({"steps": 2_000}, 100, 10 + 100 + 100),
        ({"steps": 2_000, "compile": False}, 100, 5 + 500 + 100 + 100),
        (ATARI, 1, 20 + 10 + (1_100 + 100) * 0.06),
        (ATARI | {"skip": "ldf"}, 1, 20 + 10 + (1_100 + 40) * 0.12),
        (ATARI | {"skip": "ldf", "steps": None, "frames": 11_000}, 1, 20 + 10 + 1_140 * 0.12),
        (ATARI | {"evaluations": 2, "evaluation_games": 3}, 1, 20 + 10 + (1_200 + 600) * 0.06),
        (ATARI | {"atoms": 51, "steps_per_update": 2}, 1, 30 + 500 + 1_200 * 0.06),
    ],
)
def test_time_adds_up_from_updates_steps_and_frames(values, width, seconds):
    assert SPEEDS.seconds(Settings(**values), width) == pytest.approx(seconds)


def test_disk_counts_only_the_snapshots_that_are_kept():
    settings = Settings(**ATARI, capacity=500, snapshot_at=(0.5, 1))
    assert SPEEDS.kept_mb(settings, with_snapshots=True) == 3
    assert SPEEDS.kept_mb(settings, with_snapshots=False) == 2


@pytest.mark.parametrize(("bf16", "kind"), [(True, "with bf16"), (False, "without bf16")])
def test_speeds_are_the_named_processors_or_else_of_this_machines_kind(bf16, kind, monkeypatch):
    monkeypatch.setattr(speeds, "has_bf16", lambda: bf16)
    assert load_speeds() is load_speeds("another processor") is measured_speeds()[kind]
    for measured in measured_speeds().values():
        assert load_speeds(measured.processor) is measured


@pytest.mark.parametrize("kind", ["with bf16", "without bf16"])
def test_every_workload_of_the_studies_has_been_measured(kind):
    needed = {
        " ".join(workload(experiment.settings))
        for study in load_studies()
        for scale in ("desk", "paper")
        for experiment in study.experiments(scale)
    }
    measured = set(measured_speeds()[kind].workloads)
    assert needed <= measured, "run python -m replay_study.workflow.measure"


def test_the_shortfall_is_read_from_the_study(tmp_path):
    path = tmp_path / "study.yaml"
    path.write_text(
        "environments: [pong, qbert]\nseeds: 5\nbase: {network: nature}\narms: {a: {}}\n"
        "scales: {desk: {seeds: 2, settings: {steps: 2_000, network: small}}}"
    )
    study = load_study(str(path))
    assert shortfall(study, "desk") == "2 of 5 seeds, 2,000 of 100,000 steps, the small network"
    assert shortfall(study, "paper") == ""
