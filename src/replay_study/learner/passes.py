"""What the learner computes, as functions that write their results in place."""

from typing import NamedTuple

import torch
from torch import Tensor

from replay_study.learner import optimizers
from replay_study.learner.losses import Assessment, Transitions, assess
from replay_study.learner.network import Network, Weights


class State(NamedTuple):
    """Everything that a population has learned."""

    weights: Weights  # fp32
    online: Weights  # as the products use them: the same tensors, or bf16 copies
    target: Weights
    moments: tuple[Weights, Weights]
    corrections: Tensor


def _report(assessment: Assessment, signals: tuple[Tensor, ...]) -> None:
    for signal, value in zip(signals, assessment[1:], strict=True):
        signal.copy_(value)


def as_inputs(network: Network, weights: Weights, batch: Transitions) -> Transitions:
    """Done once for the online and the target network."""
    now, later = (network.inputs(weights, observation) for observation in batch[:2])
    return batch._replace(observation=now, next_observation=later)


def act(network: Network, online: Weights, observation: Tensor, noise: Tensor, q: Tensor) -> None:
    features = network.trunk(online, network.inputs(online, observation[:, None]))
    q.copy_(network.q_values(network.head(online, features, noise[:, 0]))[:, 0])


def embed(network: Network, weights: Weights, observation: Tensor, features: Tensor) -> None:
    features.copy_(network.trunk(weights, network.inputs(weights, observation)))


def score(
    network: Network,
    online: Weights,
    target: Weights,
    batch: Transitions,
    noise: Tensor,
    signals: tuple[Tensor, ...],
    target_features: Tensor,
) -> None:
    batch = as_inputs(network, online, batch)
    features = network.trunk(target, batch.next_observation)
    _report(assess(network, online, target, batch, features, noise), signals)
    target_features.copy_(features)


def gradients(
    network: Network,
    state: State,
    batch: Transitions,
    importance: Tensor,
    target_features: Tensor,
    noise: Tensor,
) -> tuple[Assessment, Weights]:
    """Runs share nothing, so the gradient of their summed losses is each run's own."""
    online = {name: weight.detach().requires_grad_() for name, weight in state.online.items()}
    assessment = assess(network, online, state.target, batch, target_features, noise)
    scale = 1 / importance.shape[1] if network.settings.loss_reduction == "mean" else 1
    found = torch.autograd.grad(assessment.loss, list(online.values()), importance * scale)
    return assessment, dict(zip(online, found, strict=True))


def update(
    network: Network,
    state: State,
    batch: Transitions,
    importance: Tensor,
    cache: tuple[Tensor, ...],
    noise: Tensor,
    controls: Tensor,
    signals: tuple[Tensor, ...],
) -> None:
    """`cache` is empty, or features [R, C, F] and slots [R, B]; `controls` is rate and mask."""
    batch = as_inputs(network, state.online, batch)
    if cache:
        stored, slots = cache
        target_features = stored[torch.arange(len(slots), device=slots.device)[:, None], slots]
    else:
        target_features = network.trunk(state.target, batch.next_observation)
    assessment, found = gradients(network, state, batch, importance, target_features, noise)
    _report(assessment, signals)
    settings = network.settings
    clipped = optimizers.clip(settings, found)
    optimizers.step(settings, state.weights, state.moments, state.corrections, clipped, *controls)
    for name, weight in state.online.items():
        if weight.dtype != torch.float32:
            weight.copy_(state.weights[name])
