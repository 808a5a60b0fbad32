"""How a request becomes jobs, on the real study files."""

from collections import Counter

import pytest

from replay_study.errors import UserError
from replay_study.files import PROJECT
from replay_study.results import ResultsFolder
from replay_study.settings import SCALES, load_study
from replay_study.workflow import jobs
from replay_study.workflow.jobs import TrainingJob, all_jobs, training_jobs
from replay_study.workflow.request import Request


def request(**config):
    return Request.from_config(config)


@pytest.mark.parametrize("scale", SCALES)
def test_every_run_is_planned_exactly_once(scale):
    asked = request(scale=scale)
    experiments = [e for study in asked.studies for e in study.experiments(scale)]
    wanted = [(e.env, e.key, seed) for e in experiments for seed in e.seeds]
    planned = [
        (job.env, job.experiment.key, seed)
        for job in all_jobs(asked)
        if isinstance(job, TrainingJob)
        for seed in job.seeds
    ]
    assert len(wanted) > len(set(wanted)), "the studies share arms"
    assert Counter(planned) == Counter(set(wanted))


def test_vector_seeds_come_in_fixed_blocks_of_a_hundred(tmp_path):
    study = tmp_path / "many.yaml"
    study.write_text("environments: [Acrobot-v1]\nseeds: 250\narms: {a: {}}")
    blocks = [job.seeds for job in training_jobs(request(studies=str(study)))]
    assert blocks == [tuple(range(100)), tuple(range(100, 200)), tuple(range(200, 250))]


def test_a_gpu_takes_a_games_seeds_as_one_job_under_the_same_name():
    on_cpu = training_jobs(request(scale="paper", studies="atari_twice"))
    on_gpu = training_jobs(request(scale="paper", studies="atari_twice", device="cuda"))
    assert {len(job.seeds) for job in on_cpu} == {1}
    assert {job.seeds for job in on_gpu} == {(0, 1, 2, 3, 4)}
    assert {job.experiment.key for job in on_gpu} == {job.experiment.key for job in on_cpu}
    assert "--set=device=cuda" in on_gpu[0].arguments(ResultsFolder(PROJECT))


def test_narrowing_keeps_whole_populations():
    narrow = request(studies="atari_twice,cartpole_order", environments="pong,cartpole", seeds=1)
    found = {(job.env, job.seeds) for job in all_jobs(narrow) if isinstance(job, TrainingJob)}
    assert found == {("pong", (1,)), ("cartpole", tuple(range(100)))}
    assert {job.env for job in all_jobs(narrow)} == {"pong", "cartpole"}


def test_saved_baseline_runs_are_not_trained_again(tmp_path, monkeypatch):
    study = tmp_path / "mine.yaml"
    study.write_text(
        "extends: cartpole_cases\nbaselines: [uniform]\nseeds: 3\narms: {a: {n_step: 2}}"
    )
    monkeypatch.setattr(jobs, "SAVED_RESULTS", tmp_path)
    uniform = load_study("cartpole_cases").experiment("uniform", "cartpole", "desk")
    for seed in (0, 1):
        path = ResultsFolder(tmp_path).run_path(uniform, seed)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()

    own = {job.experiment.arm: job.seeds for job in training_jobs(request(studies=str(study)))}
    assert own == {"uniform": (2,), "a": (0, 1, 2)}
    # A reproduction of the study itself borrows nothing.
    assert all(0 in job.seeds for job in training_jobs(request(studies="cartpole_cases")))


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"scale": "dsek"}, "did you mean 'desk'"),
        ({"studies": "atari_twise"}, "did you mean 'atari_twice'"),
        ({"studies": ","}, "at least one"),
        ({"environments": "pnog"}, "did you mean 'pong'"),
        ({"seeds": "3-1"}, "as in 0-9"),
        ({"device": "gpu"}, "unknown device"),
        ({"job_hours": 0}, "above 0"),
        ({"out": None}, "give a plain value"),
        ({"out": PROJECT / "Snakefile" / "x"}, "a file is in the way"),
        ({"scale": "quick", "out": PROJECT}, "stay out of the saved results"),
        ({"scale": "quick", "out": PROJECT / "results"}, "stay out of the saved results"),
    ],
)
def test_bad_options_are_refused(config, expected):
    with pytest.raises(UserError, match=expected):
        Request.from_config(config)
