"""Statistics against worked values and against SciPy."""

import numpy as np
import pytest
from scipy import stats

from replay_study.analysis import statistics
from replay_study.analysis.questions import replica_percent, rising_means
from replay_study.analysis.statistics import Estimate
from replay_study.analysis.wording import Printed, show


def one_game(*values):
    return {"game": np.array(values, float)}


def test_seeds_that_disagree_give_a_wide_interval():
    estimate = statistics.aggregate(one_game(0, 0, 0, 100, 100))
    assert (estimate.value, estimate.low) == (40, 0)
    assert estimate.high >= 80


def test_one_seed_on_few_games_gives_no_interval_and_no_test():
    arm, control = (
        {str(g): np.array([shift + g**2 * shift]) for g in range(4)} for shift in (9, 0)
    )
    effect = statistics.difference(arm, control)
    assert (effect.has_interval, effect.p) == (False, 1)
    assert statistics.over_seeds(np.array([1.0, 5.0])) == Estimate(3, 1, 5)


def test_arms_that_never_vary_give_no_interval():
    assert not statistics.difference(one_game(*[1e5] * 9), one_game(*[1e5] * 9)).has_interval


def test_pairing_removes_the_games_own_levels():
    levels = {str(g): np.array([10.0**g]) for g in range(6)}
    better = {g: level + 1 + int(g) / 10 for g, level in levels.items()}
    effect = statistics.difference(better, levels)
    assert 1 < effect.low < effect.value < effect.high < 1.5


def test_a_difference_of_means_agrees_with_welch():
    generator = np.random.default_rng(0)
    arm, control = generator.normal(1, 3, 12), generator.normal(0, 1, 30)
    effect = statistics.difference({"": arm}, {"": control})
    low, high = stats.ttest_ind(arm, control, equal_var=False).confidence_interval()
    assert effect.high - effect.low == pytest.approx(high - low, rel=0.05)


@pytest.mark.parametrize("count", [1, 5, 6, 8, 52])
def test_the_interquartile_mean_is_scipys_trimmed_mean(count):
    values = np.random.default_rng(count).lognormal(size=(count, 3))
    assert statistics.STATISTICS["iqm"](values, axis=0) == pytest.approx(
        stats.trim_mean(values, 0.25)
    )


def test_probability_of_improvement_counts_ties_as_half():
    # Of six pairs, three are won, two tied and one lost.
    estimate = statistics.probability_of_improvement(one_game(1, 2, 3), one_game(1, 2))
    assert estimate.value == pytest.approx(100 * 4 / 6)


def test_every_game_weighs_the_same_in_a_profile():
    arm = {"a": np.array([0.0, 0, 0, 10]), "b": np.array([10.0])}
    assert list(statistics.performance_profile(arm, np.array([-1.0, 5, 10]))) == [100, 62.5, 0]


def test_censored_runs_never_count_as_solved():
    steps, solved = np.array([10.0, 30, 100, 100]), np.array([True, True, False, False])
    share, _, _ = statistics.kaplan_meier(steps, solved, np.array([5.0, 10, 50, 100]))
    assert share == pytest.approx([0, 25, 50, 50])


def test_holm():
    assert statistics.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_the_sign_test_drops_ties():
    control = {str(g): np.zeros(1) for g in range(60)}
    arm = dict(zip(control, np.array([[1.0]] * 39 + [[-1]] * 13 + [[0]] * 8), strict=True))
    share = statistics.share_of_games_won(arm, control)
    assert (share.value, share.p) == (75, pytest.approx(0.00041, abs=1e-5))


def test_three_identical_arms_fall_in_a_given_order_one_time_in_six():
    steps = np.random.default_rng(0).uniform(0, 100, 100)
    assert replica_percent([steps] * 3, rising_means, 10, 100) == pytest.approx(100 / 6, abs=1.5)
    assert replica_percent([steps, steps + np.inf], rising_means, 10, 100) == 100


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (Estimate(-1234.5, -2000.2, -0.2), "-1,234 [-2,000, 0]"),
        (0.01234, "0.012"),
        (12.345, "12.3"),
        (Printed(185513.7), "185,513.7"),
        (float("inf"), "\N{EN DASH}"),
    ],
)
def test_numbers_are_rounded_for_print(cell, text):
    assert show(cell).replace("\N{MINUS SIGN}", "-").replace("\N{NO-BREAK SPACE}", " ") == text
