"""The noise of noisy layers: sign(x) sqrt|x| of a standard normal x, one stream to a run."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from replay_study.streams import generators
from replay_study.threads import POOL

BLOCK_VALUES = 2**18  # six steps of the Nature Rainbow


def _draw(generator: np.random.Generator, out: np.ndarray) -> None:
    normal = generator.standard_normal(out.shape, np.float32)
    np.copysign(np.sqrt(np.abs(normal)), normal, out=out)


class _OnDemand:
    def __init__(self, generator: np.random.Generator) -> None:
        self._generator = generator

    def fill(self, out: np.ndarray) -> None:
        _draw(self._generator, out)

    def position(self) -> np.random.Generator:
        """The generator as it stands after the values handed out."""
        return self._generator


class _DrawnAhead(_OnDemand):
    """The same values, drawn a block early in another thread."""

    def __init__(self, generator: np.random.Generator) -> None:
        self._generator = generator
        self._block, self._used = np.empty(0, np.float32), 0
        self._before_block = deepcopy(generator)
        self._next = POOL.submit(self._draw_block)

    def _draw_block(self) -> tuple[np.random.Generator, np.ndarray]:
        before, block = deepcopy(self._generator), np.empty(BLOCK_VALUES, np.float32)
        _draw(self._generator, block)
        return before, block

    def fill(self, out: np.ndarray) -> None:
        unfilled = out.reshape(-1, copy=False)
        while len(unfilled):
            if self._used == len(self._block):
                (self._before_block, self._block), self._used = self._next.result(), 0
                self._next = POOL.submit(self._draw_block)
            values = self._block[self._used : self._used + len(unfilled)]
            unfilled[: len(values)] = values
            unfilled, self._used = unfilled[len(values) :], self._used + len(values)

    def position(self) -> np.random.Generator:
        generator = deepcopy(self._before_block)
        generator.standard_normal(self._used, np.float32)
        return generator


class Noise:
    """The streams of `seeds` for one purpose. Drawing `ahead` changes no value."""

    def __init__(self, seeds: Sequence[int], purpose: str, ahead: bool = False) -> None:
        self._kind = _DrawnAhead if ahead else _OnDemand
        self.positions = generators(seeds, purpose)

    def fill(self, noise: np.ndarray, runs: np.ndarray) -> None:
        """`noise` is [R, passes, N]."""
        for run in runs.tolist():
            self._streams[run].fill(noise[run])

    @property
    def positions(self) -> list[np.random.Generator]:
        return [stream.position() for stream in self._streams]

    @positions.setter
    def positions(self, positions: list[np.random.Generator]) -> None:
        self._streams = [self._kind(generator) for generator in positions]
