"""Numba set-up, and the helpers that compiled kernels share."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

# Numba notices edits to a kernel's own file only, so the files whose functions are compiled into
# other files' kernels name the cache.
_HERE = Path(__file__).parent
_SHARED = ("kernels.py", "rules/trees.py", "replay/columns.py")
_VERSION = hashlib.sha256(b"".join((_HERE / name).read_bytes() for name in _SHARED)).hexdigest()
_CACHE = Path(numba.config.CACHE_DIR or _HERE / "__pycache__")  # type: ignore[attr-defined]
numba.config.CACHE_DIR = str(_CACHE / f"numba-{_VERSION[:12]}")  # type: ignore[attr-defined]

kernel: Callable[[Any], Any] = numba.njit(cache=True, error_model="numpy")
threadable: Callable[[Any], Any] = numba.njit(cache=True, error_model="numpy", nogil=True)
inline: Callable[[Any], Any] = numba.njit(error_model="numpy", forceinline=True)

CACHE_LINE_BYTES = 64


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that a 64-byte row costs one miss and not two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE_BYTES, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE_BYTES
    return raw[start : start + size].view(dtype).reshape(shape)


@intrinsic
def _prefetch_address(_context: Any, address: Any) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        for_reading, keep_close, as_data = flag(0), flag(3), flag(1)
        target = builder.inttoptr(arguments[0], pointer)
        builder.call(function, [target, for_reading, keep_close, as_data])
        return context.get_dummy_value()

    return numba.void(address), generate


@inline
def prefetch(values: np.ndarray, run: int, index: int) -> None:
    """Start loading `values[run, index]`. Cache misses are most of a large population's replay."""
    offset = run * values.strides[0] + index * values.strides[1]
    _prefetch_address(np.int64(values.ctypes.data) + offset)  # type: ignore[call-arg]


@inline
def uniform(streams: np.ndarray, run: int) -> float:
    """The run's next number in [0, 1), by SplitMix64. `streams` is [R]."""
    bits = streams[run] + np.uint64(0x9E3779B97F4A7C15)
    streams[run] = bits
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@inline
def below(streams: np.ndarray, run: int, limit: int) -> int:
    """A uniform integer in [0, limit)."""
    return int(uniform(streams, run) * limit)
