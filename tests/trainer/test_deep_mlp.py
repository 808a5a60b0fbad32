"""The `dopamine` arm's network, with two wide layers and scaled inputs, against plain torch."""

import numpy as np
import torch
from torch import nn

from replay_study.learner import Learner, prepare_process
from replay_study.settings import load_study


def plain_network(weights):
    layers = []
    for name in ("hidden1", "hidden2", "output"):
        weight = torch.tensor(weights[f"{name}.weight"])
        weight = weight.T.contiguous() if name == "hidden1" else weight
        layer = nn.Linear(weight.shape[1], weight.shape[0])
        layer.load_state_dict({"weight": weight, "bias": torch.tensor(weights[f"{name}.bias"])})
        layers += [layer, nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def test_compiled_updates_follow_a_plain_dqn():
    settings = load_study("cartpole_dqn").experiment("dopamine", "cartpole", "desk").settings
    prepare_process(settings)
    runs, rng = np.arange(2), np.random.default_rng(0)
    learner = Learner(settings, np.zeros((2, 4), np.float32), 2, [0, 1])
    online, target = (plain_network(learner.weights_of(1)) for _ in range(2))
    optimizer = torch.optim.Adam(online.parameters(), 1e-3, eps=3.125e-4)
    scale, batch = torch.tensor([2.4, 5, np.pi / 12, 2 * np.pi]), learner.batch
    for update in range(12):
        for observations in batch[:2]:
            observations[...] = rng.normal(0, 0.3, observations.shape)
        batch.action[...] = rng.integers(2, size=batch.action.shape)
        batch.reward[...], batch.discount[...] = 1, rng.choice([0, 0.99], batch.reward.shape)
        ones = np.ones(batch.reward.shape, np.float32)
        learner.update(runs, ones.astype(np.int64), ones, np.full(2, 1e-3, np.float32))

        now, then, action, reward, discount = (torch.tensor(part[1]) for part in batch)
        goal = reward + discount * target(then / scale).max(1).values.detach()
        optimizer.zero_grad()
        nn.functional.huber_loss(online(now / scale)[range(len(now)), action], goal).backward()
        optimizer.step()
        if update % 4 == 3:
            learner.copy_target()
            target.load_state_dict(online.state_dict())

    q = learner.q(runs, batch.observation[:, 0], learner.noise)[1]
    np.testing.assert_allclose(q, online(now[0] / scale).detach(), rtol=1e-3)
