"""What produced a run: code, libraries, machine and cost."""

import platform
import re
import resource
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from replay_study.files import PROJECT

LIBRARIES = ("torch", "numpy", "numba", "ale-py", "gymnasium")


def commit() -> str:
    """The checkout's commit, marked if the source differs from it; else the package version."""
    if not ((PROJECT / ".git").exists() and shutil.which("git")):
        return f"v{version('replay-study')}"

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(PROJECT), *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    edited = git("status", "--porcelain", "--", "src")
    return git("rev-parse", "--short=12", "HEAD") + ("-modified" if edited else "")


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


def peak_mb() -> float:
    # Linux's getrusage starts from the peak of the launching process. macOS and gVisor lack VmHWM.
    status = Path("/proc/self/status")
    own = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    peak = int(own[1]) if own else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return round(peak / (2**20 if sys.platform == "darwin" else 2**10), 1)
