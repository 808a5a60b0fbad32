"""Keeps a reproduction from mixing runs of two versions of the training code."""

from pathlib import Path

from replay_study.errors import UserError
from replay_study.files import PACKAGE, replacing
from replay_study.results import ResultsFolder
from replay_study.settings.naming import code_digest

# Settings need no entry: they are part of each run's name.
TRAINING_PACKAGES = ("environments", "replay", "rules", "learner", "training")


def _stamp(folder: ResultsFolder) -> Path:
    return folder.root / "work" / "code-digest"


def _digest() -> str:
    return code_digest(
        path for name in TRAINING_PACKAGES for path in sorted((PACKAGE / name).rglob("*.py"))
    )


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
