"""The Slurm profile on a real Slurm without accounting: `make check-slurm`."""

import subprocess

import pytest
from workflow_support import (
    HANG_SECONDS,
    RESUMABLE,
    SNAKEMAKE,
    numbers,
    run,
    succeeded,
    unbroken,
    wait_until,
)

from replay_study.files import PROJECT
from replay_study.results import ResultsFolder
from replay_study.settings import load_study
from replay_study.training.preflight import memory_mb

pytestmark = pytest.mark.slurm


def queue(folder, *options):
    return succeeded(run(["squeue", "--noheader", *options], folder)).split()


@pytest.mark.parametrize("warning", [[], ["--full", "--signal=KILL"]], ids=["cancelled", "killed"])
def test_a_job_ended_midway_is_retried_and_resumes(tmp_path, warning):
    folder = tmp_path / "with a space"
    folder.mkdir()
    study = folder / "my study.yaml"
    derived = "derived: [{kind: effective_actions, arms: [a]}]"
    study.write_text(RESUMABLE.replace("steps: 2_000", "steps: 15_000") + derived)
    command = [*SNAKEMAKE, f"--snakefile={PROJECT / 'Snakefile'}"]
    command += [f"--profile={PROJECT / 'profiles/slurm'}", "--seconds-between-status-checks=2"]
    command += ["--retries=1"]  # so that a job which cannot start fails the test soon
    command += ["--slurm-init-seconds-before-status-checks=2"]
    command += ["--config", "studies=my study.yaml", "out=my out"]

    with subprocess.Popen(command, cwd=folder) as workflow:
        try:
            wait_until(lambda: list(folder.rglob("checkpoint-*.npz")), workflow)
            job, memory, time_limit = queue(folder, "--format=%i %m %l")
            succeeded(run(["scancel", *warning, job], folder))
            assert workflow.wait(HANG_SECONDS) == 0
        finally:
            workflow.kill()

    (experiment,) = load_study(str(study)).experiments("desk")
    assert int(memory.removesuffix("M")) > memory_mb(experiment.settings, "cartpole", 2)
    assert time_limit != "UNLIMITED"
    assert queue(folder, "--states=all", f"--jobs={job}", "--format=%T") != ["COMPLETED"]

    results = ResultsFolder(folder / "my out/results")
    (log,) = results.root.glob("work/logs/cartpole-*")
    assert "Resuming" in log.read_text()
    assert numbers(results.root) == unbroken(study)
    assert results.derived(*load_study(str(study)).derivations("desk"))
    assert (folder / "my out/paper/report.pdf").exists()
