"""Large fp32 products through oneDNN. torch sends them to MKL, which has half the rate on AMD."""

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


SUBSTITUTES: dict[Any, Callable[..., Any]] = (
    {torch.ops.aten.mm.default: _mm} if torch.backends.mkldnn.is_available() else {}
)
