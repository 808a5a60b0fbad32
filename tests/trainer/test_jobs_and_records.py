"""What a job measures and saves, and that measuring changes nothing."""

import base64
import io
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from job_support import at, final_weights, in_a_new_process, outcome, trained
from PIL import Image
from trainer_support import RAINBOW, advance, agent_on, experiment_on

from replay_study.environments import make_environment
from replay_study.errors import UserError
from replay_study.results import load
from replay_study.training import diagnostics, job
from replay_study.training.evaluation import play
from replay_study.training.trained import load_learner
from replay_study.training.watch import record_gif

MEASUREMENTS = {
    "evaluations": 4,
    "evaluation_games": 1,
    "peak_checks": 5,
    "top_errors_at": [0.3],
    "screenshot_at": [0.4],
    "snapshot_at": [0.6],
}


@pytest.mark.parametrize(
    ("env", "changes"),
    [
        ("cartpole", RAINBOW | {"skip": "odd_rules:Restless"}),
        ("breakout", RAINBOW | {"sticky_probability": 0.25, "cache_target": True, "steps": 120}),
    ],
    ids=["cartpole", "atari"],
)
def test_more_measurements_change_nothing(env, changes, folder):
    (plain, plain_weights), (measured, weights) = (
        outcome(experiment_on(env, **changes, **more), folder)[0] for more in ({}, MEASUREMENTS)
    )
    assert [each["kind"] for each in measured["evaluations"]] == [*["periodic"] * 4, "last", "peak"]
    assert weights == plain_weights and measured["curve"] == plain["curve"]
    assert measured["evaluations"][4] == plain["evaluations"][0]
    png = base64.b64decode(measured["screenshots"][0]["png_base64"])
    assert len(Image.open(io.BytesIO(png)).getcolors()) > 2


def test_a_run_file_counts_steps_frames_and_updates_apart(folder):
    options = {"skip": "df", "epsilon": 1, "capacity": 50, "max_game_frames": 9_999}
    experiment = experiment_on("pong", steps=120, evaluations=2, **options)
    (run,) = trained(experiment, folder)
    assert set(run.skip_counts) == {4, 20} and sum(run.skip_counts.values()) == run.steps == 120
    assert run.frames == sum(skip * count for skip, count in run.skip_counts.items())
    assert run.curve["step"] == [20, 40, 60, 80, 100, 120]
    assert run.curve["updates"] == [0, 3, 5, 8, 10, 13] and run.curve["mean_error"][0] is None
    last = {name: column[-1] for name, column in run.curve.items()}
    assert (last["transitions_held"], last["frames_held"], last["refused_share"]) == (50, 54, 0)
    assert last["mean_age_steps"] == 25.5 and last["bytes_held"] == 54 * 84 * 84 + 50 * 64
    assert last["w_mean"] == pytest.approx(1 / 12, rel=0.2) and run.compressed_bytes < 54 * 84 * 84
    tables = load(folder.root)
    assert (len(tables.runs), len(tables.curves)) == (1, 6)
    assert tables.evaluations.step.tolist() == [60] * 5 + [120] * 6


def test_a_budget_in_frames_ends_each_run_at_its_own_step(folder):
    experiment = experiment_on(steps=None, frames=900, skip="ldf", epsilon=0.5, evaluations=2)
    runs = trained(experiment, folder, (0, 1, 2))
    assert len({run.steps for run in runs}) == 3
    for run in runs:
        overshoot = np.array(run.curve["frames"]) - 150 * np.arange(1, 7)
        assert ((overshoot >= 0) & (overshoot < 10)).all()  # the longest skip is 10
        assert (run.frames, run.updates) == (run.curve["frames"][-1], run.steps - 20)


def test_a_converged_run_stops_there_and_the_others_go_on(folder):
    options = {"solved_return": 30, "epsilon": 1}
    stopping = trained(experiment_on(**options, stop_when_solved=True), folder, range(6))
    going_on = trained(experiment_on(**options), folder, range(6))
    assert {run.converged_step is None for run in stopping} == {True, False}
    for run, whole in zip(stopping, going_on, strict=True):
        assert run.converged_step == whole.converged_step and whole.steps == 300
        assert run.steps == run.curve["step"][-1] == (run.converged_step or 300)
        assert (run.curve["mean_return"][-1] >= 30) == bool(run.converged_step)


