"""Run files as tidy pandas frames."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from replay_study.errors import UserError
from replay_study.results.records import Run

if TYPE_CHECKING:
    from pandas import DataFrame

IDENTITY = ["study", "arm", "env", "seed", "key"]
SUMMARY_COLUMNS = [
    *("study", "arm", "env", "seed", "steps", "frames", "updates"),
    *("final_score", "best_score", "converged_step", "train_seconds", "peak_mb"),
    *("peak_score", "wrapped_games", "device", "precision", "population_width", "key"),
]


@dataclass(frozen=True)
class Results:
    """Three frames that join on study, arm, env, seed and key."""

    runs: DataFrame  # a row per run
    curves: DataFrame  # a row per run and curve point
    evaluations: DataFrame  # a row per evaluation game


def read_runs(path: str | Path) -> list[Run]:
    """Every finished run under a folder, at any depth."""
    if not Path(path).is_dir():
        raise UserError(f"{path} is not a folder")
    runs = [Run.read(file) for file in Path(path).rglob("seed-*.json.gz")]
    return sorted(runs, key=lambda run: (run.study, run.arm, run.env, run.key, run.seed))


def summary_row(run: Run) -> dict[str, Any]:
    computed = {
        "final_score": run.score("last"),
        "peak_score": run.score("peak"),
        "best_score": run.best_score,
        "wrapped_games": sum(len(e.wrapped_scores) for e in run.evaluations),
    }
    values = vars(run) | vars(run.provenance) | computed
    return {column: values[column] for column in SUMMARY_COLUMNS}


def tidy(runs: Iterable[Run]) -> Results:
    import pandas as pd  # here, so that training jobs and `summary` start without it

    runs = list(runs)
    names = dict.fromkeys(["step", *(name for run in runs for name in run.curve)])
    curves: dict[str, list[Any]] = {name: [] for name in [*IDENTITY, *names]}
    games = []
    for run in runs:
        identity = [getattr(run, name) for name in IDENTITY]
        points = len(run.curve["step"])
        for name, value in zip(IDENTITY, identity, strict=True):
            curves[name] += [value] * points
        for name in names:
            curves[name] += run.curve.get(name, [None] * points)
        games += [
            (*identity, e.kind, e.step, e.frames, e.mean_q, game, score)
            for e in run.evaluations
            for game, score in enumerate(e.scores)
        ]
    optional = dict.fromkeys(["final_score", "best_score", "peak_score", "converged_step"], float)
    return Results(
        runs=pd.DataFrame(map(summary_row, runs), columns=SUMMARY_COLUMNS).astype(optional),
        curves=pd.DataFrame(curves).astype(dict.fromkeys(names, float)),
        evaluations=pd.DataFrame(
            games, columns=[*IDENTITY, "kind", "step", "frames", "mean_q", "game", "score"]
        ),
    )


def load(path: str | Path) -> Results:
    """Every finished run under `path`, as tidy frames."""
    return tidy(read_runs(path))
