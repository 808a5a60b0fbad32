"""Runs Snakemake and the command line as a user would, in their own processes."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from replay_study.files import PROJECT
from replay_study.results.tidy import read_runs

HANG_SECONDS = 600
SNAKEMAKE = [sys.executable, "-m", "snakemake"]
STAND_INS = {"job.py": "training", "derived.py": "training", "build.py": "analysis"}

TINY = """
environments: [cartpole]
seeds: 2
base: {steps: 300, warmup_steps: 100, capacity: 300, max_game_frames: 200, compile: false}
arms:
  plain: {}
  prioritized: {sampling: per}
"""
# Long enough to be caught midway by its first checkpoint.
RESUMABLE = """
environments: [cartpole]
seeds: 2
arms:
  a: {steps: 2_000, warmup_steps: 100, sampling: per, snapshot_at: [1], max_game_frames: 200,
      compile: false, checkpoint_seconds: 0.1}
"""


def run(command: list, cwd: Path, **env: str) -> subprocess.CompletedProcess:
    """Both streams end up in `stdout`."""
    return subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=HANG_SECONDS,
    )


def succeeded(result: subprocess.CompletedProcess) -> str:
    assert result.returncode == 0, result.stdout
    return result.stdout


def refusal(result: subprocess.CompletedProcess) -> str:
    """The one line of a command that was refused."""
    assert result.returncode != 0, result.stdout
    assert "Traceback" not in result.stdout, result.stdout
    (line,) = re.findall(r"^error: .*", result.stdout, re.MULTILINE)
    return line


def wait_until(condition: Callable[[], object], process: subprocess.Popen) -> None:
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert process.poll() is None, "the process ended first"
        assert time.monotonic() < deadline
        time.sleep(0.02)


def numbers(folder: Path) -> list[dict]:
    """All that the runs under `folder` hold, but for their cost and checkpoint timer."""
    return [run.model_dump(exclude={"provenance", "settings"}) for run in read_runs(folder)]


def train_directly(study: Path, *options: str) -> None:
    """Train arm `a` on CartPole without the workflow, from the study's folder."""
    train = [sys.executable, "-m", "replay_study", "train", str(study), "a", "cartpole"]
    succeeded(run([*train, *options], study.parent))


def unbroken(study: Path) -> list[dict]:
    """The numbers of arm `a`, trained in one go."""
    train_directly(study, "--out=unbroken", "--set=checkpoint_seconds=600")
    return numbers(study.parent / "unbroken")


def files_under(folder: Path) -> dict[str, tuple[bytes, int]]:
    """Content and time of change, so that even a rewrite with the same bytes shows."""
    return {
        str(path.relative_to(folder)): (path.read_bytes(), path.stat().st_mtime_ns)
        for path in folder.rglob("*")
        if path.is_file()
    }


class Checkout:
    """A copy of the project with one tiny study, and stand-ins for training and analysis."""

    def __init__(self, root: Path) -> None:
        self.root = root
        for name in ("src", "profiles"):
            numba_caches = shutil.ignore_patterns("*.nb?")
            shutil.copytree(PROJECT / name, root / name, ignore=numba_caches)
        shutil.copy(PROJECT / "Snakefile", root)
        for name, package in STAND_INS.items():
            stand_in = Path(__file__).with_name("stand_ins") / name
            shutil.copy(stand_in, root / "src" / "replay_study" / package)
        (root / "experiments").mkdir()
        self.write_study(TINY)

    def write_study(self, text: str, name: str = "tiny") -> None:
        (self.root / "experiments" / f"{name}.yaml").write_text(text)

    def snakemake(self, *arguments: str, cores: int = 2) -> subprocess.CompletedProcess:
        return run([*SNAKEMAKE, f"--cores={cores}", *arguments], self.root)

    def take_calls(self) -> list[dict]:
        """What the trainer was asked since the last look, in order."""
        path = self.root / "calls.jsonl"
        lines = path.read_text().splitlines() if path.exists() else []
        path.unlink(missing_ok=True)
        return [json.loads(line) for line in lines]

    def report(self, folder: str) -> str:
        return (self.root / folder / "paper" / "report.txt").read_text()
