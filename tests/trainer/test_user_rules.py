"""A user's rule that goes wrong is told so in one line, and cannot spoil a run."""

import pytest
from job_support import interrupt, outcome
from trainer_support import advance, agent_on, experiment_on

from replay_study.errors import UserError
from replay_study.training import job

DRAWS = ["short", "no weights", "nothing", "fractions", "empty slot", "negative slot", "nan weight"]


@pytest.mark.parametrize(
    ("decision", "method", "answer"),
    [
        *(("sampling", "Answering.draw", answer) for answer in DRAWS),
        *(
            ("eviction", "Answering.victim", answer)
            for answer in ("beyond", "negative", "fraction")
        ),
        *(
            ("skip", "AnsweringSkip.decode", answer)
            for answer in ("no frames", "no such action", "half", "no skip")
        ),
    ],
)
def test_a_wrong_answer_names_the_method(decision, method, answer):
    rule = {decision: "odd_rules:" + method.partition(".")[0]}
    with pytest.raises(UserError, match=f"^odd_rules:{method} .*$"):
        advance(agent_on(**rule, rule_options={"answer": answer}, capacity=30), 40)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"sampling": "odd_rules:Unfinished"}, r"must define draw\(\)"),
        ({"sampling": "odd_rules:Restless"}, "not a subclass of .*SamplingRule"),
        ({"eviction": "odd_rules:Missing"}, "not a subclass of .*EvictionRule"),
        ({"skip": "no_such_module:Rule"}, "cannot find module 'no_such_module'"),
        ({"skip": "odd_rules:KeepsAFunction"}, "a checkpoint cannot hold a function"),
    ],
)
def test_an_unusable_rule_is_refused_before_training(changes, expected, folder, monkeypatch):
    monkeypatch.delattr("replay_study.training.agent.Agent.tick")
    with pytest.raises(UserError, match=expected):
        job.train(experiment_on(**changes), [0], folder)


def test_the_buffer_is_read_only():
    with pytest.raises(ValueError, match="read-only"):
        advance(agent_on(eviction="odd_rules:WritesToTheBuffer", capacity=30), 40)


def test_a_rule_that_keeps_a_column_of_the_buffer_resumes_exactly(folder, other_folder):
    experiment = experiment_on(eviction="odd_rules:KeepsAColumn")
    interrupt(experiment, folder, 137)
    assert outcome(experiment, folder) == outcome(experiment, other_folder)
