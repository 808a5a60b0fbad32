"""However a job is stopped, the same command ends with the numbers of an unbroken run."""

import itertools
import signal
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from job_support import PROCESSES, at, in_a_new_process, interrupt, outcome, signal_self
from trainer_support import RAINBOW, advance, agent_on, experiment_on, state_of

from replay_study.environments.atari import AtariGame
from replay_study.learner import prepare_process
from replay_study.replay import frames
from replay_study.training import checkpoints, job, supervisor

MEASURED = {"evaluations": 2, "evaluation_games": 1, "peak_checks": 3, "top_errors_at": [0.5]}
ATARI = {"max_game_frames": 380, "capacity": 60, "screenshot_at": [0.46]}
CASES = {
    "uniform": ("cartpole", {"epsilon": [[0, 1], [0.8, 0.1]], "random_warmup": True}),
    "per": ("cartpole", {"sampling": "per", "draws": "stratified", "optimizer": "rmsprop"}),
    # Episodes of two steps make the episode table grow.
    "twice": (
        "cartpole",
        {"sampling": "twice", "max_game_frames": 2, "capacity": 250, "evaluation_game_frames": 50},
    ),
    "reversed": ("cartpole", {"sampling": "twice_reversed", "n_step": 3}),
    "case c": ("cartpole", {"sampling": "worst_episodes", "pool_episodes": 10}),
    "lowest score": ("cartpole", RAINBOW | {"eviction": "surprise_on_policy"}),
    "weighted random": ("cartpole", {"eviction": "exploration_s"}),
    "early stop": ("cartpole", {"solved_return": 10, "stop_when_solved": True, "curve_games": 26}),
    "gymnasium": ("Acrobot-v1", {"max_game_frames": 90, "skip": "df", "long_skip_frames": 3}),
    "user rules": (
        "cartpole",
        {"sampling": "plain_twins:Per", "eviction": "plain_twins:SurpriseS"},
    ),
    "user episodes": ("cartpole", {"sampling": "plain_twins:Twice", "skip": "odd_rules:Restless"}),
    "sticky qbert": ("qbert", ATARI | {"sticky_probability": 0.25, "sampling": "twice"}),
    "iper by frames": (
        "breakout",
        ATARI
        | {"skip": "ldf", "sampling": "per", "skip_bonus": [[0, 1], [1, 0]], "fire_on_reset": True}
        | {"steps": None, "frames": 3_000, "evaluation_game_frames": 100, "compress_frames": True},
    ),
    "rainbow": (
        "seaquest",
        ATARI | RAINBOW | {"eviction": "surprise_only", "cache_target": True, "precision": "bf16"},
    ),
    "compiled rainbow": (
        "seaquest",
        ATARI | RAINBOW | {"eviction": "surprise_on_policy", "compile": True},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_after_sigterm(case, folder, other_folder, monkeypatch, capsys):
    monkeypatch.setattr(frames, "DICTIONARY_FRAMES", 100)  # between the first two stops
    env, changes = CASES[case]
    experiment, seeds = (
        experiment_on(env, **MEASURED | changes),
        (0, 1) if env == "cartpole" else (0,),
    )
    halfway = ("evaluation " + str(experiment.settings.budget // 2), 1)
    moments = [11, 137, halfway] if experiment.settings.steps else [11, halfway, 137]
    for moment in [*moments, ("final", 2)]:  # the last is the peak network's test
        checkpoint = interrupt(experiment, folder, moment, seeds)
    assert outcome(experiment, folder, seeds) == outcome(experiment, other_folder, seeds)
    assert "Resuming from step 137" in capsys.readouterr().err and not checkpoint.exists()


def test_after_ctrl_c(folder, other_folder):
    handler = signal.getsignal(signal.SIGINT)
    interrupt(experiment_on(), folder, 137, number=signal.SIGINT)
    assert signal.getsignal(signal.SIGINT) is handler
    assert outcome(experiment_on(), folder) == outcome(experiment_on(), other_folder)


def finish_from(path):
    agent = agent_on(**CASES["lowest score"][1])
    prepare_process(agent.settings)
    checkpoints.load(path, agent, {})
    return state_of(advance(agent, 163))


def test_every_part_of_the_state_is_equal_in_a_new_process(tmp_path):
    agent = advance(agent_on(**CASES["lowest score"][1]), 137)
    checkpoints.save(tmp_path / "saved.npz", agent, {})
    assert in_a_new_process(finish_from, tmp_path / "saved.npz") == state_of(advance(agent, 163))


def train_until_killed(experiment, seeds, folder, moment):
    """The supervisor's clock ticks once per reading, so its timer fires at fixed steps."""
    kill, savez, saves = signal_self(signal.SIGKILL), np.savez, itertools.count(1)

    def save(stream, **arrays):
        savez(stream, **arrays)
        checkpoint = "manifest" in arrays and next(saves) == 3
        last_weights = stream.name.endswith(f"weights-{seeds[-1]}.npz.partial")
        if {"saving": checkpoint, "finishing": last_weights}.get(moment):
            stream.truncate(stream.tell() // 2)
            kill()

    clock = SimpleNamespace(monotonic=itertools.count().__next__)
    with patch.object(supervisor, "time", clock), patch.object(np, "savez", save), at(moment, kill):
        job.train(experiment, seeds, folder)


@pytest.mark.parametrize(
    ("case", "moment"),
    [
        ("reversed", 137),
        ("reversed", "saving"),
        ("reversed", ("evaluation 150", 1)),
        ("reversed", "finishing"),  # between one seed's run file and the next's
        ("sticky qbert", "saving"),
    ],
    ids=str,
)
def test_after_kill_9(case, moment, folder, other_folder, capsys):
    env, changes = CASES[case]
    experiment, seeds = experiment_on(env, **MEASURED | changes, checkpoint_seconds=100), (0, 1)
    process = PROCESSES.Process(target=train_until_killed, args=(experiment, seeds, folder, moment))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert outcome(experiment, folder, seeds) == outcome(experiment, other_folder, seeds)
    assert "Resuming from step" in capsys.readouterr().err
    left = {path.name.split("-")[0] for path in folder.work(experiment).iterdir()}
    assert left <= {"weights", "lock"} and not list(folder.root.rglob("*.partial"))


def played_on(game, actions):
    """Every frame's RAM and screen."""
    seen = []
    for action in actions:
        if game.step(action, 1).game_over:
            game.reset()
        seen.append((game._ale.getRAM().tobytes(), game.screen().tobytes()))
    return seen


def restored(rom, settings, snapshots):
    found = []
    for saved, actions in snapshots:
        game = AtariGame(rom, settings)
        game.reset()
        game.load(saved)
        found.append([game.screen().tobytes(), *played_on(game, actions)])
    return found


@pytest.mark.parametrize("rom", ["qbert", "pong"])
def test_a_sticky_emulator_is_restored_exactly_in_a_new_process(rom):
    # Without no-ops the new emulator has not played a frame, which is when Qbert goes wrong.
    options = {"sticky_probability": 0.25, "max_game_frames": 200, "max_noops": 0}
    settings, rng = experiment_on(rom, **options).settings, np.random.default_rng(0)
    game, snapshots, expected = AtariGame(rom, settings), [], []
    game.seed(1)
    game.reset()
    for actions in rng.integers(6, size=(20, 24)).tolist():
        snapshots.append((game.save(), actions))
        expected.append([game.screen().tobytes(), *played_on(game, actions)])
    found = in_a_new_process(restored, rom, settings, snapshots)
    assert [ours == theirs for ours, theirs in zip(found, expected, strict=True)] == [True] * 20


def test_the_same_seed_gives_the_same_numbers_in_another_process(folder, other_folder):
    experiment = experiment_on("pong", **RAINBOW | MEASURED, steps=100, sticky_probability=0.25)
    here = outcome(experiment, folder, (1, 2))
    assert in_a_new_process(outcome, experiment, other_folder, (1, 2)) == here
    assert here[0][0]["curve"] != here[1][0]["curve"]


def test_a_checkpoint_holds_plain_arrays_and_json_only(folder):
    env, changes = CASES["user episodes"]
    with np.load(
        interrupt(experiment_on(env, **changes), folder, 137), allow_pickle=False
    ) as saved:
        assert {saved[name].dtype.kind for name in saved.files} <= set("biuf")
        assert saved["manifest"].tobytes().startswith(b'{"format_version": 1')
