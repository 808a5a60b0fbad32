"""Bad input is refused in one line, and a run's name changes exactly when its numbers should."""

import subprocess
import sys
from types import SimpleNamespace
from typing import Annotated

import pytest
from trainer_support import HERE, experiment_on

from replay_study.errors import UserError
from replay_study.settings import Settings, load_study, naming
from replay_study.settings.model import AddedLater, Unhashed, make_settings
from replay_study.settings.naming import run_key
from replay_study.settings.studies import format_seeds, parse_seeds
from replay_study.training import job, preflight

STUDY = """\
title: Café
environments: [cartpole]
base:
  steps: 100000
  learning_rate: 0.0001
arms:
  mine: {}
"""
EXECUTION = {
    "device": "cuda",
    "precision": "bf16",
    "compile": False,
    "cache_target": True,
    "compress_frames": True,
    "emulator_workers": True,
    "checkpoint_seconds": 1,
}


def key(**values):
    return run_key(make_settings(values), HERE)


def experiment_in(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_study(str(path)).experiment("mine", "cartpole", "desk")


def test_a_saved_runs_name_does_not_drift(monkeypatch):
    """If this fails, saved runs are orphaned: mark a new setting with `AddedLater`."""
    monkeypatch.setattr(naming, "REVISIONS", {})
    assert key(sampling="twice", epsilon=[[0, 1], [0.1, 0.02]]) == "d3d5fb5b7051"


def test_every_setting_but_those_of_execution_changes_the_name():
    fields = Settings.model_fields
    assert {name for name in fields if Unhashed in fields[name].metadata} == set(EXECUTION)
    assert key(**EXECUTION) == key()
    names = [name for name in fields if name not in EXECUTION]
    with pytest.warns(UserWarning, match="serializer"):  # text is not of every setting's type
        keys = {run_key(Settings().model_copy(update={name: "7"}), HERE) for name in names}
    assert len(keys | {key()}) == len(names) + 1


def test_a_default_names_a_run_as_its_value_does():
    class NewDefault(Settings):
        alpha: float = 0.7

    assert run_key(NewDefault(), HERE) == key(alpha=0.7) != key() == key(alpha=0.6)
    assert key(gamma=1, epsilon=0.1) == key(gamma=1.0, epsilon=[[0, 0.1]])


def test_a_setting_added_later_keeps_old_names_at_its_neutral_value():
    class Later(Settings):
        weight_decay: Annotated[float, AddedLater(0)] = 0

    assert run_key(Later(), HERE) == key() != run_key(Later(weight_decay=0.1), HERE)


@pytest.mark.parametrize(
    ("part", "renamed"), [("sampling:twice", [True, False]), ("trainer", [True, True])]
)
def test_a_revision_renames_only_the_runs_that_it_touches(part, renamed, monkeypatch):
    before = {name: key(sampling=name) for name in ("twice", "per")}
    monkeypatch.setitem(naming.REVISIONS, part, 1_000)
    assert [key(sampling=name) != old for name, old in before.items()] == renamed


def test_the_revision_of_firing_renames_only_runs_that_fire_at_every_life(monkeypatch):
    options = [{"fire_on_reset": True, "life_loss_is_terminal": on} for on in (True, False)]
    before = [key(**option) for option in options]
    monkeypatch.setitem(naming.REVISIONS, "fires_every_life", 1_000)
    assert [key(**o) != old for o, old in zip(options, before, strict=True)] == [True, False]


@pytest.mark.parametrize(
    ("rule", "statement", "helper"),
    [
        ("mine.py", "import shared", "shared.py"),
        ("mine.py", "from shared import RATE", "shared.py"),
        ("mine.py", "def late():\n    from ideas.deep import RATE", "ideas/deep.py"),
        ("ideas/mine.py", "from . import shared", "ideas/shared.py"),
        ("ideas/mine.py", "from .shared import RATE", "ideas/shared.py"),
    ],
)
def test_editing_a_users_rule_or_its_helper_renames_its_runs(rule, statement, helper, tmp_path):
    settings = make_settings({"skip": rule.removesuffix(".py").replace("/", ".") + ":Rule"})
    (tmp_path / "ideas").mkdir()

    def name(rule_body="SIZE = 1", helper_body="RATE = 1"):
        (tmp_path / rule).write_text(f"{statement}\nimport numpy\n{rule_body}\n")
        (tmp_path / helper).write_text(helper_body)
        return run_key(settings, tmp_path)

    assert name() == name("SIZE = (1)  # a comment", '"""A docstring."""\n\nRATE=1')
    assert len({name(), name(rule_body="SIZE = 2"), name(helper_body="RATE = 2")}) == 3


@pytest.mark.parametrize(
    "content",
    [
        STUDY.replace("\n", "\r\n").encode("utf-8-sig"),
        STUDY.replace("\n", "\r\n").encode("utf-16"),
        STUDY.replace("0.0001", "1e-4").replace("100000", "100_000"),
        STUDY.replace("100000", "1e5"),
    ],
    ids=["notepad", "powershell", "short numbers", "whole float"],
)
def test_other_spellings_of_a_study_file_mean_the_same(content, tmp_path):
    plain = experiment_in(tmp_path / "plain.yaml", STUDY)
    other = experiment_in(tmp_path / "my study.yaml", content)
    assert (other.settings, other.key) == (plain.settings, plain.key)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (STUDY.encode("cp1252"), "save it as UTF-8"),
        (STUDY.replace("  steps", "\tsteps"), "line 4"),
        (STUDY.replace("learning_rate", "steps"), "duplicate key"),
        (STUDY.replace("arms:", "arm:"), "arms"),
        (STUDY.replace("learning_rate", "learningrate"), "did you mean 'learning_rate'"),
        (STUDY + "extends: study.yaml", "cannot extend itself"),
        (STUDY + "scales: {quik: {}}", "did you mean 'quick'"),
        ("", "holds keys such as"),
    ],
)
def test_a_bad_study_file_is_refused_in_one_line(content, expected, tmp_path):
    with pytest.raises(UserError, match=f"^.*{expected}.*$"):
        experiment_in(tmp_path / "study.yaml", content)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("cartpole_case", "case_a", "cartpole", "desk"), "did you mean 'cartpole_cases'"),
        (("atari_twice", "twise", "pong", "desk"), "did you mean 'twice'"),
        (("atari_twice", "twice", "pong", "dsk"), "did you mean 'desk'"),
        (("atari_twice", "twice", "brekout", "quick"), "did you mean 'breakout'"),
        (("atari_twice", "twice", "cartpole", "desk"), "takes Atari pixels"),
        (("cartpole_dqn", "dqn", "pong", "desk"), "takes vectors"),
        (("cartpole_dqn", "dqn", "Acrobat-v1", "desk"), "did you mean 'Acrobot-v1'"),
        (("cartpole_dqn", "dqn", "Pendulum-v1", "desk"), "needs discrete ones"),
        (("cartpole_dqn", "dqn", "FrozenLake-v1", "desk"), "only vectors"),
        (("cartpole_dqn", "dopamine", "Acrobot-v1", "desk"), "observation_scale has 4 values"),
    ],
)
def test_an_unknown_name_is_refused_with_the_nearest(arguments, expected, folder):
    with pytest.raises(UserError, match=f"^.*{expected}.*$"):
        job.train(load_study(arguments[0]).experiment(*arguments[1:]), [0], folder)
    assert not folder.root.exists()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"gamma": 1.5}, "gamma: .* less than or equal to 1"),
        ({"gamma": float("nan")}, "gamma: "),
        ({"steps": 0}, "steps: "),
        ({"steps": True}, "steps: should be a whole number"),
        ({"steps": 10.5}, "steps: "),
        ({"frames": 5_000}, "in steps or in frames"),
        ({"capacity": 999}, "smaller than warmup_steps"),
        ({"steps": 1_000}, "leaves none of the budget"),
        ({"epsilon": 2}, "between 0 and 1"),
        ({"epsilon": [[0.5, 1], [0.1, 0]]}, "rising from 0"),
        ({"learning_rate": -1}, "learning_rate"),
        ({"sampling": "twise"}, "did you mean 'twice'"),
        ({"hidden_units": []}, "hidden_units: "),
    ],
    ids=str,
)
def test_a_bad_value_is_refused_in_one_line(values, expected):
    with pytest.raises(UserError, match=f"^.*{expected}.*$"):
        make_settings(values)


