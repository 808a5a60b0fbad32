"""Runs a function over fixed tensors: eagerly or compiled whole, and on a GPU as a CUDA graph."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from replay_study.learner.substitutes import SUBSTITUTES

INDUCTOR_OPTIONS = {
    "size_asserts": False,  # the tensors never change
    "cpp.enable_floating_point_contract_flag": "fast",
    "cpp.threads": 1,
    "compile_threads": 1,
    "deterministic": True,  # no choice of kernel by timing, which would change rounding
}


def can_compile() -> bool:
    """Whether the C++ compiler that torch would call exists. Says so once if it does not."""
    compiler = os.environ.get("CXX", "clang++" if sys.platform == "darwin" else "g++")
    if not (found := shutil.which(compiler)):
        print(f"No C++ compiler ({compiler}): training uncompiled, more slowly.", file=sys.stderr)
    return bool(found)


class Shared:
    """An array that NumPy reads or writes and a program's tensor mirrors; one memory on a CPU."""

    def __init__(self, shape: Sequence[int], dtype: torch.dtype, device: torch.device) -> None:
        self.host = torch.zeros(tuple(shape), dtype=dtype, pin_memory=device.type == "cuda")
        self.array = self.host.numpy()
        self.tensor = self.host.to(device)


def _tensor(value: Shared | Tensor) -> Tensor:
    return value.tensor if isinstance(value, Shared) else value


class Program:
    """Calls `function(*inputs, *outputs)`, which works in place. Both are nests of tensors."""

    def __init__(
        self,
        function: Callable[..., None],
        inputs: tuple[Any, ...],
        outputs: tuple[Any, ...],
        compile: bool,
    ) -> None:
        leaves, self._nesting = pytree.tree_flatten((*inputs, *outputs))
        self._function, self._compile = function, compile
        # A tensor that appears twice is passed once: the compiler must not see aliases.
        self._tensors = list({id(tensor): tensor for tensor in map(_tensor, leaves)}.values())
        places = {id(tensor): place for place, tensor in enumerate(self._tensors)}
        self._places = [places[id(_tensor(leaf))] for leaf in leaves]
        self._uploads = [x for x in pytree.tree_leaves(inputs) if isinstance(x, Shared)]
        self._downloads = [x for x in pytree.tree_leaves(outputs) if isinstance(x, Shared)]
        self.run: Callable[[], Any] = self._first_run  # built late: many are never needed

    def _flat(self, *tensors: Tensor) -> tuple[()]:
        self._function(*pytree.tree_unflatten([tensors[at] for at in self._places], self._nesting))
        return ()

    def _build(self) -> Callable[[], Any]:
        if not self._compile:
            return partial(self._flat, *self._tensors)
        from torch import _inductor
        from torch.fx.experimental.proxy_tensor import make_fx

        # torch.compile would check its guards on every call, which costs more than a small update.
        trace = make_fx(lambda *tensors: self._flat(*tensors), SUBSTITUTES, tracing_mode="fake")
        graph = trace(*self._tensors)
        compiled = _inductor.standalone_compile(  # unlike `compile`, it uses the disk cache
            graph,
            [*self._tensors],
            dynamic_shapes="from_example_inputs",
            options={"config_patches": INDUCTOR_OPTIONS},
        )
        return partial(compiled, *self._tensors)

    def _first_run(self) -> None:
        compute = self._build()
        if not self._tensors[0].is_cuda:
            self.run = compute
            compute()
            return

        def with_copies() -> None:
            for shared in self._uploads:
                shared.tensor.copy_(shared.host, non_blocking=True)
            compute()
            for shared in self._downloads:
                shared.host.copy_(shared.tensor, non_blocking=True)

        with_copies()  # this call's work, and the warm-up; capturing runs nothing
        torch.cuda.synchronize()
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
        with torch.cuda.graph(graph):
            with_copies()

        def replay() -> None:
            graph.replay()
            stream.synchronize()

        self.run = replay
