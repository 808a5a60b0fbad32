"""Do the intervals cover, and do the tests keep their error rates, in the designs that we use?"""

import numpy as np
import pytest

from replay_study.analysis import statistics
from replay_study.analysis.claims import Claim
from replay_study.analysis.verdicts import Verdict, decide, null_value

TRIALS = 400
# Three standard errors below 95% over that many trials.
LEAST_COVERAGE = 0.917
CLAIM = Claim(id=1, paper="zhao", text="", study="")


@pytest.fixture(autouse=True)
def fewer_draws(monkeypatch):
    monkeypatch.setattr(statistics, "DRAWS", 400)


def cartpole(generator, seeds):
    """Skewed, with more than half of the runs censored at the budget."""
    return {"cartpole": np.minimum(generator.lognormal(11.6, 0.5, seeds), 100_000)}


def atari_pair(generator, games, seeds, effect=0.0):
    """Games that differ widely in level and in noise, as human-normalized scores do."""
    levels, noises = generator.lognormal(2, 1.5, games), generator.lognormal(0, 1, games)
    return [
        {str(g): generator.normal(levels[g] + shift, noises[g], seeds) for g in range(games)}
        for shift in (effect, 0)
    ]


DESIGNS = {
    "100 seeds": (lambda g: [cartpole(g, 100), cartpole(g, 100)], "mean"),
    "10 seeds": (lambda g: [cartpole(g, 10), cartpole(g, 10)], "mean"),
    "6 games, 1 seed": (lambda g: atari_pair(g, 6, 1), "iqm"),
    "12 games, 2 seeds": (lambda g: atari_pair(g, 12, 2), "mean"),
    "52 games, 1 seed": (lambda g: atari_pair(g, 52, 1), "iqm"),
    "8 games, 5 seeds": (lambda g: atari_pair(g, 8, 5), "iqm"),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_identical_arms_are_rarely_supported_and_intervals_cover_zero(design):
    draw, statistic = DESIGNS[design]
    generator = np.random.default_rng(1)
    effects = [statistics.difference(*draw(generator), statistic) for _ in range(TRIALS)]
    assert np.mean([decide(CLAIM, e, 0, e.p) == Verdict.SUPPORTED for e in effects]) <= 0.05
    assert np.mean([e.low < 0 < e.high for e in effects]) >= LEAST_COVERAGE


def test_identical_arms_rarely_win_the_sign_test():
    generator = np.random.default_rng(2)
    claim = CLAIM.model_copy(update={"statistic": "share"})
    shares = [statistics.share_of_games_won(*atari_pair(generator, 52, 1)) for _ in range(200)]
    assert np.mean([decide(claim, e, 0, e.p) == Verdict.SUPPORTED for e in shares]) <= 0.05


def test_a_loss_as_large_as_the_margin_is_rarely_called_no_loss():
    generator = np.random.default_rng(3)
    claim = CLAIM.model_copy(update={"rule": "no_loss"})

    def supported(loss):
        pair = atari_pair(generator, 52, 1, -loss)
        effect = statistics.difference(*pair, "iqm", null_value(claim, 1))
        return decide(claim, effect, 1, effect.p) == Verdict.SUPPORTED

    assert np.mean([supported(1) for _ in range(TRIALS)]) <= 0.05
    assert np.mean([supported(0) for _ in range(50)]) >= 0.8


@pytest.mark.parametrize(
    ("games", "seeds", "statistic"),
    [(1, 5, "mean"), (4, 5, "mean"), (8, 2, "iqm"), (52, 1, "median")],
)
def test_intervals_of_one_arm_cover_the_truth(games, seeds, statistic):
    generator = np.random.default_rng(4)
    arms = [{str(g): generator.normal(7, 3, seeds) for g in range(games)} for _ in range(TRIALS)]
    estimates = [statistics.aggregate(arm, statistic) for arm in arms]
    assert LEAST_COVERAGE <= np.mean([e.low < 7 < e.high for e in estimates]) < 0.995


def test_the_detectable_effect_is_found_four_times_in_five():
    generator = np.random.default_rng(5)

    def effect(shift):
        return statistics.difference(*({"": generator.normal(m, 1, 30)} for m in (shift, 0)))

    detectable = np.mean([effect(0).detectable for _ in range(50)])
    assert detectable == pytest.approx(0.74, abs=0.04)  # the two-sample t-test's, at 30 seeds
    assert np.mean([effect(detectable).p < 0.05 for _ in range(TRIALS)]) == pytest.approx(
        0.8, abs=0.07
    )