def test_the_peak_network_is_the_one_at_the_curves_highest_point(folder, other_folder):
    experiment = experiment_on(peak_checks=6, epsilon=0.8, learning_rate=0.01)
    runs = trained(experiment, folder, (0, 1, 2))
    run = next(run for run in runs[1:] if run.evaluations[1].step < 300)
    last, peak = run.evaluations
    assert peak.step == max(zip(run.curve["mean_return"], run.curve["step"], strict=True))[1]

    found = []

    def test_now(agent):
        world = make_environment("cartpole", experiment.settings, 3, True)
        found.append(play(experiment, world, agent.learner, (0, 1, 2), agent.runs, "final", 2))

    with at(peak.step, test_now):
        job.train(experiment, (0, 1, 2), other_folder)
    games = found[0][run.seed]
    assert (peak.scores, peak.mean_q) == (games.scores, games.mean_q) and peak.mean_q != last.mean_q


def test_top_errors_are_counted_by_whole_episodes_returns():
    agent = advance(agent_on(epsilon=1), 250)
    stored, errors = agent.buffer.stored, []
    for _ in agent.sweep(agent.runs):
        errors += agent.learner.score_batch(agent.runs, agent.learner.noise).error[0].tolist()
    episodes = stored.episode[0].tolist()
    whole = [slot for slot in range(100) if min(episodes) < episodes[slot] < max(episodes)]
    top = sorted(whole, key=lambda slot: -errors[slot])[: round(0.3 * len(whole))]
    found = diagnostics.top_errors(agent, agent.runs)[0]
    returns = np.repeat(found["episode_returns"], found["transitions"]).tolist()
    assert returns == sorted(episodes.count(episodes[slot]) for slot in top) != []


def test_more_seeds_than_one_population_holds(folder, monkeypatch):
    monkeypatch.setattr(job, "WIDEST_POPULATION", 2)
    runs = trained(experiment_on(steps=40), folder, (3, 5, 8))
    assert [(run.seed, run.provenance.population_width) for run in runs] == [(3, 2), (5, 2), (8, 1)]


def threads_in_a_job(folder):
    torch.set_num_threads(3)
    counts = []
    with at(10, lambda _: counts.extend([torch.get_num_threads(), cv2.getNumThreads()])):
        job.train(experiment_on("pong", steps=30), [0], folder)
    # Numba starts its pool only for a parallel kernel.
    return counts, sys.modules["numba.np.ufunc.parallel"]._is_initialized


def test_a_job_uses_one_thread(folder):
    assert in_a_new_process(threads_in_a_job, folder) == ([1, 1], False)


@pytest.mark.parametrize(("env", "size"), [("cartpole", (360, 160)), ("breakout", (160, 210))])
def test_watch_draws_the_trained_network(env, size, folder, tmp_path):
    experiment, gif = (
        experiment_on(env, steps=40, evaluation_epsilon=0.5),
        tmp_path / "an agent.gif",
    )
    with pytest.raises(UserError, match=r"weights-0\.npz is missing"):
        record_gif(experiment, 0, folder, gif)
    job.train(experiment, [0], folder)
    assert record_gif(experiment, 0, folder, gif) >= 0
    with Image.open(gif) as picture:
        assert picture.size == size and picture.n_frames > 3
    world = make_environment(env, experiment.settings, 1, True)
    loaded = load_learner(experiment, [0], folder, world).weights_of(0)
    assert {name: w.tobytes() for name, w in loaded.items()} == final_weights(experiment, folder)


def test_tensorboard_gets_the_curve(folder):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    experiment = experiment_on()
    job.train(experiment, [0, 1], folder, tensorboard=True)
    (log,) = (folder.root / "work" / "tensorboard").glob("*/seed-1")
    points = events.EventAccumulator(str(log)).Reload().Scalars("mean_error")
    curve = folder.runs(experiment)[1].curve
    assert [point.step for point in points] == curve["step"]
    assert [point.value for point in points] == pytest.approx(curve["mean_error"])


def test_tensorboard_without_its_package_says_what_to_install(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch.utils.tensorboard", None)
    with pytest.raises(UserError, match="pip install tensorboard"):
        job.train(experiment_on(), [0], folder, tensorboard=True)


def test_peak_memory_is_the_jobs_own_even_under_a_larger_parent():
    child = (
        "from replay_study.training.provenance import peak_mb\nb'x' * 100 * 2**20\nprint(peak_mb())"
    )
    b"x" * 400 * 2**20  # raises this process's peak above the child's
    assert 100 < float(subprocess.check_output([sys.executable, "-c", child])) < 300
