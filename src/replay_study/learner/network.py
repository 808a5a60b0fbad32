"""Q-networks as pure functions of weights that carry a leading run axis.

Images are channels-last. Convolution kernels are [R, out, height, width, in]; linear weights are
[R, out, in], except that of a narrow input, which is [R, in, out].
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from replay_study.settings import Settings

Weights = dict[str, Tensor]

# Filters, kernel size and stride of each layer.
CONVOLUTIONS = {
    "mlp": (),
    "small": ((32, 5, 5), (64, 5, 5)),
    "nature": ((32, 8, 4), (64, 4, 2), (64, 3, 1)),
}
# Up to this many inputs or outputs, fused multiply-adds beat a call to a matrix library.
NARROW = 8
LONG = 512  # inputs; only the layer on top of the convolutions has more


class Linear(NamedTuple):
    name: str
    inputs: int
    outputs: int
    noise_start: int  # of its inputs' and then its outputs' noise, in the network's noise vector

    @property
    def narrow_input(self) -> bool:
        return self.inputs <= NARROW


def _product(x: Tensor, weight: Tensor) -> Tensor:
    """x [R, B, I] times weight [R, O, I]."""
    x = x.to(weight.dtype)
    if len(x) > 1:
        return x @ weight.mT
    x, weight = x.squeeze(0), weight.squeeze(0)  # one product has faster kernels than a batch
    # The right operand is repacked on every call, which a long weight matrix is better spared.
    spared = len(x) < len(weight) and weight.shape[1] > LONG
    return ((weight @ x.T).T if spared else x @ weight.T)[None]


def _nested_blocks(x: Tensor, sizes: Sequence[int]) -> Tensor:
    """Images [R, N, H, W, C] as square blocks of blocks: [R, N, rows, columns, a block's cells].

    `sizes` gives each level's side, innermost first. Each level is stored row by row.
    """
    axis = (x.shape[2] // math.prod(sizes), *reversed(sizes))
    levels = x.unflatten(3, axis).unflatten(2, axis)
    order = [2 + level + side * len(axis) for level in range(len(axis)) for side in (0, 1)]
    blocks = levels.permute(0, 1, *order, -1).contiguous()
    if x.dtype == torch.int32:
        # Packed pixels unpack before the levels merge, or the compiler divides to find each one.
        # Their axis of one goes first: torch 2.11's compiler gives it a stride that cannot unpack.
        blocks = blocks.squeeze(-1).view(torch.uint8)
    return blocks.flatten(4)


def _patches(x: Tensor, kernel: Tensor) -> Tensor:
    """[R, patches, cells], of an array that holds each of the kernel's patches in one piece."""
    return x.reshape(len(x), -1, kernel[0, 0].numel())


def _convolution(x: Tensor, kernel: Tensor) -> Tensor:
    """x is [R, B, H, W, C]; the stride is 1. Runs are the groups of one grouped convolution."""
    runs = len(x)
    images = x.permute(1, 2, 3, 0, 4).flatten(3).permute(0, 3, 1, 2)
    filters = kernel.flatten(0, 1).permute(0, 3, 1, 2)
    y = functional.conv2d(images, filters, groups=runs)
    return y.permute(0, 2, 3, 1).unflatten(3, (runs, -1)).permute(3, 0, 1, 2, 4)


class Network:
    """The architecture that the settings describe; it holds no weights."""

    def __init__(
        self,
        settings: Settings,
        observation_shape: tuple[int, ...],
        outputs: int,
        fuses: bool = False,
    ) -> None:
        """`fuses` says that a compiler will merge elementwise work into one loop."""
        self.settings, self.outputs, self._fuses = settings, outputs, fuses
        self.convolutions = CONVOLUTIONS[settings.network]
        side, self.features = observation_shape[0], observation_shape[0]
        self._kernel_shapes, channels = [], observation_shape[-1]
        for filters, size, stride in self.convolutions:
            self._kernel_shapes.append((filters, size, size, channels))
            side, channels = (side - size) // stride + 1, filters
            self.features = side * side * filters
        # The pixels that reach the output: 75 of 84 for the small network.
        for _, size, stride in reversed(self.convolutions):
            side = (side - 1) * stride + size
        self._visible_side = side
        # Where no patches overlap, each convolution is one product.
        self._tiles = all(size == stride for _, size, stride in self.convolutions)

        self.layers: list[Linear] = []
        self.noise_size, inputs = 0, self.features
        for depth, units in enumerate(settings.hidden_units, start=1):
            both_streams = settings.dueling and depth == len(settings.hidden_units)
            self._add(f"hidden{depth}", inputs, 2 * units if both_streams else units)
            inputs = units
        self._add("output", inputs, outputs * settings.atoms)
        if settings.dueling:
            self._add("value", inputs, settings.atoms)

    def _add(self, name: str, inputs: int, outputs: int) -> None:
        self.layers.append(Linear(name, inputs, outputs, self.noise_size))
        if self.settings.noisy_sigma:
            self.noise_size += inputs + outputs

    def _initial(
        self, rng: np.random.Generator, shape: tuple[int, ...]
    ) -> tuple[np.ndarray, np.ndarray]:
        """A layer's weight and bias."""
        scheme, fan_in = self.settings.initialization, math.prod(shape[1:])
        if self.settings.noisy_sigma and len(shape) == 2:
            scheme = "fan_in"  # as Fortunato et al. have it, and PFRL
        if scheme == "glorot":
            limit = math.sqrt(6 / (fan_in + math.prod(shape[:-1])))
            return rng.uniform(-limit, limit, shape), np.zeros(shape[0])
        scale = fan_in**-0.5
        if scheme == "pfrl":
            return rng.normal(0, scale, shape), np.full(shape[0], 0.1 if len(shape) > 2 else 0)
        return rng.uniform(-scale, scale, shape), rng.uniform(-scale, scale, shape[0])

    def initial_weights(self, rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray]]:
        """One run's weights, by name."""
        for depth, shape in enumerate(self._kernel_shapes, start=1):
            kernel, bias = self._initial(rng, shape)
            yield f"conv{depth}.weight", kernel
            yield f"conv{depth}.bias", bias
        for layer in self.layers:
            weight, bias = self._initial(rng, (layer.outputs, layer.inputs))
            weight = weight.T if layer.narrow_input else weight
            yield f"{layer.name}.weight", weight
            yield f"{layer.name}.bias", bias
            if sigma := self.settings.noisy_sigma:
                yield f"{layer.name}.weight_sigma", np.full(weight.shape, sigma / layer.inputs**0.5)
                yield f"{layer.name}.bias_sigma", np.full(bias.shape, sigma / layer.outputs**0.5)

    def allows_bf16(self, name: str) -> bool:
        """Plain Q-values need fp32: action gaps are often below bf16's resolution."""
        scalar_output = self.settings.atoms == 1 and name.startswith(("output", "value"))
        return ".weight" in name and not scalar_output

    def inputs(self, weights: Weights, observation: Tensor) -> Tensor:
        """Observations [R, B, ...] as the first layer reads them, whatever its weights' values."""
        x = observation
        if not self.convolutions:
            if scale := self.settings.observation_scale:
                x = torch.stack([x[..., cell] / by for cell, by in enumerate(scale)], dim=-1)
            return x
        kernel, visible = weights["conv1.weight"], slice(self._visible_side)
        x = x.view(torch.int32)[:, :, visible, visible]  # a pixel's four bytes move faster as one
        strides = [stride for _, _, stride in self.convolutions]
        x = _nested_blocks(x, strides if self._tiles else strides[:1])
        return (_patches(x, kernel) if self._tiles else x).to(kernel.dtype)

    def trunk(self, weights: Weights, inputs: Tensor) -> Tensor:
        """Features [R, B, F], from what `inputs` returns."""
        x = inputs
        for depth, (_, _, stride) in enumerate(self.convolutions, start=1):
            kernel = weights[f"conv{depth}.weight"]
            if self._tiles:
                y = _product(_patches(x, kernel), kernel.flatten(2))
            else:  # the same sums over blocks of a stride's size fill the vector units better
                x = x if depth == 1 else _nested_blocks(x, [stride])
                y = _convolution(x, _nested_blocks(kernel, [stride]))
            bias = weights[f"conv{depth}.bias"].view(len(y), *[1] * (y.dim() - 2), -1)
            # Bytes are exact in bf16, so they are scaled after the first product, not before.
            x = torch.relu(torch.add(bias.to(y.dtype), y, alpha=1 / 255 if depth == 1 else 1))
        return x.reshape(len(x), -1, self.features)

    def _multiply(self, layer: Linear, x: Tensor, weight: Tensor) -> Tensor:
        if layer.narrow_input:
            terms = [x[..., cell, None] * weight[:, None, cell] for cell in range(layer.inputs)]
            return sum(terms[1:], terms[0])
        if layer.outputs <= NARROW and not self.convolutions:
            rows = [(x * weight[:, None, row]).sum(-1) for row in range(layer.outputs)]
            return torch.stack(rows, dim=-1)
        if x.shape[1] == 1 and self._fuses:  # reads the weights once and builds no noisy matrix
            return (x.float() * weight.float()).sum(-1)[:, None]
        return _product(x, weight).float()

    def _linear(self, layer: Linear, weights: Weights, x: Tensor, noise: Tensor) -> Tensor:
        weight, bias = weights[f"{layer.name}.weight"], weights[f"{layer.name}.bias"]
        if self.noise_size:
            middle = layer.noise_start + layer.inputs
            into = noise[:, layer.noise_start : middle]
            out_of = noise[:, middle : middle + layer.outputs]
            rows, columns = (into, out_of) if layer.narrow_input else (out_of, into)
            outer = rows.to(weight.dtype)[:, :, None] * columns.to(weight.dtype)[:, None]
            weight = torch.addcmul(weight, weights[f"{layer.name}.weight_sigma"], outer)
            bias = torch.addcmul(bias, weights[f"{layer.name}.bias_sigma"], out_of)
        return self._multiply(layer, x, weight) + bias[:, None]

    def head(self, weights: Weights, features: Tensor, noise: Tensor) -> Tensor:
        """Q-values [R, B, O], or logits [R, B, O, atoms]. `noise` is [R, noise_size]."""
        settings, depth = self.settings, len(self.settings.hidden_units)
        x = features
        for layer in self.layers[:depth]:
            x = torch.relu(self._linear(layer, weights, x, noise))
        if settings.dueling:
            x, value_input = x.chunk(2, dim=-1)
        y = self._linear(self.layers[depth], weights, x, noise).unflatten(-1, (self.outputs, -1))
        if settings.dueling:
            value = self._linear(self.layers[-1], weights, value_input, noise)
            y = y - y.mean(dim=2, keepdim=True) + value[:, :, None]
        return y if settings.atoms > 1 else y[..., 0]

    def support(self, like: Tensor) -> Tensor:
        """The atoms' values [atoms]."""
        limit, atoms = self.settings.value_limit, self.settings.atoms
        return torch.arange(atoms, device=like.device) * (2 * limit / (atoms - 1)) - limit

    def q_values(self, output: Tensor) -> Tensor:
        """[R, B, O], from what `head` returns."""
        if self.settings.atoms == 1:
            return output
        return (output.softmax(-1) * self.support(output)).sum(-1)
