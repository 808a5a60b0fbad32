"""Operators that replace the compiler's own where those are slow on this processor."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

# Below these sizes the call costs more than it saves.
FEWEST_TERMS = 2_000_000  # multiply-adds
FEWEST_BYTES = 100_000


# An operator of our own, because the compiler would copy each transposed operand of oneDNN's.
@torch.library.custom_op("replay_study::product", mutates_args=())
def _product(left: Tensor, right: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")


@_product.register_fake
def _shape_of_product(left: Tensor, right: Tensor) -> Tensor:
    return left.new_empty(len(left), right.shape[1])


def onednn_mm(left: Tensor, right: Tensor) -> Any:
    """torch sends fp32 products to MKL, which leaves AMD's AVX-512 idle."""
    large = left.numel() * right.shape[1] >= FEWEST_TERMS
    if large and left.is_cpu and left.dtype == torch.float32:
        return _product(left, right)
    return NotImplemented


@torch.library.custom_op("replay_study::widen", mutates_args=())
def _widen(pixels: Tensor) -> Tensor:
    return pixels.float()


@_widen.register_fake
def _shape_of_widened(pixels: Tensor) -> Tensor:
    return torch.empty_like(pixels, dtype=torch.float32)


def uncompiled_cast(x: Tensor, dtype: torch.dtype | None = None, **options: Any) -> Any:
    """Without AVX-512, compiled code stalls on each load of 8 bytes and takes ten times as long."""
    widens = (x.dtype, dtype) == (torch.uint8, torch.float32)
    if widens and x.is_cpu and x.numel() >= FEWEST_BYTES and not options:
        return _widen(x)
    return NotImplemented


SUBSTITUTES: dict[Any, Callable[..., Any]] = {}
if not torch.cpu._is_avx512_supported():
    SUBSTITUTES[torch.ops.aten._to_copy.default] = uncompiled_cast
elif torch.backends.mkldnn.is_available():
    SUBSTITUTES[torch.ops.aten.mm.default] = onednn_mm
