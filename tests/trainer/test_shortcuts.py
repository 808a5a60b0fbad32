"""Every shortcut of the learner against the plain computation."""

import copy
import sys

import numpy as np
import pytest
import torch
from learner_support import (
    distance,
    fill,
    images,
    in_torch_layout,
    learner_of,
    split_networks,
    update,
)
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from trainer_support import RAINBOW, advance, agent_on, flat_weights, tiny

from replay_study.learner import Learner, substitutes
from replay_study.learner.hardware import choose_precision
from replay_study.learner.network import Network
from replay_study.learner.program import Program
from replay_study.settings import Settings

STRIDES = {"small": (5, 5), "nature": (4, 2, 1)}
BLANK_STACKS = np.zeros((2, 84, 84, 4), np.uint8)
DDQN = {"network": "small", "hidden_units": [64]}
# Adam's usual epsilon would blow a gradient's last bit up into a whole step.
STEADY = {"optimizer_epsilon": 1e-2}
# Of outputs and of steps. bf16 keeps 8 bits; a step differs more, as some units cross zero.
BF16_TOLERANCES = (0.03, 0.15)


@pytest.mark.parametrize("seeds", [[0], [0, 1, 2]], ids=["alone", "population"])
@pytest.mark.parametrize("name", STRIDES)
def test_rearranged_convolutions_are_torchs(name, seeds):
    learner = learner_of(seeds, network=name, batch_size=3)
    split_networks(learner)
    fill(learner)
    weights = {
        n: w.clone().requires_grad_() for n, w in learner.state.online.items() if "conv" in n
    }
    network = learner.network
    ours = network.trunk(weights, network.inputs(weights, torch.tensor(learner.batch.observation)))
    found = dict(zip(weights, torch.autograd.grad((ours**2).sum(), weights.values()), strict=True))
    for run in range(len(seeds)):
        plain = {n: w.requires_grad_() for n, w in in_torch_layout(weights, run).items()}
        x = images(learner.batch.observation[run])
        for depth, stride in enumerate(STRIDES[name], start=1):
            kernel, bias = plain[f"conv{depth}.weight"], plain[f"conv{depth}.bias"]
            x = functional.conv2d(x, kernel, bias, stride).relu()
        (x**2).sum().backward()
        torch.testing.assert_close(ours[run], x.permute(0, 2, 3, 1).flatten(1))
        for part, gradient in in_torch_layout(found, run).items():
            assert distance(gradient, plain[part].grad) < 1e-4, part


def test_dopamines_network_scales_its_inputs_and_stacks_two_layers():
    scale = [2.4, 5, 0.26, 6.28]
    learner = learner_of(hidden_units=[32, 32], observation_scale=scale, outputs=2)
    split_networks(learner)
    w, observation = learner.weights_of(0), np.array([[1, -2, 0.1, 3]], np.float32)
    x = np.maximum(0, observation / scale @ w["hidden1.weight"] + w["hidden1.bias"])
    x = np.maximum(0, x @ w["hidden2.weight"].T + w["hidden2.bias"])
    expected = x @ w["output.weight"].T + w["output.bias"]
    np.testing.assert_allclose(learner.q(np.arange(1), observation, []), expected, rtol=1e-5)


def exercised(seeds, **changes):
    """The results of every pass over a few rounds, and each round's change in the weights.

    Rounds start from the same weights, so that rounding is compared and not how it compounds.
    """
    learner, runs = learner_of(seeds, **STEADY | changes), np.arange(len(seeds))
    initial, found, steps = copy.deepcopy([learner.weights_of(run) for run in runs]), [], []
    for round_ in range(4):
        for run in runs:
            learner.load_weights(run, initial[run])
        split_networks(learner)
        before, weights = [flat_weights(learner, run) for run in runs], fill(learner, round_)
        found.append(learner.q(runs, learner.batch.observation[:, 0], learner.noise).copy())
        if learner.caches_target:
            found.append(learner.score_newcomers(runs).kl.copy())
            learner.cache_batch(0)
        signals = update(learner, weights, 1e-3 / (1 + round_), runs[-1:] if round_ == 2 else runs)
        found += [column.copy() for column in signals[:3]]
        steps.append([flat_weights(learner, run) - before[run] for run in runs])
        for name, weight in learner.state.online.items():
            assert torch.equal(weight, learner.state.weights[name].to(weight.dtype))
    return learner, found, np.array(steps)


