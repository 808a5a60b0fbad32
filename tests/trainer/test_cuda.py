"""The GPU path against the CPU's. It stands alone, so that it runs on a bare GPU machine."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import torch

from replay_study.environments import make_environment
from replay_study.learner import Learner, prepare_process
from replay_study.settings.model import make_settings
from replay_study.training import checkpoints
from replay_study.training.agent import Agent

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

GPU = "cuda"
SEEDS, RUNS = [3, 4], np.arange(2)
BASE = {
    "steps": 1_000,
    "warmup_steps": 20,
    "capacity": 60,
    "batch_size": 8,
    "target_copy_steps": 25,
    "hidden_units": [64],
    "optimizer_epsilon": 1e-2,  # large, so that a step follows its gradient and not its sign
    "sampling": "per",
    "precision": "fp32",
    "compile": False,
    "cache_target": False,
}
PIXELS = {"skip_frames": 4, "steps_per_update": 2, "clip_rewards": True}
AGENTS = {
    "mlp": {},
    "ddqn": PIXELS | {"network": "small"},
    "rainbow": PIXELS
    | {"network": "nature", "dueling": True, "noisy_sigma": 0.5, "atoms": 51, "n_step": 5}
    | {"gradient_clip": "global_norm", "eviction": "surprise_on_policy"},
}


def settings_of(name, **changes):
    settings = make_settings(BASE | AGENTS[name] | {"device": GPU} | changes)
    prepare_process(settings)
    return settings


def learner_of(name, **changes):
    blank = np.zeros((2, 4), np.float32) if name == "mlp" else np.zeros((2, 84, 84, 4), np.uint8)
    return Learner(settings_of(name, **changes), blank, 6, SEEDS)


def exercise(learner, round_, runs=RUNS):
    """Every pass once, on inputs that depend on `round_`."""
    rng = np.random.default_rng(round_)
    for batch in (learner.batch, learner.newcomers):
        for stack in batch[:2]:
            stack[...] = rng.uniform(0, 255 if stack.dtype == np.uint8 else 1, stack.shape)
        batch.action[...] = rng.integers(6, size=batch.action.shape)
        batch.reward[...] = rng.integers(-1, 2, batch.reward.shape)
        batch.discount[...] = rng.choice([0, 0.9], batch.discount.shape)
    found = [learner.q(RUNS, learner.batch.observation[:, 0], learner.noise).copy()]
    found.append(learner.score_newcomers(RUNS).kl.copy())
    weights = rng.uniform(0.2, 1, (2, 8)).astype(np.float32)
    rate = np.full(2, 1e-3 / (1 + round_), np.float32)
    found.append(learner.update(runs, np.zeros((2, 8), np.int64), weights, rate).error.copy())
    learner.copy_target()
    return found


def weights_of(learner):
    return np.array(
        [np.concatenate([w.ravel() for w in learner.weights_of(r).values()]) for r in RUNS]
    )


@pytest.mark.parametrize(
    ("name", "compiled", "precision", "tolerance"),
    [
        *((name, False, "fp32", 1e-3) for name in AGENTS),
        ("rainbow", True, "fp32", 1e-3),
        ("rainbow", True, "bf16", 0.15),
    ],
)
def test_the_gpu_learns_what_the_cpu_learns(name, compiled, precision, tolerance):
    cpu, gpu = (
        learner_of(name, device="cpu"),
        learner_of(name, compile=compiled, precision=precision),
    )
    start = weights_of(cpu)
    for round_, runs in enumerate([RUNS, RUNS, RUNS[1:], RUNS]):  # all but the first are replays
        pairs = zip(exercise(gpu, round_, runs), exercise(cpu, round_, runs), strict=True)
        for found, expected in pairs:
            assert np.linalg.norm(found - expected) <= tolerance * np.linalg.norm(expected)
    gap = np.linalg.norm(weights_of(gpu) - weights_of(cpu))
    assert gap < 2 * tolerance * np.linalg.norm(weights_of(cpu) - start)


@pytest.mark.parametrize("name", AGENTS)
def test_a_replayed_graph_repeats_the_first_call(name, tmp_path):
    learner = learner_of(name, precision="auto")
    checkpoints.save(tmp_path / "start.npz", learner, {})
    first = exercise(learner, 0), weights_of(learner)
    exercise(learner, 1)
    checkpoints.load(tmp_path / "start.npz", learner, {})
    np.testing.assert_equal((exercise(learner, 0), weights_of(learner)), first)


@pytest.mark.parametrize(
    ("name", "compiled"), [*((name, False) for name in AGENTS), ("rainbow", True)]
)
def test_a_resumed_population_is_the_unbroken_one(name, compiled, tmp_path):
    env = "cartpole" if name == "mlp" else "breakout"
    if name != "mlp":
        pytest.importorskip("ale_py")
    settings, path = settings_of(name, precision="auto", compile=compiled), tmp_path / "saved.npz"
    ends = []
    for resumed in (False, True):
        with closing(make_environment(env, settings, 2, False)) as environment:
            agent = Agent(settings, environment, SEEDS, Path())
            if resumed:
                checkpoints.load(path, agent, {})
            while agent.ticks < 160:
                agent.tick()
                if agent.ticks == 77:
                    checkpoints.save(path, agent, {})
            assert agent.tally.updates.min() >= 70 and not agent.diverged.any()
            ends.append((agent.learner.tensors, agent.buffer.rows.view(np.int32)))
    np.testing.assert_equal(*ends)
