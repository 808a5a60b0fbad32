"""Large fp32 products through oneDNN. torch sends them to MKL, which leaves AMD's AVX-512 idle."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

# Below this many multiply-adds the call costs more than it saves.
FEWEST_TERMS = 2_000_000


# An operator of our own, because the compiler would copy each transposed operand of oneDNN's.
@torch.library.custom_op("replay_study::product", mutates_args=())
def _product(left: Tensor, right: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")


@_product.register_fake
def _shape_of_product(left: Tensor, right: Tensor) -> Tensor:
    return left.new_empty(len(left), right.shape[1])


def _mm(left: Tensor, right: Tensor) -> Any:
    large = left.numel() * right.shape[1] >= FEWEST_TERMS
    if large and left.is_cpu and left.dtype == torch.float32:
        return _product(left, right)
    return NotImplemented


# With AVX2 alone the two multiply equally fast, and MKL reads transposed operands better.
_GAINS = torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_supported()
SUBSTITUTES: dict[Any, Callable[..., Any]] = {torch.ops.aten.mm.default: _mm} if _GAINS else {}
