"""From the same weights, batch and noise: PFRL's losses, priorities, gradients and step."""

import numpy as np
import pfrl
import pytest
import torch
from learner_support import (
    ACTIONS,
    distance,
    fill,
    images,
    in_torch_layout,
    learner_of,
    split_networks,
    update,
)
from pfrl.nn.noisy_linear import FactorizedNoisyLinear
from torch import nn
from trainer_support import RAINBOW, Replay, signals

from replay_study.learner import passes
from replay_study.learner.losses import Transitions

NATURE = {"network": "nature", "hidden_units": [512]}
RAINBOW_LAYERS = {
    **{f"conv{depth + 1}": f"conv_layers.{depth}" for depth in range(3)},
    **{"hidden1": "main_stream", "output": "a_stream", "value": "v_stream"},
}
DQN_LAYERS = {
    **{f"conv{depth + 1}": f"0.layers.{depth}" for depth in range(3)},
    **{"hidden1": "0.output", "output": "1"},
}


def pfrl_agent(kind):
    if kind == "rainbow":
        model = pfrl.q_functions.DistributionalDuelingDQN(ACTIONS, 51, -10, 10)
        pfrl.nn.to_factorized_noisy(model, sigma_scale=0.5)
    else:
        head = pfrl.q_functions.DiscreteActionValueHead()
        model = nn.Sequential(pfrl.nn.LargeAtariCNN(), nn.Linear(512, ACTIONS), head)
    agents = pfrl.agents
    make = {"rainbow": agents.CategoricalDoubleDQN, "ddqn": agents.DoubleDQN, "dqn": agents.DQN}
    adam = torch.optim.Adam(model.parameters(), 1e-4, eps=1.5e-4)
    buffer, greedy = pfrl.replay_buffers.ReplayBuffer(10**5), pfrl.explorers.Greedy()
    return make[kind](model, adam, buffer, 0.99, greedy, batch_accumulator="mean")


def as_pfrl(weights, run, kind):
    """Our weights under PFRL's names."""
    found = {}
    for name, weight in in_torch_layout(weights, run).items():
        layer, part = name.split(".")
        if kind == "rainbow" and not layer.startswith("conv"):
            part = f"sigma.{part.removesuffix('_sigma')}" if "sigma" in part else f"mu.{part}"
        found[f"{(RAINBOW_LAYERS if kind == 'rainbow' else DQN_LAYERS)[layer]}.{part}"] = weight
    return found


def feed_noise(monkeypatch, network, noise):
    """PFRL's passes are the online network now, the target, then the online one n steps on."""
    pieces = []
    for row in noise[[0, 2, 1]]:
        for layer in network.layers:
            into, out_of = row[layer.noise_start :][: layer.inputs + layer.outputs].split(
                [layer.inputs, layer.outputs]
            )
            into = into.view(-1, 64).T.flatten() if layer.name == "hidden1" else into
            pieces.append(torch.cat([into, out_of]))
    monkeypatch.setattr(FactorizedNoisyLinear, "_eps", lambda *_: pieces.pop(0))


def pair(kind, seeds, **changes):
    """Our learner with a batch in it, and PFRL's agent with our last run's weights and batch."""
    options = RAINBOW if kind == "rainbow" else {"double": kind == "ddqn"}
    learner, agent = learner_of(seeds, **NATURE | options | changes), pfrl_agent(kind)
    split_networks(learner)
    agent.model.load_state_dict(as_pfrl(learner.state.weights, -1, kind))
    agent.target_model.load_state_dict(as_pfrl(learner.state.target, -1, kind))
    weights, batch = fill(learner), learner.batch
    theirs = {
        "state": images(batch.observation[-1]),
        "next_state": images(batch.next_observation[-1]),
        "action": torch.tensor(batch.action[-1]).long(),
        "reward": torch.tensor(batch.reward[-1]),
        "is_state_terminal": torch.tensor(batch.discount[-1] == 0).float(),
        "discount": torch.tensor(np.where(batch.discount[-1], batch.discount[-1], 0.95)),
        "weights": torch.tensor(weights[-1]),
    }
    return learner, weights, agent, theirs


