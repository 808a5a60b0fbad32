"""Unno and Tsuruoka's figures, and what their buffers hold in bytes."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from replay_study.analysis import atari, curves, published, statistics, style
from replay_study.analysis.data import StudyRuns
from replay_study.analysis.measures import MEASURES, column, final, raw, samples
from replay_study.analysis.published import game_title
from replay_study.analysis.sheet import Row, Sheet
from replay_study.analysis.statistics import over_seeds
from replay_study.analysis.wording import counted, listed, p_value, seed_range
from replay_study.results import Run

METHOD = "surprise_on_policy"
MAIN_ARMS = ["fifo", "unrestricted", METHOD]
SCORE = "Mean evaluation score"
MEGABYTE = 1e6
BAR_LIMIT_PERCENT = 150
REWARD_COLOURS = LinearSegmentedColormap.from_list(
    "reward", ["#a6c8e0", style.VERMILION, style.BLACK]
)
TSNE_MOMENTS = 5
TSNE_CELLS = 20  # a side of the grid on which coverage is counted


def relative_gains(data: StudyRuns) -> dict[str, float]:
    """Fig. 1's measure (U10), in percent; NaN where the unrestricted agent's best is zero."""
    gains = {}
    for game in data.games():
        scores = [raw(data, arm, game, "best_score") for arm in MAIN_ARMS]
        if all(map(len, scores)):
            fifo, unrestricted, method = (float(seeds.mean()) for seeds in scores)
            gains[game] = 100 * (method - fifo) / (abs(unrestricted) or np.nan)
    return gains


def _fig1(sheet: Sheet, data: StudyRuns) -> None:
    if not (gains := relative_gains(data)):
        return
    bars = pd.Series(gains).dropna().sort_values(kind="stable")
    figure, (panel,) = style.panels([""], "", "Gain over FIFO (% of unrestricted)", 1, 2.5)
    colours = [style.VERMILION if gain > 0 else style.BLUE for gain in bars]
    panel.bar(range(len(bars)), bars.clip(-BAR_LIMIT_PERCENT, BAR_LIMIT_PERCENT), color=colours)
    for place, gain in enumerate(bars):
        if abs(gain) > BAR_LIMIT_PERCENT:
            middle = np.sign(gain) * BAR_LIMIT_PERCENT / 2
            panel.text(
                place,
                middle,
                f"{gain:,.0f}",
                rotation=90,
                ha="center",
                va="center",
                color="white",
                size=6,
            )
    panel.set_xticks(range(len(bars)), [game_title(game) for game in bars.index], rotation=90)
    padding = max(0, 12 - len(bars)) / 2  # so that a lone bar does not fill the page
    panel.set_xlim(-0.7 - padding, len(bars) - 0.3 + padding)
    panel.axhline(0, color=style.BLACK, linewidth=0.6)
    method, fifo = (samples(data, arm, "best_score", gains) for arm in (METHOD, "fifo"))
    wins, losses = statistics.wins_and_losses(method, fifo)
    caption = (
        "The method's best evaluation minus FIFO's, over the size of the unrestricted agent's "
        f"(U10). The method is higher on {wins} of {counted(len(gains), 'game')} and lower on "
        f"{losses}; the paper reports {'{} of {}'.format(*published.unno_games_won())}. "
        f"Each bar rests on {seed_range(map(len, method.values()))}, and alone says little. "
        f"Bars beyond {BAR_LIMIT_PERCENT}% are cut and labelled."
    )
    if undefined := [game_title(game) for game in gains if game not in bars.index]:
        caption += f" The unrestricted agent's best is zero on {listed(undefined)}: no bar."
    title = "Unno Fig. 1: gain over FIFO, game by game"
    sheet.figure("unno_fig1", title, caption + atari.scale_warning(data), figure)


def _games_won(sheet: Sheet, data: StudyRuns) -> None:
    rows: list[Row] = []
    for control in ("fifo", "unrestricted"):
        for measure in ("best_score", "last_score", "evaluation_area"):
            ours, theirs = (samples(data, arm, measure) for arm in (METHOD, control))
            if games := statistics.shared_games(ours, theirs):
                wins, losses = statistics.wins_and_losses(ours, theirs)
                share = statistics.share_of_games_won(ours, theirs)
                rows.append(
                    {
                        "Against": data.label(control),
                        "Measure": MEASURES[measure].title,
                        "Won": wins,
                        "Lost": losses,
                        "Tied": len(games) - wins - losses,
                        "Sign test p": p_value(share.p) if share.has_interval else None,
                        "Difference (% of human)": statistics.difference(ours, theirs, "iqm"),
                    }
                )
    caption = (
        "A best of several noisy evaluations favours the less steady agent, so the last network "
        "and the curve's mean are given too. Differences are interquartile means over games with "
        "95% intervals; p is not corrected."
    )
    sheet.table("games_won", "Games won, by three measures", caption, rows)


def _scores(sheet: Sheet, data: StudyRuns) -> None:
    gains = relative_gains(data)
    rows: list[Row] = [
        {"Game": game_title(game), "Fig. 1 (%)": gains.get(game)}
        | {
            f"{data.label(arm)}, {which}": over_seeds(raw(data, arm, game, f"{which}_score"))
            for which in ("best", "last")
            for arm in data.arms
        }
        for game in data.games()
    ]
    caption = "Raw scores at the best evaluation and of the last network. " + curves.note(
        data, data.arms, data.games(), "brackets"
    )
    narrow = len(data.arms) <= len(MAIN_ARMS)
    sheet.table("scores", "Scores on every game", caption, rows, printed=narrow)


def _median(runs: Sequence[Run], measure: Callable[[Run], float | None]) -> float:
    values = [value for value in map(measure, runs) if value is not None]
    return float(np.median(values)) if values else np.nan


def _at_end(runs: Sequence[Run], name: str) -> float:
    return _median(runs, lambda run: final(run, name))


def _through_training(runs: Sequence[Run], name: str) -> float:
    return _median(runs, lambda run: float(v.mean()) if len(v := column(run, name)) else None)


def _memory(sheet: Sheet, data: StudyRuns) -> None:
    if not (scores := atari.on_shared_games(data, data.arms, "last_score")):
        return
    games = list(next(iter(scores.values())))
    runs = {arm: data.all_runs([arm], games) for arm in scores}
    whole = runs.get("unrestricted", [])
    sizes: list[Row] = []
    contents: list[Row] = []
    for arm, own in runs.items():
        transitions, held = _at_end(own, "transitions_held"), _at_end(own, "bytes_held")
        packed = _median(own, lambda run: run.compressed_bytes)
        sizes.append(
            {
                "Method": data.label(arm),
                "Transitions": transitions,
                "Distinct frames": _at_end(own, "frames_held"),
                "MB": held / MEGABYTE,
                "MB with zstd": packed / MEGABYTE,
                "Saving in transitions": _at_end(whole, "transitions_held") / transitions,
                "Saving in bytes": _at_end(whole, "bytes_held") / held,
                "Saving with zstd too": _at_end(whole, "bytes_held") / packed,
            }
        )
        contents.append(
            {
                "Method": data.label(arm),
                "Newcomers refused (%)": 100 * _at_end(own, "refused_share"),
                "Final age (steps)": _at_end(own, "mean_age_steps"),
                "Mean w": _through_training(own, "w_mean"),
                "SD of w": _through_training(own, "w_sd"),
                "Priorities clipped (%)": 100 * _through_training(own, "clipped_share"),
                "Mean error": _through_training(own, "mean_error"),
            }
        )
    over = f"Medians over the runs on {counted(len(games), 'game')}."
    caption = (
        f"The final buffers. {over} A saving is the factor against the unrestricted buffer without "
        "compression, so that row's last entry is what lossless compression alone saves. The paper "
        "counts transitions, but scattered ones share fewer frames (U7)."
    )
    sheet.table("memory", "Memory held", caption, sizes)
    caption = f"Means through training, but for the age of what is kept (U2, U3). {over}"
    sheet.table("contents", "What the buffers kept", caption, contents)

    figure, axes = style.panels(
        ["Uncompressed", "With zstd"], "Final buffer (MB, log scale)", "Score (% of human)"
    )
    looks = {arm: _marker(data, arm) for arm in scores}
    for panel, size in zip(axes, ("MB", "MB with zstd"), strict=True):
        panel.set_xscale("log")
        panel.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        panel.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        panel.xaxis.set_minor_formatter(NullFormatter())
        for (arm, values), row in zip(scores.items(), sizes, strict=True):
            score, x = statistics.aggregate(values, "iqm"), np.array([row[size]] * 2, float)
            panel.plot(x, [score.low, score.high], color=looks[arm]["color"], linewidth=0.6)
            panel.plot(x[0], score.value, **looks[arm])
    style.legend(figure, [(data.label(arm), look) for arm, look in looks.items()])
    caption = (
        "The last networks' interquartile mean against the median bytes held, on "
        + atari.basis([*scores.values()])
    )
    sheet.figure("score_against_bytes", "Score against bytes", caption, figure)


def _marker(data: StudyRuns, arm: str) -> dict[str, Any]:
    look = style.look(data, arm)
    shape = {"-": "o", "--": "s", ":": "^"}[look["linestyle"]]
    return look | {"linestyle": "", "marker": shape, "markersize": 4.5}


def draw_pruning(sheet: Sheet, data: StudyRuns) -> None:
    _fig1(sheet, data)
    _games_won(sheet, data)
    atari.aggregates(sheet, data, MAIN_ARMS, "last_score")
    _memory(sheet, data)
    games = data.games()
    grid: dict[str, Any] = {"columns": 6, "height_inches": 0.92} if len(games) > 16 else {}
    figure = curves.by_game(data, MAIN_ARMS, games, curves.evaluation(), SCORE, **grid)
    sheet.figure("curves", "Curves on every game", curves.note(data, MAIN_ARMS, games), figure)
    _scores(sheet, data)


def _tsne(sheet: Sheet, data: StudyRuns, game: str, points: pd.DataFrame) -> list[Row]:
    arms = list(points.arm.unique())
    steps = np.unique(points.step)
    steps = steps[np.unique(np.linspace(0, len(steps) - 1, TSNE_MOMENTS).round().astype(int))]
    titles = [f"step {step:,}" for step in steps] + [""] * len(steps) * (len(arms) - 1)
    figure, axes = style.panels(titles, columns=len(steps), height_inches=1)
    colours = Normalize(min(0, points.reward.min()), max(1, points.reward.max()))
    limits = {f"{name}lim": (points[name].min() - 1, points[name].max() + 1) for name in "xy"}
    cells = [(arm, step) for arm in arms for step in steps]
    for panel, (arm, step) in zip(axes, cells, strict=True):
        shown = points[(points.arm == arm) & (points.step == step)]
        shown = shown.sort_values("reward", key=abs, kind="stable")  # rare rewards go on top
        dots = panel.scatter(
            shown.x,
            shown.y,
            2,
            shown.reward,
            cmap=REWARD_COLOURS,
            norm=colours,
            lw=0,
            rasterized=True,
        )
        panel.set(xticks=[], yticks=[], **limits)
        if step == steps[0]:
            panel.set_ylabel(textwrap.fill(data.label(arm), 14, break_on_hyphens=False))
    figure.colorbar(dots, ax=axes, label="Reward within the transition", aspect=30, pad=0.02)
    caption = (
        "A t-SNE of one run's buffers, all embedded by the unrestricted agent's last encoder; the "
        "axes have no unit. The paper, which does not name its games, says that the method's "
        "buffer is spread wider and holds more reward than FIFO's."
    )
    sheet.figure(f"unno_fig4_{game}", f"Unno Fig. 4: {game_title(game)}", caption, figure)

    cell = points.assign(**{name: pd.cut(points[name], TSNE_CELLS, labels=False) for name in "xy"})
    occupied = len(cell[["x", "y"]].drop_duplicates())
    return [
        {
            "Game": game_title(game),
            "Method": data.label(arm),
            "Mean reward": float(own.reward.mean()),
            "Rewarded (%)": float(100 * (own.reward > 0).mean()),
            "Map covered (%)": (
                100 * len(own[["step", "x", "y"]].drop_duplicates()) / own.step.nunique() / occupied
            ),
        }
        for arm, own in cell.groupby("arm", sort=False)
    ]


def _rule_curves(data: StudyRuns, arms: list[str], y: str = "") -> tuple[Figure, str]:
    games = data.games(arms)
    series, label = (
        (curves.training(y), "Mean replayed error") if y else (curves.evaluation(), SCORE)
    )
    figure = curves.by_game(data, arms, games, series, label, columns=3)
    return figure, curves.note(data, arms, games)


def draw_rules(sheet: Sheet, data: StudyRuns) -> None:
    if data.present(arms := [*MAIN_ARMS, "reward", "surprise_s", "exploration_s"]):
        figure, note = _rule_curves(data, arms)
        caption = (
            "The paper's text says that the method beats the other rules and is level with the "
            f"unrestricted agent. It draws standard deviations, and does not list its games. {note}"
        )
        sheet.figure("unno_fig2", "Unno Fig. 2: the eviction rules", caption, figure)
    if data.present(arms := [METHOD, "surprise_only", "on_policy_only"]):
        figure, note = _rule_curves(data, arms)
        for panel, game in zip(figure.axes, data.games(arms), strict=True):
            if len(best := raw(data, "fifo", game, "best_score")):
                panel.axhline(best.mean(), color=style.BLUE, linestyle=":", linewidth=0.9)
        caption = (
            "The dotted line is FIFO's best evaluation. The paper's text says that dropping "
            f"on-policyness hurts more than dropping surprise. {note}"
        )
        sheet.figure("unno_fig3", "Unno Fig. 3: each term alone", caption, figure)
    rows: list[Row] = []
    for game in data.planned_games:
        points = data.derived("tsne", "unrestricted", game)
        if points is not None and not points.empty:
            rows += _tsne(sheet, data, game, points)
    caption = (
        "Means over the snapshots of one run, with no interval. Coverage counts the cells of a "
        f"{TSNE_CELLS} by {TSNE_CELLS} grid that a snapshot reaches, out of those that any does."
    )
    sheet.table("unno_fig4", "Unno Fig. 4, in numbers", caption, rows)
    controls = ["random", "constant_weight", "fifo_equal_bytes", "fifo_10k", f"{METHOD}_10k"]
    if data.present(controls):
        figure, note = _rule_curves(data, ["fifo", METHOD, *controls])
        caption = f"Broken lines are controls that the paper lacks (U3, U7, U9, U11). {note}"
        sheet.figure("controls", "Our controls for pruning", caption, figure)
    if data.present(MAIN_ARMS):
        figure, note = _rule_curves(data, MAIN_ARMS, "mean_error")
        caption = (
            "Rainbow's loss, the cross-entropy (U1). The paper's section 6 says that the method's "
            f"errors tend to be larger. {note}"
        )
        sheet.figure("errors", "Error of the replayed transitions", caption, figure)
    atari.aggregates(sheet, data, sorted(data.arms, key=lambda arm: arm != "fifo"), "last_score")
    _memory(sheet, data)
    _scores(sheet, data)
