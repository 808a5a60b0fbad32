"""Learners on made-up batches, and our weights in torch's own layout."""

import numpy as np
import torch
from trainer_support import tiny

from replay_study.learner import Learner

ACTIONS = 6


def learner_of(seeds=(0,), outputs=ACTIONS, **changes):
    settings = tiny(**{"cache_target": False} | changes)
    vector = settings.network == "mlp"
    blank = np.zeros(4, np.float32) if vector else np.zeros((84, 84, 4), np.uint8)
    return Learner(settings, np.stack([blank] * len(seeds)), outputs, seeds)


def fill(learner, seed=0):
    """Random transitions in both batches. Returns importance weights."""
    rng = np.random.default_rng(seed)
    for batch in (learner.batch, learner.newcomers):
        for stack in batch[:2]:
            limits = (0, 256) if stack.dtype == np.uint8 else (-1, 1)
            stack[...] = rng.uniform(*limits, stack.shape)
        batch.action[...] = rng.integers(learner.network.outputs, size=batch.action.shape)
        batch.reward[...] = rng.choice([0, 0.3, -1, 2.5], batch.reward.shape)
        batch.discount[...] = rng.choice([0, 0.9, 0.9, 0.99], batch.discount.shape)
    return rng.uniform(0.1, 1, learner.batch.reward.shape).astype(np.float32)


def update(learner, weights, rate=1e-3, runs=None):
    runs = np.arange(len(weights)) if runs is None else np.array(runs)
    rates = np.full(len(weights), rate, np.float32)
    return learner.update(runs, np.zeros(weights.shape, np.int64), weights, rates)


def split_networks(learner):
    """Give each run an online network that is not its target, and biases that are not zero."""
    rng = np.random.default_rng(5)

    def shaken(run):
        weights = learner.weights_of(run)
        size = {name: abs(w).mean() or 0.1 for name, w in weights.items()}
        return {
            n: (w + rng.normal(0, size[n], w.shape)).astype(w.dtype) for n, w in weights.items()
        }

    for run in range(len(learner.batch.reward)):
        online, target = shaken(run), shaken(run)
        learner.load_weights(run, online)
        for name, weight in target.items():
            learner.state.target[name][run] = torch.from_numpy(weight)


def in_torch_layout(weights, run):
    """Kernels become [out, in, h, w], and the first linear layer reads features as c, h, w."""
    found = {}
    for name, weight in weights.items():
        weight = weight[run].detach().float()
        if weight.dim() == 4:
            weight = weight.permute(0, 3, 1, 2)
        elif name.startswith("hidden1.weight"):
            weight = weight.unflatten(1, (-1, 64)).mT.flatten(1)
        found[name] = weight.contiguous()
    return found


def images(stacks):
    return torch.tensor(stacks).permute(0, 3, 1, 2).contiguous() / 255


def distance(found, expected):
    """Relative to the size of `expected`."""
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)
