"""Optimizers, clipping, the projection and noise, against torch or the plain formula."""

import numpy as np
import pytest
import torch
from learner_support import fill, learner_of, split_networks, update
from scipy.special import softmax
from scipy.stats import entropy, kstest
from trainer_support import RAINBOW, SIGNIFICANCE, flat_weights, signals, tiny

from replay_study.learner import Noise, optimizers
from replay_study.learner.losses import project


def random_tensors(seed, scales=(1, 1)):
    """Two runs of two tensors."""
    rng, scales = torch.Generator().manual_seed(seed), torch.tensor(scales)
    return {
        "matrix": torch.randn(2, 3, 5, generator=rng) * scales[:, None, None],
        "vector": torch.randn(2, 3, generator=rng) * scales[:, None],
    }


def stepped(settings, run):
    """Yields a run's gradients, rate and new weights. Run 0 sits out every third update."""
    weights = random_tensors(0)
    moments = tuple({name: torch.zeros_like(w) for name, w in weights.items()} for _ in range(2))
    corrections = torch.zeros(2, 2)
    for index in range(1, 60):
        gradients, rate = random_tensors(index, (0.01, 3)), torch.tensor([0.01, 0.1 / index])
        active = torch.tensor([float(index % 3 > 0), 1])
        optimizers.step(settings, weights, moments, corrections, gradients, rate, active)
        if active[run]:
            yield gradients["matrix"][run], float(rate[run]), weights["matrix"][run]


@pytest.mark.parametrize("run", [0, 1])
def test_adam_is_torchs(run):
    plain = random_tensors(0)["matrix"][run].clone()
    adam = torch.optim.Adam([plain], eps=1e-2)
    for plain.grad, adam.param_groups[0]["lr"], ours in stepped(tiny(optimizer_epsilon=1e-2), run):
        adam.step()
        torch.testing.assert_close(ours, plain)


@pytest.mark.parametrize("run", [0, 1])
def test_rmsprop_is_centred_with_its_constant_inside_the_root(run):
    plain, mean, square = random_tensors(0)["matrix"][run].clone(), 0, 0
    for gradient, rate, ours in stepped(tiny(optimizer="rmsprop", optimizer_epsilon=0.01), run):
        mean, square = 0.95 * mean + 0.05 * gradient, 0.95 * square + 0.05 * gradient**2
        plain -= rate * gradient / (square - mean**2 + 0.01).sqrt()
        torch.testing.assert_close(ours, plain)


CLIPPINGS = {
    "none": lambda tensors: None,
    "element": lambda tensors: torch.nn.utils.clip_grad_value_(tensors, 2),
    "global_norm": lambda tensors: torch.nn.utils.clip_grad_norm_(tensors, 2),
    "tensor_norm": lambda tensors: [torch.nn.utils.clip_grad_norm_(t, 2) for t in tensors],
}


@pytest.mark.parametrize("kind", CLIPPINGS)
def test_each_run_is_clipped_as_torch_would_clip_it(kind):
    gradients = random_tensors(0, (0.1, 5))  # one run within the limit, one beyond it
    ours = optimizers.clip(tiny(gradient_clip=kind, gradient_limit=2), gradients)
    for run in range(2):
        plain = {name: torch.zeros_like(gradient[run]) for name, gradient in gradients.items()}
        for name, tensor in plain.items():
            tensor.grad = gradients[name][run].clone()
        CLIPPINGS[kind](list(plain.values()))
        for name, tensor in plain.items():
            torch.testing.assert_close(ours[name][run], tensor.grad)


def test_a_summed_loss_is_the_mean_loss_times_the_batch():
    options = {"optimizer": "rmsprop", "gradient_clip": "none"}
    summed = learner_of(loss_reduction="sum", optimizer_epsilon=0.01, **options)
    mean = learner_of(optimizer_epsilon=0.01 / 8**2, **options)
    for learner in (summed, mean):
        update(learner, fill(learner))
    np.testing.assert_allclose(flat_weights(summed), flat_weights(mean), atol=1e-7)


@pytest.mark.parametrize(
    ("reward", "discount", "expected"),
    [(0, 1, [0.2, 0.3, 0.5]), (0, 0, [0, 1, 0]), (5, 1, [0, 0, 1]), (0.25, 0, [0, 0.75, 0.25])],
)
def test_the_projection_keeps_mass_that_lands_on_an_atom_or_an_edge(reward, discount, expected):
    arguments = ([[[0.2, 0.3, 0.5]]], [[reward]], [[discount]], [-1, 0, 1])
    found = project(*(torch.tensor(argument).float() for argument in arguments))
    np.testing.assert_allclose(found[0, 0], expected, atol=1e-7)


