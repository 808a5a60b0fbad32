"""Learning curves, averaged over seeds."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from replay_study.analysis import style
from replay_study.analysis.data import StudyRuns
from replay_study.analysis.published import game_title
from replay_study.analysis.statistics import Array, band
from replay_study.analysis.wording import spread_note
from replay_study.results import Run

Series = Callable[[Run], Array]  # a run's points, as rows x and y
MARKED_POINTS = 10


def training(y: str = "mean_return", x: str = "step") -> Series:
    return lambda run: np.array([run.curve[x], run.curve.get(y, [None] * len(run.curve[x]))], float)


def evaluation(y: str = "mean_score", x: str = "step") -> Series:
    def points(run: Run) -> Array:
        periodic = [e for e in run.evaluations if e.kind == "periodic"]
        return np.array([[getattr(e, name) for e in periodic] for name in (x, y)], float)

    return points


def align(runs: Sequence[Run], series: Series) -> tuple[Array, Array]:
    """A common x, and each run's y on it. A run that stopped on converging keeps its last value."""
    curves = [points[:, np.isfinite(points[1])] for points in map(series, runs)]
    curves = [curve for curve in curves if curve.size]
    if not curves:
        return np.empty(0), np.empty((0, 0))
    settings = runs[0].settings
    longest = max((x for x, _ in curves), key=len)
    if settings.get("stop_when_solved"):
        end = settings.get("steps") or longest[-1]
    else:
        end = min(x[-1] for x, _ in curves)
    start = min(max(x[0] for x, _ in curves), end)
    grid = np.unique(np.clip(np.append(longest, end), start, end))
    return grid, np.array([np.interp(grid, x, y) for x, y in curves])


def draw_mean(panel: Axes, runs: Sequence[Run], series: Series, look: dict[str, Any]) -> None:
    x, curves = align(runs, series)
    if not len(x):
        return
    mean, low, high = band(curves)
    panel.plot(x, mean, marker="o" if len(x) <= MARKED_POINTS else "", **look)
    if len(curves) > 1:
        panel.fill_between(x, low, high, color=look["color"], alpha=0.15, linewidth=0)


def note(data: StudyRuns, arms: Sequence[str], games: Sequence[str], mark: str = "bands") -> str:
    return spread_note((len(data.runs(arm, game)) for arm in arms for game in games), mark)


def by_game(
    data: StudyRuns,
    arms: Sequence[str],
    games: Sequence[str],
    series: Series,
    y_label: str,
    x_label: str = "Training steps (decisions)",
    **grid: Any,
) -> Figure:
    """A panel for each game, with a curve for each arm."""
    figure, axes = style.panels([game_title(game) for game in games], x_label, y_label, **grid)
    for panel, game in zip(axes, games, strict=True):
        for arm in arms:
            draw_mean(panel, data.runs(arm, game), series, style.look(data, arm))
        if not panel.lines:
            panel.text(0.5, 0.5, "no finished game", ha="center", transform=panel.transAxes)
        panel.set_xlim(left=0)
    style.arm_legend(figure, data, [arm for arm in arms if data.all_runs([arm], games)])
    return figure
