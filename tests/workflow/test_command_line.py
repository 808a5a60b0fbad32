"""The command line, short of training."""

import csv
import json
import sys
import time

import pytest
from workflow_support import run, succeeded

from replay_study import cli
from replay_study.results import Evaluation, Provenance, Run

HEAVY = ["torch", "numba", "numpy", "pandas", "pydantic", "snakemake", "ale_py"]


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Gives the exit code, which is the message for a refusal, and the output."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["replay-study", *arguments])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, capsys.readouterr().out

    return call


def test_help_imports_nothing_slow(tmp_path):
    output = succeeded(
        run([sys.executable, "-X", "importtime", "-m", "replay_study", "-h"], tmp_path)
    )
    imported = {line.rpartition("|")[2].strip() for line in output.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint(HEAVY)


def test_a_refusal_is_one_line_on_stderr(tmp_path):
    shell = f"'{sys.executable}' -m replay_study summary nowhere >/dev/null"
    result = run(["sh", "-c", shell], tmp_path)
    assert (result.returncode, result.stdout) == (1, "error: nowhere is not a folder\n")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("train cartpole_dqm dqn cartpole", "did you mean 'cartpole_dqn'"),
        ("train missing.yaml dqn cartpole", "cannot read missing.yaml"),
        ("train cartpole_dqn dqm cartpole", "did you mean 'dqn'"),
        ("train atari_twice per breakoot", "did you mean 'breakout'"),
        ("train cartpole_dqn dqn Pendulum-v1", "discrete"),
        ("train cartpole_dqn dqn cartpole --scale papr", "did you mean 'paper'"),
        ("train cartpole_dqn dqn cartpole --seeds all", "as in 0-9"),
        ("train cartpole_dqn dqn cartpole --set stesp=5", "did you mean 'steps'"),
        ("train cartpole_dqn dqn cartpole --set steps", "give NAME=VALUE"),
        ("train cartpole_dqn dqn cartpole --set gamma=1.5", "gamma"),
        ("train cartpole_dqn dqn cartpole --set epsilon=[", "--set epsilon"),
        ("train cartpole_dqn dqn cartpole --set capacity=1e2", "(100) is smaller than warmup"),
        ("derive cartpole_cases --only nothing", "unknown derived result"),
        ("figures --out nowhere", "not a folder"),
        ("status nowhere", "not a folder"),
        ("plan --scale huge", "unknown scale"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(command, tmp_path, arguments, expected):
    message, _ = command(*arguments.split())
    assert expected in message
    assert "\n" not in message
    assert not list(tmp_path.iterdir())


def test_quick_runs_cannot_be_trained_into_the_saved_results(command, tmp_path, monkeypatch):
    monkeypatch.setattr(cli, "SAVED_RESULTS", tmp_path / "results")
    message, _ = command(
        "train", "cartpole_dqn", "dqn", "cartpole", "--scale=quick", "--out=results"
    )
    assert "stay out of the saved results" in message


def test_summary_keeps_names_as_text_and_numbers_as_numbers(command, tmp_path):
    provenance = Provenance(
        commit="", versions={}, processor="", device="cpu", precision="fp32", compiled=False,
        population_width=1, train_seconds=2, peak_mb=3,
    )  # fmt: skip
    last = Evaluation(kind="last", step=9, frames=9, scores=[-20, -21], mean_q=0)
    Run(
        study="@home", arm='=SUM(1,"2")', env="pong", seed=4, key="k", settings={}, steps=9,
        frames=36, updates=1, converged_step=None, curve={}, evaluations=[last], skip_counts={},
        provenance=provenance,
    ).write(tmp_path / "deep/down/seed-4.json.gz")  # fmt: skip

    code, output = command("summary", ".")
    (row,) = csv.DictReader(output.splitlines())
    assert code == 0
    assert (row["study"], row["arm"]) == ("'@home", '\'=SUM(1,"2")')
    assert (row["final_score"], row["converged_step"]) == ("-20.5", "")


def test_status_tells_running_jobs_from_silent_ones(command, tmp_path):
    assert f"No job is running under {tmp_path}." in command("status")[1]
    work = tmp_path / "reproduction/desk/results/work/pong/key"
    work.mkdir(parents=True)
    job = {"study": "s", "arm": "a", "env": "pong", "share": 0.25, "seconds_left": 1800}
    for seed, age in enumerate([0, 3 * 3600]):
        job |= {"seeds": str(seed), "updated": time.time() - age, "host": "node", "pid": 7}
        (work / f"progress-{seed}.json").write_text(json.dumps(job))

    _, running, silent = (" ".join(line.split()) for line in command("status")[1].splitlines())
    assert running == "s a pong 0 25% 30 minutes node:7"
    assert silent == "s a pong 1 25% silent for 3.0 hours node:7"