@pytest.mark.parametrize(
    ("seeds", "changes", "tolerances"),
    [
        ([0, 1], DDQN, (1e-4, 1e-4)),
        ([0], DDQN | RAINBOW | {"cache_target": True, "precision": "bf16"}, BF16_TOLERANCES),
        ([0], {"network": "nature", "hidden_units": [64], "batch_size": 16}, (1e-4, 1e-4)),
    ],
    ids=["ddqn population", "rainbow in bf16", "nature alone"],
)
def test_compiled_is_eager(seeds, changes, tolerances):
    learner, found, steps = exercised(seeds, **changes, compile=True)
    _, expected, plain_steps = exercised(seeds, **changes)
    assert learner.compiled
    assert max(map(distance, found, expected, strict=True)) < tolerances[0]
    assert distance(steps, plain_steps) < tolerances[1]


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="no oneDNN in this torch")
@pytest.mark.parametrize("turned", [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_onednns_product_is_torchs_in_every_layout(turned):
    torch.manual_seed(0)
    left, right = (
        torch.randn(shape[::-1]).T if turn else torch.randn(shape)
        for shape, turn in zip([(70, 300), (300, 110)], turned, strict=True)
    )
    found = substitutes.onednn_mm(left, right)
    assert found.is_contiguous()  # as the compiler is told
    torch.testing.assert_close(found, left @ right, rtol=1e-4, atol=1e-4)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's processor flags are read")
def test_bf16_is_chosen_where_torch_finds_hardware_for_it():
    expected = "bf16" if torch.cpu._is_avx512_bf16_supported() else "fp32"
    assert choose_precision(Settings(network="small")) == expected
    assert choose_precision(Settings(network="mlp")) == "fp32"


def test_the_uncompiled_cast_takes_over_many_pixels_and_nothing_else():
    pixels = torch.arange(substitutes.FEWEST_BYTES).to(torch.uint8)
    casts = {torch.ops.aten._to_copy.default: substitutes.uncompiled_cast}

    def cast(x):
        return x.to(torch.float32), x.to(torch.bfloat16), x[:9].float(), x.int().float()

    graph = make_fx(cast, casts, tracing_mode="fake")(pixels)
    assert [str(node.target) for node in graph.graph.nodes].count("replay_study.widen.default") == 1
    torch.testing.assert_close(graph(pixels), cast(pixels), rtol=0, atol=0)


@pytest.mark.parametrize("changes", [DDQN, DDQN | RAINBOW], ids=["ddqn", "rainbow"])
def test_bf16_is_close_to_fp32(changes):
    (_, found, steps), (_, expected, plain_steps) = (
        exercised([0], **changes, precision=precision) for precision in ("bf16", "fp32")
    )
    assert 0 < max(map(distance, found, expected, strict=True)) < BF16_TOLERANCES[0]
    assert distance(steps, plain_steps) < BF16_TOLERANCES[1]


CACHING = RAINBOW | STEADY | {"capacity": 30, "learning_rate": 0.02}
CACHING |= {"steps_per_update": 2, "target_copy_steps": 15}


def test_cached_target_features_are_never_stale_when_newcomers_are_refused():
    agent = agent_on("breakout", cache_target=True, eviction="surprise_on_policy", **CACHING)
    learner = advance(agent, 30).learner
    for _ in range(70):
        held = advance(agent, 1).buffer.size[0]
        fresh = torch.cat([learner.embed_batch().clone() for _ in agent.sweep(agent.runs)], dim=1)
        torch.testing.assert_close(learner._cache[:, :held], fresh[:, :held])
    assert agent.buffer.refused[0] > 0


# Not the lowest score: among equal screens, rounding decides which of those goes.
@pytest.mark.parametrize("eviction", ["fifo", "surprise_s"])
def test_caching_target_features_changes_nothing(eviction):
    options = CACHING | {"eviction": eviction}
    cached, plain = (agent_on("breakout", cache_target=on, **options) for on in (True, False))
    for _ in range(100):
        errors = [advance(agent, 1).learner.signals.error for agent in (cached, plain)]
        np.testing.assert_allclose(*errors, rtol=1e-5)
    assert cached.learner.caches_target and not plain.learner.caches_target
    np.testing.assert_allclose(flat_weights(cached.learner), flat_weights(plain.learner), 0, 1e-5)


def test_compression_changes_nothing():
    options = {"capacity": 30, "eviction": "random", "n_step": 3}
    pair = [advance(agent_on("pong", compress_frames=on, **options), 100) for on in (True, False)]
    assert (flat_weights(pair[0].learner) == flat_weights(pair[1].learner)).all()


def test_without_a_compiler_it_says_so_in_one_line_and_learns(monkeypatch, capsys):
    monkeypatch.setenv("CXX", "no-such-compiler")
    fallback, eager = (advance(agent_on(compile=on), 40).learner for on in (True, False))
    (line,) = capsys.readouterr().err.splitlines()
    assert "No C++ compiler" in line and not fallback.compiled
    assert (flat_weights(fallback) == flat_weights(eager)).all()


def run_on_meta(changes):
    """Every pass, on fake tensors, which refuse to mix devices as real ones do on a GPU."""
    settings = tiny(peak_checks=1, **changes).model_copy(update={"device": "meta"})
    blank = np.zeros((2, 4), np.float32) if settings.network == "mlp" else BLANK_STACKS
    learner = Learner(settings, blank, 6, [0, 1])
    programs = [value for value in vars(learner).values() if isinstance(value, Program)]
    for program in programs:
        assert {tensor.device.type for tensor in program._tensors} == {"meta"}
        with FakeTensorMode() as mode:
            program._flat(*map(mode.from_tensor, program._tensors))
    return len(programs)


@pytest.mark.parametrize(
    "changes",
    [
        {"observation_scale": [1, 2, 3, 4], "optimizer": "rmsprop", "gradient_clip": "element"},
        DDQN | {"cache_target": True},
        RAINBOW | {"network": "nature", "precision": "bf16"},
    ],
    ids=["mlp", "ddqn", "rainbow"],
)
def test_no_pass_makes_a_tensor_on_the_wrong_device(changes):
    assert run_on_meta(changes) >= 7


def test_the_meta_device_catches_a_misplaced_tensor(monkeypatch):
    monkeypatch.setattr(Network, "support", lambda *_: torch.linspace(-10, 10, 51))
    with pytest.raises(RuntimeError, match="device"):
        run_on_meta(RAINBOW)
