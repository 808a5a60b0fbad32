"""Each mishap gives one line that names the file and the cure, and loses nothing."""

import gzip
import json
import signal
from pathlib import Path

import numpy as np
import pytest
from job_support import at, in_a_new_process, interrupt, outcome, signal_self, trained
from trainer_support import experiment_on

from replay_study.errors import Diverged, UserError
from replay_study.results import load
from replay_study.training import checkpoints, job
from replay_study.training.agent import Agent

EXPERIMENT = experiment_on(sampling="twice")


def refusal(folder, experiment=EXPERIMENT, seeds=(0,)):
    with pytest.raises(UserError) as caught:
        job.train(experiment, seeds, folder)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("victim", ["checkpoint", "weights", "run"])
def test_a_full_disk(victim, folder, other_folder):
    checkpoint = interrupt(EXPERIMENT, folder, 100)
    saved, run_file = checkpoint.read_bytes(), folder.run_path(EXPERIMENT, 0)
    path = {"checkpoint": checkpoint, "weights": folder.weights_path(EXPERIMENT, 0)}.get(
        victim, run_file
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name(path.name + ".partial").symlink_to("/dev/full")
    with at(200 if victim == "checkpoint" else None, signal_self(signal.SIGTERM)):
        message = refusal(folder)
    assert str(path) in message and "free some space" in message
    assert checkpoint.read_bytes() == saved and not run_file.exists()
    assert outcome(EXPERIMENT, folder) == outcome(EXPERIMENT, other_folder)


def flipped(content, place, bits=0xFF):
    return content[:place] + bytes([content[place] ^ bits]) + content[place + 1 :]


DAMAGE = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "text": lambda content: b"<<<<<<< HEAD\n",
    "one byte": lambda content: flipped(content, 400),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_checkpoint(damage, folder):
    path = interrupt(EXPERIMENT, folder, 100)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    message = refusal(folder)
    assert f"{path} is damaged" in message and "delete it" in message
    path.unlink()
    assert trained(EXPERIMENT, folder)[0].steps == 300


class Holder:
    STATE = ("values",)

    def __init__(self, values):
        self.values = values


@pytest.mark.filterwarnings("ignore")
def test_no_flipped_bit_of_a_checkpoint_is_loaded_or_gives_a_traceback(tmp_path):
    """The array is longer than one read of the file, as nearly all of a real one's are."""
    path, values = tmp_path / "saved.npz", np.arange(3_000.0)
    checkpoints.save(path, Holder(values), {})
    content, escaped = path.read_bytes(), set()
    for place in [*range(600), *range(len(content) - 150, len(content))]:
        for bits in (1, 2, 64):
            path.write_bytes(flipped(content, place, bits))
            loaded = Holder(np.zeros(3_000))
            try:
                checkpoints.load(path, loaded, {})
                if not np.array_equal(loaded.values, values):
                    escaped.add("wrong values")
            except UserError:
                pass
            except Exception as error:
                escaped.add(type(error).__name__)
    assert not escaped


def test_a_checkpoint_with_a_pickle_in_it_is_refused(folder):
    path = interrupt(EXPERIMENT, folder, 100)
    with np.load(path) as saved:
        arrays = dict(saved)
    np.savez(path, **arrays | {"a0": arrays["a0"].astype(object)})
    assert "is damaged" in refusal(folder)


def test_a_checkpoint_made_at_another_precision(folder):
    path = interrupt(EXPERIMENT, folder, 100)
    message = refusal(folder, experiment_on(sampling="twice", precision="bf16"))
    assert f"{path} was trained with precision=fp32" in message


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_run_file_is_neither_trusted_nor_overwritten(damage, folder):
    trained(EXPERIMENT, folder)
    path = folder.run_path(EXPERIMENT, 0)
    path.write_bytes(damaged := DAMAGE[damage](path.read_bytes()))
    message = refusal(folder)
    assert f"{path} is damaged" in message and "delete it" in message
    with pytest.raises(UserError, match="is damaged"):
        load(folder.root)
    assert path.read_bytes() == damaged


def test_files_from_a_newer_version_ask_for_an_upgrade(folder, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(checkpoints, "FORMAT_VERSION", 99)
        interrupt(EXPERIMENT, folder, 100)
    assert "upgrade to resume" in refusal(folder)
    path = folder.run_path(EXPERIMENT, 0)
    path.parent.mkdir(parents=True)
    path.write_bytes(gzip.compress(json.dumps({"format_version": 99}).encode()))
    assert "upgrade to read" in refusal(folder)


def test_a_second_process_on_the_same_run(folder, other_folder):
    messages = []
    with at(100, lambda _: messages.append(in_a_new_process(refusal, folder, EXPERIMENT, (1, 2)))):
        first = outcome(EXPERIMENT, folder, (0, 1))
    assert str(folder.work(EXPERIMENT) / "lock-1") in messages[0] and "wait for it" in messages[0]
    assert first == outcome(EXPERIMENT, other_folder, (0, 1))


def poison(agent):
    weights = agent.learner.weights_of(1)
    agent.learner.load_weights(1, {name: weight * np.nan for name, weight in weights.items()})


@pytest.mark.parametrize(("moment", "noticed"), [(100, 101), (300, 300)])
def test_a_nan_run_fails_loudly_and_the_others_are_saved(moment, noticed, folder, other_folder):
    with at(moment, poison), pytest.raises(Diverged, match="NaN or infinite for seed 1,"):
        job.train(EXPERIMENT, (0, 1, 2), folder)
    assert load(folder.root).runs.seed.tolist() == [0, 2]
    assert [(each.seed, each.step) for each in folder.failures(EXPERIMENT)] == [(1, noticed)]
    assert outcome(EXPERIMENT, folder, (0, 1, 2)) == outcome(EXPERIMENT, other_folder, (0, 1, 2))
    assert not folder.failure_path(EXPERIMENT, 1).exists()


def test_a_learning_rate_that_overflows_fails_every_run(folder):
    experiment = experiment_on(learning_rate=1e30, sampling="per", evaluations=3)
    with pytest.raises(Diverged, match="seed 0-2"):
        job.train(experiment, (0, 1, 2), folder)
    assert len(folder.failures(experiment)) == 3 and not folder.runs(experiment)


def test_finished_runs_are_not_trained_or_written_again(folder, monkeypatch):
    trained(EXPERIMENT, folder)
    written = folder.run_path(EXPERIMENT, 0).stat().st_mtime_ns
    trained(EXPERIMENT, folder, (0, 1))
    monkeypatch.delattr(Agent, "tick")
    trained(EXPERIMENT, folder, (0, 1))
    assert folder.run_path(EXPERIMENT, 0).stat().st_mtime_ns == written


def test_a_run_deleted_while_its_neighbour_is_paused_is_trained_again(folder, other_folder):
    trained(EXPERIMENT, folder)
    interrupt(EXPERIMENT, folder, 100, (0, 1))
    folder.run_path(EXPERIMENT, 0).unlink()
    assert outcome(EXPERIMENT, folder, (0, 1)) == outcome(EXPERIMENT, other_folder, (0, 1))
