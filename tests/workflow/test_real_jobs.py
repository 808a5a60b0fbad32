"""The workflow with the real trainer and report, run from outside the repository."""

import json
import os
import shutil
import signal
import subprocess
import sys

from workflow_support import (
    RESUMABLE,
    SNAKEMAKE,
    numbers,
    run,
    succeeded,
    train_directly,
    unbroken,
    wait_until,
)

from replay_study.files import PROJECT
from replay_study.results import load
from replay_study.results.tidy import read_runs
from replay_study.settings.model import make_settings
from replay_study.training.preflight import memory_mb

WORKFLOW = [*SNAKEMAKE, f"--snakefile={PROJECT / 'Snakefile'}", "--cores=2"]

# A rule's code runs inside the job, so it can say what the job's libraries see.
THREAD_REPORTER = """
import json, pathlib
import cv2, numba, threadpoolctl, torch
from replay_study.rules.user import SkipRule

class Reporter(SkipRule):
    def decode(self, choice, q):
        threads = {pool["prefix"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
        threads["torch"] = torch.get_num_threads()
        threads["opencv"] = cv2.getNumThreads()
        threads["numba"] = numba.get_num_threads()
        pathlib.Path("threads.json").write_text(json.dumps(threads))
        return choice, 4
"""


def test_the_example_rule_reproduces_and_redraws_without_training_libraries(tmp_path):
    folder = shutil.copytree(PROJECT / "examples", tmp_path / "my method")
    reproduce = [sys.executable, "-m", "replay_study", "reproduce", "--studies=recent_replay.yaml"]
    output = succeeded(run(reproduce, folder))
    assert output.index("Scale quick") < output.index("Training recent_replay")
    home = folder / "reproduction/quick"
    assert set(load(home / "results").runs.arm) == {"recent", "uniform"}

    absent = tmp_path / "absent"
    absent.mkdir()
    for name in (
        "torch",
        "numba",
        "ale_py",
        "gymnasium",
        "cv2",
        "sklearn",
        "zstandard",
        "filelock",
    ):
        (absent / f"{name}.py").write_text("raise ImportError")
    (home / "paper/report.html").unlink()
    redraw = [*WORKFLOW, "figures", "--config", "scale=quick", "studies=recent_replay.yaml"]
    succeeded(run(redraw, folder, PYTHONPATH=str(absent)))
    assert "Recent first" in (home / "paper/report.html").read_text()


def test_the_walk_through_shows_the_example_as_it_is():
    page = (PROJECT / "docs/extending.md").read_text()
    rule = (PROJECT / "examples/recent.py").read_text()
    assert rule[rule.index("import") :] in page
    assert (PROJECT / "examples/recent_replay.yaml").read_text() in page


def test_a_killed_workflow_restarts_with_the_same_command(tmp_path):
    (tmp_path / "study.yaml").write_text(RESUMABLE)
    command = [*WORKFLOW, "update", "--config", "studies=study.yaml", "out=broken"]
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as workflow:
        try:
            wait_until(lambda: list(tmp_path.rglob("checkpoint-*.npz")), workflow)
        finally:
            os.killpg(workflow.pid, signal.SIGKILL)
    assert numbers(tmp_path / "broken") == []

    succeeded(run(command, tmp_path))
    (log,) = tmp_path.glob("broken/results/work/logs/*")
    assert "Resuming" in log.read_text()
    assert numbers(tmp_path / "broken") == unbroken(tmp_path / "study.yaml")


def test_a_job_has_one_thread_in_every_library(tmp_path):
    (tmp_path / "reporter.py").write_text(THREAD_REPORTER)
    (tmp_path / "study.yaml").write_text(
        "environments: [pong]\narms:\n  a: {skip: 'reporter:Reporter', network: small, steps: 3,"
        " warmup_steps: 2, final_games: 1, max_game_frames: 8, compile: false}"
    )
    succeeded(run([*WORKFLOW, "update", "--config", "studies=study.yaml", "out=out"], tmp_path))
    threads = json.loads((tmp_path / "threads.json").read_text())
    assert threads == dict.fromkeys(threads, 1)


def test_a_compiled_job_stays_within_the_memory_that_it_asks_for(tmp_path):
    study = tmp_path / "study.yaml"
    study.write_text("environments: [cartpole]\narms: {a: {steps: 60, warmup_steps: 50}}")
    train_directly(study, "--seeds=0", "--out=out")
    (saved,) = read_runs(tmp_path / "out")
    asked_mb = memory_mb(make_settings(saved.settings), "cartpole", 1)
    assert saved.provenance.compiled
    assert saved.provenance.peak_mb * 2**20 / 1e6 < asked_mb
