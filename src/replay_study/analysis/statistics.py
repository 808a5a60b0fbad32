"""Intervals and tests. The unit is a seed or a game, never an evaluation episode."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

ALPHA = 0.05
POWER = 0.8
FEWEST_UNITS = 5
DRAWS = 2_000

Array = NDArray[np.float64]
Samples = Mapping[str, Array]  # for each game, one value per seed


def _interquartile_mean(values: Array, axis: int) -> Array:
    # stats.trim_mean gives the same, at many times the cost per call.
    count = values.shape[axis]
    kept = np.arange(count // 4, count - count // 4)
    return np.take(np.sort(values, axis=axis), kept, axis=axis).mean(axis=axis)


STATISTICS: dict[str, Callable[..., Array]] = {
    "mean": np.mean,
    "median": np.median,
    "iqm": _interquartile_mean,
}


@dataclass(frozen=True)
class Estimate:
    """A value with its bounds, which are NaN where the data allow none."""

    value: float
    low: float = math.nan
    high: float = math.nan

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low)


@dataclass(frozen=True)
class Effect(Estimate):
    """An estimate with its two-sided test."""

    p: float = 1.0
    detectable: float = math.nan  # the smallest true effect found four times in five


def shared_games(*arms: Samples) -> list[str]:
    return [game for game in arms[0] if all(len(arm.get(game, ())) for arm in arms)]


def resampling_unit(*arms: Samples) -> str | None:
    """Seeds where every arm has enough on every game, else games, else None."""
    games = shared_games(*arms)
    if games and all(len(arm[game]) >= FEWEST_UNITS for arm in arms for game in games):
        return "seeds"
    return "games" if len(games) >= FEWEST_UNITS else None


def _bootstrap(
    arms: Sequence[Samples], per_game: Callable[..., Array], statistic: str
) -> tuple[float, Array | None, float]:
    """A statistic over games of `per_game`, with its bootstrap draws and degrees of freedom.

    Each draw takes one unit fewer than there are, which undoes the bootstrap's shrinking of the
    variance in small samples.
    """
    cells = [[arm[game] for arm in arms] for game in shared_games(*arms)]
    summarize = STATISTICS[statistic]
    observed = np.array([per_game(*cell) for cell in cells])
    value = float(summarize(observed, axis=0))
    generator = np.random.default_rng(0)

    def resampled(values: Array) -> Array:
        return values[generator.integers(len(values), size=(DRAWS, len(values) - 1))]

    match resampling_unit(*arms):
        case "games":
            return value, summarize(resampled(observed), axis=1), len(observed) - 1
        case "seeds":
            draws = np.array([per_game(*map(resampled, cell)) for cell in cells])
            counts = np.array([len(seeds) for cell in cells for seeds in cell])
            variances = np.array([seeds.var(ddof=1) for cell in cells for seeds in cell]) / counts
            spread = (variances**2 / (counts - 1)).sum()  # Welch and Satterthwaite
            freedom = variances.sum() ** 2 / spread if spread else counts.min() - 1
            return value, summarize(draws, axis=0), float(freedom)
    return value, None, math.nan


def _spread(draws: Array) -> bool:
    """Data that do not vary say nothing about their own uncertainty, and get no interval."""
    return bool(np.ptp(draws) > 1e-12 * np.abs(draws).max())


def _percentile_interval(value: float, draws: Array | None, freedom: float) -> Estimate:
    if draws is None or not _spread(draws):
        return Estimate(value)
    tail = special.ndtr(special.stdtrit(freedom, ALPHA / 2))  # as wide as Student's t
    low, high = np.quantile(draws, [tail, 1 - tail])
    return Estimate(value, float(low), float(high))


def _seed_mean(arm: Array, control: Array | None = None) -> Array:
    return arm.mean(axis=-1) - (0 if control is None else control.mean(axis=-1))


def aggregate(arm: Samples, statistic: str = "mean") -> Estimate:
    """The mean, median or interquartile mean over games of each game's mean over seeds."""
    return _percentile_interval(*_bootstrap([arm], _seed_mean, statistic))


def over_seeds(values: Array) -> Estimate | None:
    """One game's mean: with its interval, or with the seeds' range where they are too few."""
    if len(values) >= FEWEST_UNITS:
        return aggregate({"": values})
    if len(values) > 1:
        return Estimate(float(values.mean()), float(values.min()), float(values.max()))
    return Estimate(float(values[0])) if len(values) else None


