"""Measures and curves on runs whose answers are worked by hand."""

import pytest
from synthetic import write_study

from replay_study.analysis import curves, inventory, unno
from replay_study.analysis.data import StudyRuns
from replay_study.analysis.measures import raw, samples
from replay_study.results import Evaluation, Failure, ResultsFolder, Run
from replay_study.settings import load_study


def rewrite(folder, study, arm, env, seed=0, **fields):
    path = ResultsFolder(folder).run_path(study.experiment(arm, env, "desk"), seed)
    Run.read(path).model_copy(update=fields).write(path)


def evaluations(*scores, kind="periodic"):
    return [
        Evaluation(kind=kind, step=step, frames=step, scores=[score], mean_q=0)
        for step, score in enumerate(scores, 1)
    ]


def test_measures_of_the_evaluation_curve(tmp_path):
    study = load_study("atari_frame_skip")
    write_study(tmp_path, study, games=1, arms=["per"])
    rewrite(tmp_path, study, "per", "seaquest", 0, evaluations=evaluations(90, 10, 60, 40))
    rewrite(tmp_path, study, "per", "seaquest", 1, evaluations=evaluations(0, 20, 50, 70))
    data = StudyRuns(study, "desk", tmp_path)

    def measure(name):
        return list(raw(data, "per", "seaquest", name))

    # The mean curve is 45, 15, 55, 55: its first peak counts, not each seed's own.
    assert measure("best_score") == [60, 50]
    assert measure("evaluation_area") == [50, 35]
    assert measure("late_gain") == [0, 50]
    assert measure("swing") == pytest.approx([100, 100 * (70 / 3) / 35])
    # A gain is scaled by human minus random play, but not shifted.
    gains = samples(data, "per", "late_gain")["seaquest"]
    assert gains == pytest.approx([0, 100 * 50 / (42_054.7 - 68.4)])


def test_a_converged_run_keeps_its_last_value_and_a_failure_counts_as_the_budget(tmp_path):
    study = load_study("cartpole_cases")
    write_study(tmp_path, study, seeds=2, arms=["case_a"])
    early = {"step": [25_000, 30_000], "mean_return": [150, 199]}
    never = {"step": [25_000, 50_000, 75_000, 100_000], "mean_return": [50, 120, 80, 101]}
    rewrite(tmp_path, study, "case_a", "cartpole", 0, curve=early, converged_step=30_000)
    rewrite(
        tmp_path, study, "case_a", "cartpole", 1, curve=never, converged_step=None, steps=100_000
    )
    data = StudyRuns(study, "desk", tmp_path)
    x, ys = curves.align(data.runs("case_a", "cartpole"), curves.training())
    assert list(x) == never["step"]
    assert ys.tolist() == [[150, 199, 199, 199], never["mean_return"]]
    assert list(raw(data, "case_a", "cartpole", "capped_steps")) == [30_000, 100_000]
    assert list(raw(data, "case_a", "cartpole", "largest_fall")) == [0, 40]


def test_zhaos_games_are_normalized_by_his_own_human_scores(tmp_path):
    study = load_study("atari_twice")
    write_study(tmp_path, study, seeds=1, games=2, arms=["per"])
    rewrite(tmp_path, study, "per", "asteroids", evaluations=evaluations(13_156.7, kind="peak"))
    scores = samples(StudyRuns(study, "desk", tmp_path), "per", "peak_score")
    assert scores["asteroids"] == pytest.approx([100])


def test_fig1_divides_by_the_size_of_a_negative_best(tmp_path):
    study = load_study("atari_pruning")
    write_study(tmp_path, study, games=1)
    for arm, best in (("unrestricted", -10), ("fifo", -20), ("surprise_on_policy", -15)):
        rewrite(tmp_path, study, arm, "alien", evaluations=evaluations(-21, best))
    assert unno.relative_gains(StudyRuns(study, "desk", tmp_path)) == {"alien": 50}


def test_a_game_scored_in_other_units_is_rescaled(tmp_path):
    study = load_study("atari_pruning_rules")
    write_study(tmp_path, study, games=3, arms=["fifo"])
    rewrite(tmp_path, study, "fifo", "defender", evaluations=evaluations(1_868_890, kind="last"))
    data = StudyRuns(study, "desk", tmp_path)
    data.random_play["defender"] = raw(data, "fifo", "defender", "last_score") * 0 + 270_000
    assert samples(data, "fifo", "last_score")["defender"] == pytest.approx([100])


def test_missing_failed_wrapped_and_mixed_runs_are_all_named(tmp_path):
    study, folder = load_study("atari_twice"), ResultsFolder(tmp_path)
    write_study(tmp_path, study, games=10)
    per, twice = (study.experiment(arm, "alien", "desk") for arm in ("per", "twice"))
    folder.run_path(per, 1).unlink()
    folder.run_path(twice, 0).unlink()
    failure = Failure(study="other", arm="other", env="alien", seed=0, step=5, reason="NaN")
    failure.write(folder.failure_path(twice, 0))
    wrapped = Evaluation(kind="last", step=1, frames=1, scores=[7], wrapped_scores=[-9e5], mean_q=0)
    on_gpu = folder.runs(per)[0].provenance.model_copy(update={"device": "H100"})
    rewrite(tmp_path, study, "ddqn", "pong", evaluations=[wrapped], provenance=on_gpu)

    data = StudyRuns(study, "desk", tmp_path)
    assert inventory.missing(data) == [
        "seed 1 of per on Alien",
        "all seeds of every arm on Riverraid and Robotank",
    ]
    write_study(tmp_path / "one", study, games=1)
    one_game = StudyRuns(study, "desk", tmp_path / "one")
    assert inventory.missing(one_game) == ["all seeds of every arm on every game but Alien"]
    text = " ".join(inventory.notes(data))
    assert "58 of 72 runs" in text
    assert "no statistic: twice on Alien, seed 0." in text
    assert "wrapped in 1 evaluation game, left out of every mean: ddqn on Pong" in text
    assert "runs on Pong mix devices or precisions (H100 fp32 and cpu fp32)" in text
    assert len(raw(data, "twice", "alien", "last_score")) == 1
    assert raw(data, "ddqn", "pong", "last_score")[0] == 7


@pytest.mark.parametrize(("games", "warned"), [(0, False), (7, True), (8, False)])
def test_a_study_that_lacks_games_warns_that_they_are_no_random_sample(tmp_path, games, warned):
    study = load_study("atari_frame_skip")
    write_study(tmp_path, study, games=games, arms=["per"])
    text = " ".join(inventory.notes(StudyRuns(study, "desk", tmp_path)))
    assert ("not a random sample" in text) == warned
