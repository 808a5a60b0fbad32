"""Keeps a reproduction from mixing runs of two versions of the training code."""

from pathlib import Path

from replay_study.errors import UserError
from replay_study.files import PACKAGE, replacing
from replay_study.results import ResultsFolder
from replay_study.settings.naming import code_digest

# These cannot change a run's numbers, or do so only through settings, which are in its name.
NOT_TRAINING = (
    *("__main__.py", "cli.py", "errors.py", "files.py"),
    *("analysis", "project", "results", "settings", "workflow"),
)


def _stamp(folder: ResultsFolder) -> Path:
    return folder.root / "work" / "code-digest"


def _digest() -> str:
    paths = sorted(PACKAGE.rglob("*.py"))
    return code_digest(p for p in paths if p.relative_to(PACKAGE).parts[0] not in NOT_TRAINING)


def check_code(folder: ResultsFolder) -> None:
    """Stop if `folder` holds runs or checkpoints that other code began."""
    stamp = _stamp(folder)
    if not stamp.exists() or stamp.read_text() == _digest():
        return
    if any(folder.root.glob("runs/*/*/*")) or any(folder.root.glob("work/*/*/checkpoint*")):
        raise UserError(
            f"the training code has changed since the runs in {folder.root} began; to start anew, "
            "delete that folder or add out=DIR to --config; to keep them and go on, add "
            "changed_code=continue"
        )


def stamp_code(folder: ResultsFolder) -> None:
    with replacing(_stamp(folder)) as stream:
        stream.write(_digest().encode())
