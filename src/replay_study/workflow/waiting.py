"""Lets a workflow's job queue behind its twin, such as one that a killed Snakemake left running."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def in_turn(path: Path) -> Iterator[None]:
    lock = FileLock(path)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"Waiting for the job that holds {path}.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