def constant_learner(output, **changes):
    """Its last layer says `output` whatever it sees."""
    learner = learner_of(outputs=2, batch_size=2, **changes)
    weights = {name: 0 * weight for name, weight in learner.weights_of(0).items()}
    learner.load_weights(0, weights | {"output.bias": np.array(output, np.float32).ravel()})
    return learner


def test_errors_are_neither_weighted_nor_clipped():
    learner = constant_learner([0, 0])
    learner.batch.reward[0] = [2, -2]
    found = update(learner, np.array([[1, 0.25]], np.float32))
    assert found.error.tolist() == found.kl.tolist() == [[2, 2]]


def test_surprise_is_the_cross_entropy_less_the_targets_entropy():
    predicted, target = [0.2, 0.3, 0.5], [0, 0.75, 0.25]
    learner = constant_learner(np.log([[0.8, 0.1, 0.1], predicted]), atoms=3, value_limit=1)
    learner.newcomers.reward[0], learner.newcomers.action[0] = 0.25, 1
    found = learner.score_newcomers(np.arange(1))
    np.testing.assert_allclose(found.kl, entropy(target, predicted), rtol=1e-5)
    np.testing.assert_allclose(found.error, -np.dot(target, np.log(predicted)), rtol=1e-5)
    np.testing.assert_allclose(found.q[0, 0], [-0.7, 0.3], rtol=1e-5)


def test_on_policyness_is_the_softmax_at_the_action_taken():
    q = [[500, 501, 499], [0, 0.1, -3]]
    found = signals([0, 0], q=q, action=[1, 2]).on_policyness()
    np.testing.assert_allclose(found[0], softmax(q, axis=1)[[0, 1], [1, 2]], rtol=1e-5)


@pytest.mark.parametrize("changes", [{}, {"dueling": True, "atoms": 11}], ids=["plain", "atoms"])
def test_scoring_agrees_with_the_update_and_with_acting(changes):
    learner, run = learner_of(**changes), np.arange(1)
    split_networks(learner)
    weights = fill(learner)
    for newcomer, replayed in zip(learner.newcomers, learner.batch, strict=True):
        newcomer[...] = replayed[:, 3:4]
    q = learner.q(run, learner.batch.observation[:, 3], learner.noise).copy()
    new, scored = learner.score_newcomers(run), learner.score_batch(run, learner.noise)
    scored = [column.copy() for column in scored]
    for columns in zip(new, scored, update(learner, weights), strict=True):
        np.testing.assert_allclose(columns[0][:, 0], columns[2][:, 3], atol=1e-5)
        np.testing.assert_allclose(columns[1], columns[2], atol=1e-5)
    np.testing.assert_allclose(q, new.q[:, 0], atol=1e-5)


def test_noise_starts_at_sigma_over_the_root_of_the_inputs():
    weights = learner_of(hidden_units=[100], noisy_sigma=0.5).weights_of(0)
    np.testing.assert_allclose(weights["output.weight_sigma"], 0.05)


def test_without_noise_only_the_means_count():
    noisy, plain = learner_of(noisy_sigma=0.5), learner_of()
    plain.load_weights(0, noisy.weights_of(0))
    features, silence = torch.rand(1, 5, 4), torch.zeros(1, noisy.network.noise_size)
    heads = [each.network.head(each.state.online, features, silence) for each in (noisy, plain)]
    torch.testing.assert_close(*heads)


def test_every_pass_of_every_update_has_fresh_factorized_noise():
    learner, drawn = learner_of([0, 1], **RAINBOW), []
    for _ in range(2):
        update(learner, fill(learner))
        drawn.append(learner._replayed.noise.array.copy())
    passes = np.reshape(drawn, (12, -1))
    assert len(np.unique(passes[:, :4], axis=0)) == 12
    assert kstest((passes * abs(passes)).ravel(), "norm").pvalue > SIGNIFICANCE


def test_acting_is_noisy_too():
    learner, noise = learner_of(**RAINBOW), Noise([0], "test")
    first, second = (learner.q(np.arange(1), np.ones((1, 4)), noise).copy() for _ in range(2))
    assert (first != second).all()
