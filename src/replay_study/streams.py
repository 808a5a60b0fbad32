"""Random streams. Each run has its own for each purpose, so none disturbs another."""

import zlib
from collections.abc import Sequence

import numpy as np


def entropy(seed: int, purpose: str) -> int:
    """64 bits that depend on the run's seed and on what they are for."""
    sequence = np.random.SeedSequence([seed, zlib.crc32(purpose.encode())])
    return int(sequence.generate_state(1, np.uint64)[0])


def generators(seeds: Sequence[int], purpose: str) -> list[np.random.Generator]:
    return [np.random.default_rng(entropy(seed, purpose)) for seed in seeds]


def counters(seeds: Sequence[int], purpose: str) -> np.ndarray:
    """States [R] for `kernels.uniform`, which costs far less to pass to Numba than a Generator."""
    return np.array([entropy(seed, purpose) for seed in seeds], np.uint64)