def test_a_job_too_large_for_the_machine_is_refused(folder, monkeypatch):
    monkeypatch.setattr(
        preflight.psutil, "virtual_memory", lambda: SimpleNamespace(total=4 * 10**9)
    )
    experiment = experiment_on("pong", steps=10**6, capacity=10**6)
    with pytest.raises(UserError, match=r"^5 seed.* this machine has 4,000 MB; train fewer"):
        job.train(experiment, range(5), folder)
    assert not folder.root.exists()


def test_refusing_a_job_does_not_wait_for_torch_or_numba():
    code = "import sys, replay_study.training.job; print({'torch', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_seed_lists():
    assert parse_seeds("7, 0-3,2") == (0, 1, 2, 3, 7) and format_seeds([7, 0, 1, 2, 3]) == "0-3,7"
    for text in ("", "3-1", "-1", "a", "0-99999999"):
        with pytest.raises(UserError, match="as in 0-9"):
            parse_seeds(text)


def test_no_break_spaces_and_an_empty_title_mean_the_same(tmp_path):
    clean = "environments: [cartpole]\narms:\n  mine: {gamma: 0.9}\n"
    keys = []
    for name, text in (("clean", clean), ("pasted", "title:\n" + clean.replace(" ", "\xa0"))):
        (tmp_path / f"{name}.yaml").write_text(text, encoding="utf-8")
        keys.append(load_study(str(tmp_path / f"{name}.yaml")).experiments("desk")[0].key)
    assert keys[0] == keys[1]
