"""Where the project's own files are, and how a file is replaced safely."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from replay_study.errors import UserError

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the Snakefile, studies, report source and saved results inside the package.
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
EXPERIMENTS = PROJECT / "experiments"
SAVED_RESULTS = PROJECT / "results"


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """Write aside, then rename: `path` is at every moment the old file or the whole new one."""
    aside = path.with_name(path.name + ".partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with aside.open("wb") as stream:
                yield stream
                if durable:  # so that it also survives a power cut
                    stream.flush()
                    os.fsync(stream.fileno())
            aside.replace(path)
        finally:
            aside.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(
            f"cannot write {path}: {error.strerror}; free some space or make the folder "
            "writable, then run the same command again"
        ) from error
