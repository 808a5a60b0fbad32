"""Gradient clipping and optimizer steps, each run on its own. Tensors are [R, ...]."""

import torch
from torch import Tensor

from replay_study.learner.network import Weights
from replay_study.settings import Settings

ADAM_DECAYS = (0.9, 0.999)
RMSPROP_DECAY = 0.95


def _per_run(values: Tensor, like: Tensor) -> Tensor:
    return values.view(-1, *[1] * (like.dim() - 1))


def clip(settings: Settings, gradients: Weights) -> Weights:
    """The clipped gradients, in fp32."""
    limit, kind = settings.gradient_limit, settings.gradient_clip
    gradients = {name: gradient.float() for name, gradient in gradients.items()}
    if kind == "none":
        return gradients
    if kind == "element":
        return {name: gradient.clamp(-limit, limit) for name, gradient in gradients.items()}
    # Row by row: one long sum would be compiled with slow extra care for rounding.
    squares = {name: (g * g).sum(-1).reshape(len(g), -1).sum(1) for name, g in gradients.items()}
    if kind == "global_norm":
        squares = dict.fromkeys(squares, torch.stack(list(squares.values())).sum(0))
    return {
        name: gradient * _per_run(limit / squares[name].sqrt().clamp(min=limit), gradient)
        for name, gradient in gradients.items()
    }


def step(
    settings: Settings,
    weights: Weights,
    moments: tuple[Weights, Weights],
    corrections: Tensor,
    gradients: Weights,
    learning_rate: Tensor,
    active: Tensor,
) -> None:
    """Update weights and moments in place, for the runs where `active` [R] is 1.

    `corrections` [2, R] holds Adam's 1 - decay ^ updates for each moment.
    """
    adam = settings.optimizer == "adam"
    decays = ADAM_DECAYS if adam else (RMSPROP_DECAY, RMSPROP_DECAY)
    corrected = [c + (1 - c) * (1 - decay) for c, decay in zip(corrections, decays, strict=True)]
    rate, root_scale = learning_rate / corrected[0], corrected[1].rsqrt()
    for name, weight in weights.items():
        gradient, first, second = gradients[name], moments[0][name], moments[1][name]
        mean = first + (gradient - first) * (1 - decays[0])
        square = second + (gradient * gradient - second) * (1 - decays[1])
        if adam:
            spread = square.sqrt() * _per_run(root_scale, weight) + settings.optimizer_epsilon
            change = _per_run(rate, weight) * mean / spread
        else:
            variance = (square - mean * mean).clamp(min=0) + settings.optimizer_epsilon
            change = _per_run(learning_rate, weight) * gradient / variance.sqrt()
        on = _per_run(active, weight) > 0
        for state, value in ((weight, weight - change), (first, mean), (second, square)):
            state.copy_(torch.where(on, value, state))
    corrections.copy_(torch.where(active > 0, torch.stack(corrected), corrections))