@pytest.mark.parametrize(("kind", "seeds"), [("rainbow", [0]), ("rainbow", [0, 1]), ("ddqn", [0])])
def test_losses_errors_and_gradients(kind, seeds, monkeypatch):
    learner, weights, agent, theirs = pair(kind, seeds)
    network, state = learner.network, learner.state
    batch = passes.as_inputs(network, state.online, Transitions(*map(torch.tensor, learner.batch)))
    torch.manual_seed(0)
    noise = torch.randn(len(seeds), 3, network.noise_size)
    if kind == "rainbow":
        feed_noise(monkeypatch, network, noise[-1])
    features = network.trunk(state.target, batch.next_observation)
    ours, found = passes.gradients(network, state, batch, torch.tensor(weights), features, noise)

    errors = []
    loss = agent._compute_loss(theirs, errors)
    loss.backward()
    torch.testing.assert_close((ours.loss[-1] * theirs["weights"]).mean(), loss, rtol=1e-5, atol=0)
    np.testing.assert_allclose(ours.error[-1], errors, rtol=1e-4)
    for name, gradient in as_pfrl(found, -1, kind).items():
        assert distance(gradient, agent.model.get_parameter(name).grad) < 1e-4, name


@pytest.mark.parametrize("kind", ["rainbow", "ddqn", "dqn"])
def test_a_whole_update(kind, monkeypatch):
    clipping = {"gradient_clip": "global_norm", "gradient_limit": 0.5}
    learner, weights, agent, theirs = pair(kind, [0, 1], optimizer_epsilon=1.5e-4, **clipping)
    before = {name: w.clone() for name, w in agent.model.state_dict().items()}
    ours = update(learner, weights, rate=1e-4)
    if kind == "rainbow":
        feed_noise(monkeypatch, learner.network, learner._replayed.noise.tensor[-1])
    errors = []
    agent._compute_loss(theirs, errors).backward()
    assert pfrl.utils.clip_l2_grad_norm_(agent.model.parameters(), 0.5) > 0.5
    agent.optimizer.step()
    np.testing.assert_allclose(ours.error[-1], errors, rtol=1e-4)
    for name, weight in as_pfrl(learner.state.weights, -1, kind).items():
        expected = agent.model.state_dict()[name] - before[name]
        assert distance(weight - before[name], expected) < 1e-3, name


def test_priorities_and_importance_weights():
    """PFRL's buffer picks the batches; ours must hold the same priority for every slot."""
    ours = Replay(**RAINBOW | {"n_step": 1, "capacity": 16, "beta_now": 0.4})
    theirs = pfrl.replay_buffers.PrioritizedReplayBuffer(
        16, alpha=0.5, beta0=0.4, betasteps=None, normalize_by_max="memory"
    )
    rng = np.random.default_rng(0)
    np.random.seed(0)
    ours.begin()
    for step in range(60):
        ours.step()
        theirs.append(step, 0, 0, step + 1)
        if step >= 3:
            drawn = [transitions[0] for transitions in theirs.sample(4)]
            slots, leaves = [t["state"] % 16 for t in drawn], ours.sampler.tree.leaves[0]
            ratios = leaves[leaves > 0].min() / leaves[None, slots]
            expected = [t["weight"] for t in drawn]
            np.testing.assert_allclose(ours.sampler.priorities.weights(ratios)[0], expected, 1e-5)
            errors = rng.lognormal(-1, 1.5, 4)
            theirs.update_errors(errors.tolist())
            ours.replayed(slots, signals(errors))


def test_rainbows_initial_weights_are_spread_as_pfrls():
    torch.manual_seed(0)
    theirs = pfrl_agent("rainbow").model.state_dict()
    ours = as_pfrl(learner_of(**NATURE | RAINBOW).state.weights, 0, "rainbow")
    assert ours.keys() == theirs.keys()
    for name, weight in ours.items():
        if theirs[name].min() == theirs[name].max():
            torch.testing.assert_close(weight, theirs[name])
        else:
            assert abs(weight.std() / theirs[name].std() - 1) < 4 / weight.numel() ** 0.5, name
