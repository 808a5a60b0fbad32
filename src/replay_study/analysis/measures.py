"""One number for each run. `experiments/claims.yaml` defines them in words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from replay_study.analysis import published
from replay_study.analysis.data import StudyRuns
from replay_study.analysis.statistics import Array
from replay_study.results import Run

Reader = Callable[[StudyRuns, str, str], Iterable[float | None]]


@dataclass(frozen=True)
class Measure:
    title: str
    unit: str
    read: Reader
    # A game's score, a difference of two, or neither: what human normalization does to it.
    kind: Literal["score", "gain", "plain"] = "plain"


def _each_run(measure: Callable[[Run], float | None]) -> Reader:
    return lambda data, arm, env: map(measure, data.runs(arm, env))


def _mean(values: Array) -> float | None:
    return float(values.mean()) if len(values) else None


def _finite(values: Iterable[float | None]) -> Array:
    array = np.array(list(values), float)
    return array[np.isfinite(array)]


def column(run: Run, name: str) -> Array:
    """A column of the training curve, without its empty rows."""
    return _finite(run.curve.get(name, []))


def final(run: Run, name: str) -> float | None:
    values = column(run, name)
    return float(values[-1]) if len(values) else None


def _periodic(run: Run, field: str = "mean_score") -> Array:
    return _finite(getattr(e, field) for e in run.evaluations if e.kind == "periodic")


def _capped_steps(run: Run) -> float:
    return run.steps if run.converged_step is None else run.converged_step


def _largest_fall(run: Run) -> float | None:
    curve = column(run, "mean_return")
    return float((np.maximum.accumulate(curve) - curve).max()) if len(curve) else None


def _low_return_excess(run: Run) -> float | None:
    shares = []
    for record in run.top_errors:
        returns = np.array(record.episode_returns)
        if len(returns) and np.ptp(returns):
            low = returns < (returns.min() + returns.max()) / 2
            shares.append(100 * np.average(low, weights=record.transitions) - 50)
    return _mean(np.array(shares))


def _late_gain(run: Run) -> float | None:
    scores = _periodic(run)
    half = len(scores) // 2
    return float(scores[-half:].mean() - scores[:half].mean()) if half else None


def _swing(run: Run) -> float | None:
    scores = _periodic(run)
    if len(scores) < 2 or not scores.any():
        return None
    return float(100 * np.abs(np.diff(scores)).mean() / np.abs(scores).mean())


def _log_bytes(run: Run) -> float | None:
    held = final(run, "bytes_held")
    return float(np.log10(held)) if held else None


def _best_score(data: StudyRuns, arm: str, env: str) -> Iterable[float]:
    """Each seed's score where the curve averaged over seeds is highest (U10)."""
    curves = pd.DataFrame(
        [
            [e.mean_score for e in r.evaluations if e.kind == "periodic"]
            for r in data.runs(arm, env)
        ],
        dtype=float,
    ).dropna(axis=1, how="all")
    return [] if curves.empty else curves[curves.mean().idxmax()]


def agreement_by_seed(counts: pd.DataFrame, split: str) -> pd.DataFrame:
    """Percent of each half's actions that the reference networks share, per buffer seed."""
    sums = counts[counts.split == split].groupby("buffer_seed").sum(numeric_only=True)
    halves = {h: 100 * sums[f"{h}_agree"] / sums[f"{h}_total"] for h in ("upper", "lower")}
    return pd.DataFrame(halves).dropna()


def _agreement_gap(data: StudyRuns, arm: str, env: str) -> Iterable[float]:
    counts = data.derived("effective_actions", arm, env)
    if counts is None or counts.empty:
        return []
    halves = agreement_by_seed(counts[counts.reference_converged.astype(bool)], "overall")
    return halves.upper - halves.lower


def _score(title: str, measure: Callable[[Run], float | None]) -> Measure:
    return Measure(title, "% human", _each_run(measure), "score")


MEASURES = {
    "agreement_gap": Measure("agreement gap", "points", _agreement_gap),
    "capped_steps": Measure("capped steps", "steps", _each_run(_capped_steps)),
    "largest_fall": Measure("largest fall", "return", _each_run(_largest_fall)),
    "solved": Measure(
        "runs converged", "% of runs", _each_run(lambda r: 100 * (r.converged_step is not None))
    ),
    "low_return_excess": Measure(
        "low-return share above half", "points", _each_run(_low_return_excess)
    ),
    "training_area": _score("mean training score", lambda r: _mean(column(r, "mean_return"))),
    "peak_score": _score("peak network's score", lambda run: run.score("peak")),
    "last_score": _score("last network's score", lambda run: run.score("last")),
    "best_score": Measure("best evaluation", "% human", _best_score, "score"),
    "evaluation_area": _score("mean evaluation", lambda run: _mean(_periodic(run))),
    "late_gain": Measure("late minus early evaluations", "% human", _each_run(_late_gain), "gain"),
    "swing": Measure("change between evaluations", "% of score", _each_run(_swing)),
    "mean_q": Measure("mean best Q-value", "Q", _each_run(lambda r: _mean(_periodic(r, "mean_q")))),
    "log_bytes": Measure("bytes held", "log10 bytes", _each_run(_log_bytes)),
    "mean_error": Measure(
        "mean replayed error", "error", _each_run(lambda run: _mean(column(run, "mean_error")))
    ),
}


def raw(data: StudyRuns, arm: str, env: str, measure: str) -> Array:
    """The measure for each seed that has it, in the game's own points."""
    return _finite(MEASURES[measure].read(data, arm, env))


def samples(data: StudyRuns, arm: str, measure: str, games: Iterable[str] = ()) -> dict[str, Array]:
    """The measure on each game that has it, with Atari scores in percent of human."""
    found, kind = {}, MEASURES[measure].kind
    for game in list(games) or data.planned_games:
        values = raw(data, arm, game, measure)
        if kind != "plain" and (reference := published.score_range(data.name, game)):
            random, span = reference
            values = 100 * (values / data.score_divisor(game) - random * (kind == "score")) / span
        if len(values):
            found[game] = values
    return found
