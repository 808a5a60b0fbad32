"""The one look of all figures: a fixed colour and line for each method, and panel grids."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from replay_study.analysis.data import StudyRuns
from replay_study.analysis.wording import MINUS, plain

WIDTH_INCHES = 6.9  # the report's text width, so that type keeps its size
RC: dict[Any, Any] = {
    "font.family": ["DejaVu Sans", "sans-serif"],
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.titlepad": 3,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "figure.labelsize": 8,
    "xtick.labelsize": 6.5,
    "ytick.labelsize": 6.5,
    "xtick.major.size": 2,
    "ytick.major.size": 2,
    "lines.linewidth": 1.2,
    "lines.markersize": 2.5,
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "text.parse_math": False,  # a dollar sign in a label is a dollar sign
    "svg.fonttype": "none",
    "svg.hashsalt": "replay-study",
}

# Okabe and Ito's colour-blind-safe set, with a grey. Controls that we add have broken lines.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, GREY, BLACK = "#CC79A7", "#56B4E9", "#808080", "#000000"
_METHODS = {
    (BLUE, "-"): ("per", "case_a", "fifo"),
    (VERMILION, "-"): ("twice", "case_b", "return_then_td", "ldf_iper", "surprise_on_policy"),
    (GREEN, "-"): ("case_c", "td_then_return", "df_per", "reward", "dopamine"),
    (ORANGE, "-"): ("ldf_per", "surprise_s", "dqn"),
    (PURPLE, "-"): ("exploration_s", "ldf_iper_a06_b04"),
    (SKY, "-"): ("surprise_only", "ldf_iper_a05_b04"),
    (BLACK, "-"): ("ddqn", "uniform", "unrestricted"),
    (GREY, "-"): ("on_policy_only",),
    (GREY, "--"): ("uniform_episodes", "fixed_skip", "random"),
    (PURPLE, "--"): ("constant_bonus", "constant_weight"),
    (GREEN, "--"): ("td_then_return_small",),
    (ORANGE, "--"): ("ldf_equal_frames",),
    (BLUE, "--"): ("fifo_equal_bytes",),
    (BLUE, ":"): ("fifo_10k",),
    (VERMILION, ":"): ("surprise_on_policy_10k",),
}
_LOOKS = {arm: look for look, arms in _METHODS.items() for arm in arms}
_SPARE = [
    (colour, line)
    for line in ("-", "--", ":", "-.")
    for colour in (VERMILION, GREEN, ORANGE, PURPLE, SKY, BLUE, GREY, BLACK)
]


def look(data: StudyRuns, arm: str) -> dict[str, Any]:
    """A known method's own look; a user's arms take those that their study leaves free."""
    looks: dict[str, tuple[str, str]] = {}
    for name in data.arms:
        known = _LOOKS.get(name.removesuffix("_falling") if data.study.built_in else name)
        if known and (data.study.built_in or known not in looks.values()):
            looks[name] = known
    if arm not in looks:
        spare = [each for each in _SPARE if each not in looks.values()] or _SPARE
        looks[arm] = spare[
            [name for name in data.arms if name not in looks].index(arm) % len(spare)
        ]
    return dict(zip(("color", "linestyle"), looks[arm], strict=True))


def _tick(value: float, _: Any) -> str:
    size, suffix = next(
        (pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(value) >= pair[0]), (1, "")
    )
    return f"{round(value / size, 9):zg}{suffix}".replace("-", MINUS)


def panels(
    titles: Sequence[str],
    x_label: str = "",
    y_label: str = "",
    columns: int = 4,
    height_inches: float | None = None,
) -> tuple[Figure, list[Axes]]:
    """A grid with a panel for each title; `height_inches` is that of one row."""
    columns = min(columns, len(titles))
    rows = math.ceil(len(titles) / columns)
    row_inches = height_inches or (2.2 if columns < 3 else 1.45)
    figure = Figure((WIDTH_INCHES, rows * row_inches + 0.55), layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    axes = [figure.add_subplot(grid[index]) for index in range(len(titles))]
    for panel, title in zip(axes, titles, strict=True):
        panel.set_title(plain(title), y=1)  # a given height spares the search for one
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_locator(MaxNLocator(6 if columns < 3 else 3, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(FuncFormatter(_tick))
    if x_label:
        figure.supxlabel(x_label)
    if y_label:
        figure.supylabel(y_label)
    return figure, axes


def legend(figure: Figure, entries: Sequence[tuple[str, dict[str, Any]]]) -> None:
    """One legend above all panels, in as many columns as its longest label allows."""
    labels = [plain(label) for label, _ in entries]
    labels = [label if len(label) <= 90 else label[:89] + "…" for label in labels]
    fitting = max(1, 126 // (max(map(len, labels)) + 9))
    rows = math.ceil(len(labels) / fitting)
    figure.set_figheight(figure.get_figheight() + 0.16 * (rows - 1))
    handles = [Line2D([], [], **options) for _, options in entries]
    figure.legend(handles, labels, loc="outside upper center", ncols=math.ceil(len(labels) / rows))


def arm_legend(figure: Figure, data: StudyRuns, arms: Sequence[str]) -> None:
    legend(figure, [(data.label(arm), look(data, arm)) for arm in arms])