def band(curves: Array) -> tuple[Array, Array, Array]:
    """Pointwise mean and bounds of [seed, point] curves: a t interval, or the range."""
    mean, count = curves.mean(axis=0), len(curves)
    if count < FEWEST_UNITS:
        return mean, curves.min(axis=0), curves.max(axis=0)
    reach = special.stdtrit(count - 1, 1 - ALPHA / 2) * curves.std(axis=0, ddof=1) / count**0.5
    return mean, mean - reach, mean + reach


def difference(
    arm: Samples, control: Samples | None, statistic: str = "mean", null: float = 0
) -> Effect:
    """Arm minus control, paired by game: Student's t on the bootstrap's standard error."""
    arms = [arm] if control is None else [arm, control]
    value, draws, freedom = _bootstrap(arms, _seed_mean, statistic)
    if draws is None or not _spread(draws):
        return Effect(value)
    error = float(draws.std(ddof=1))
    critical = float(special.stdtrit(freedom, 1 - ALPHA / 2))
    return Effect(
        value,
        value - critical * error,
        value + critical * error,
        p=float(2 * special.stdtr(freedom, -abs(value - null) / error)),
        detectable=float(critical + special.stdtrit(freedom, POWER)) * error,
    )


def percent(successes: int, trials: int) -> Effect:
    """A share with its exact interval, and the sign test against one half."""
    test = stats.binomtest(successes, trials)
    low, high = test.proportion_ci(1 - ALPHA)
    needed = stats.binom.isf(ALPHA / 2, trials, 0.5) + 1
    rate = special.betaincinv(needed, trials - needed + 1, POWER) if needed <= trials else math.nan
    return Effect(
        100 * successes / trials, 100 * low, 100 * high, float(test.pvalue), 100 * float(rate) - 50
    )


def wins_and_losses(arm: Samples, control: Samples) -> tuple[int, int]:
    pairs = [(arm[game].mean(), control[game].mean()) for game in shared_games(arm, control)]
    decided = [ours > theirs for ours, theirs in pairs if not math.isclose(ours, theirs)]
    return int(sum(decided)), len(decided) - int(sum(decided))


def share_of_games_won(arm: Samples, control: Samples) -> Effect:
    wins, losses = wins_and_losses(arm, control)
    if wins + losses < FEWEST_UNITS:
        return Effect(100 * wins / (wins + losses) if wins + losses else 50)
    return percent(wins, wins + losses)


def _chance_higher(arm: Array, control: Array) -> Array:
    ours, theirs = arm.shape[-1], control.shape[-1]
    ranks = stats.rankdata(np.concatenate([arm, control], axis=-1), axis=-1)
    return 100 * (ranks[..., :ours].mean(axis=-1) - (ours + 1) / 2) / theirs


def probability_of_improvement(arm: Samples, control: Samples) -> Estimate:
    """Percent chance that a run of the arm exceeds one of the control; ties count half."""
    return _percentile_interval(*_bootstrap([arm, control], _chance_higher, "mean"))


def performance_profile(arm: Samples, thresholds: Array) -> Array:
    """Percent of runs above each threshold, with every game weighing the same."""
    shares = [(seeds[:, None] > thresholds).mean(axis=0) for seeds in arm.values()]
    return 100 * np.mean(shares, axis=0)


def kaplan_meier(steps: Array, solved: NDArray[np.bool_], at: Array) -> tuple[Array, Array, Array]:
    """Percent solved by each step in `at`, with Greenwood's bounds; unsolved runs are censored."""
    curve = stats.ecdf(stats.CensoredData.right_censored(steps, ~solved)).cdf
    share = curve.evaluate(at)
    # With one common budget, Greenwood's variance is the binomial one.
    reach = special.ndtri(1 - ALPHA / 2) * np.sqrt(share * (1 - share) / len(steps))
    return 100 * share, 100 * np.clip(share - reach, 0, 1), 100 * np.clip(share + reach, 0, 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction."""
    order = np.argsort(p_values)
    stepped = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(stepped), 1)
    return [float(p) for p in adjusted[np.argsort(order)]]


def clearly_above(scores: Array, reference: Array) -> bool:
    """Welch's one-sided test between the games that two fixed policies played."""
    if min(len(scores), len(reference)) < 2:
        return False
    if not np.ptp(scores) and not np.ptp(reference):
        return bool(scores[0] > reference[0])
    moments = [m for v in (scores, reference) for m in (v.mean(), v.std(ddof=1), len(v))]
    test = stats.ttest_ind_from_stats(*moments, equal_var=False, alternative="greater")
    return bool(test.pvalue < ALPHA)
