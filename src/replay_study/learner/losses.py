"""Targets and per-transition losses: Huber for plain Q-values, cross-entropy for distributions."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from replay_study.learner.network import NARROW, Network, Weights


class Transitions(NamedTuple):
    """`batch.Batch`, as tensors."""

    observation: Tensor
    next_observation: Tensor
    action: Tensor
    reward: Tensor
    discount: Tensor


class Assessment(NamedTuple):
    loss: Tensor  # [R, B], and differentiable
    error: Tensor
    kl: Tensor
    q: Tensor


def _at(values: Tensor, index: Tensor) -> Tensor:
    """values [R, B, O, ...] at index [R, B]. A mask, whose gradient needs no scatter."""
    chosen = index[..., None] == torch.arange(values.shape[2], device=index.device)
    return torch.where(chosen if values.dim() == 3 else chosen[..., None], values, 0).sum(2)


def _at_best(values: Tensor, q: Tensor) -> Tensor:
    """values [R, B, O, ...] at the first of the largest q [R, B, O]."""
    if q.shape[2] > NARROW or values.dim() > 3:
        return _at(values, q.argmax(2))
    best, value = q[..., 0], values[..., 0]  # unrolled, so that it vectorizes along the batch
    for output in range(1, q.shape[2]):
        value = torch.where(q[..., output] > best, values[..., output], value)
        best = torch.maximum(best, q[..., output])
    return value


def project(probabilities: Tensor, reward: Tensor, discount: Tensor, support: Tensor) -> Tensor:
    """C51's projection of reward + discount * support onto the support.

    `probabilities` is [R, B, atoms]. Each shifted atom gives to its neighbours by closeness, which
    also holds when it lands exactly on one.
    """
    shifted = (reward[..., None] + discount[..., None] * support).clamp(support[0], support[-1])
    place = (shifted - support[0]) * ((len(support) - 1) / (support[-1] - support[0]))
    atom = torch.arange(len(support), device=support.device, dtype=support.dtype)
    closeness = (1 - (place[..., None] - atom).abs()).clamp(min=0)
    return (probabilities[..., None, :] @ closeness)[..., 0, :]


def assess(
    network: Network,
    online: Weights,
    target: Weights,
    batch: Transitions,
    target_features: Tensor,
    noise: Tensor,
) -> Assessment:
    """`batch` holds its observations as `Network.inputs` returns them.

    `noise` [R, 3, N] is for the online network now, it n steps on, and the target network.
    """
    with torch.no_grad():
        future = network.head(target, target_features, noise[:, 2])
        chooser = future
        if network.settings.double:
            features = network.trunk(online, batch.next_observation)
            chooser = network.head(online, features, noise[:, 1])
        future = _at_best(future, network.q_values(chooser))
    output = network.head(online, network.trunk(online, batch.observation), noise[:, 0])
    taken, q = _at(output, batch.action), network.q_values(output.detach())

    if network.settings.atoms == 1:
        goal = batch.reward + batch.discount * future
        error = (taken.detach() - goal).abs()
        return Assessment(functional.huber_loss(taken, goal, reduction="none"), error, error, q)
    goal = project(future.softmax(-1), batch.reward, batch.discount, network.support(future))
    cross_entropy = -(goal * taken.log_softmax(-1)).sum(-1)
    entropy = -(goal * goal.clamp(min=1e-30).log()).sum(-1)
    return Assessment(cross_entropy, cross_entropy.detach(), cross_entropy.detach() - entropy, q)
