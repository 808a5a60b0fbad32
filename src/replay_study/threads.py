"""Threads for each run's share of the host's work, which a GPU would otherwise wait for."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

POOL = ThreadPoolExecutor()  # starts no thread until it is given work


def in_turn(work: Callable[[int], None], runs: list[int]) -> None:
    for run in runs:
        work(run)


def side_by_side(work: Callable[[int], None], runs: list[int]) -> None:
    """Pays only where `work` releases the GIL for most of its time."""
    others = [POOL.submit(work, run) for run in runs[1:]]
    in_turn(work, runs[:1])
    for other in others:
        other.result()
