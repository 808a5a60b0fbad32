"""Zhao et al.'s CartPole experiments, and the DQN variants of the two blog posts."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from replay_study.analysis import curves, published, statistics, style
from replay_study.analysis.data import StudyRuns
from replay_study.analysis.measures import agreement_by_seed, raw
from replay_study.analysis.sheet import Row, Sheet
from replay_study.analysis.statistics import Estimate, over_seeds
from replay_study.analysis.wording import Cell, Printed, listed, seed_range, spread_note

ENV = "cartpole"
READINGS = {"": "Constant ε", "_falling": "Falling ε"}


def readings(data: StudyRuns) -> Iterator[tuple[str, str, list[str]]]:
    """Each reading that has runs: its suffix, its name and its arms."""
    for suffix, name in READINGS.items():
        arms = [arm for arm in data.present(data.arms) if arm.endswith("_falling") == bool(suffix)]
        if arms:
            yield suffix, name, arms


def _note(data: StudyRuns, mark: str) -> str:
    short = [arm for arm in data.present(data.arms) if not data.at_paper_protocol(arm, ENV)]
    warning = " Some arms were cut far short at this scale, and say nothing." if short else ""
    return curves.note(data, data.arms, [ENV], mark) + warning


def _panel_per_reading(
    data: StudyRuns, y_label: str
) -> tuple[Figure, list[tuple[Axes, list[str]]]]:
    found = list(readings(data))
    titles = [name if data.name != "cartpole_dqn" else "" for _, name, _ in found]
    figure, axes = style.panels(titles, "Training steps", y_label)
    one_of_each = {arm.removesuffix("_falling"): arm for _, _, arms in found for arm in arms}
    style.arm_legend(figure, data, list(one_of_each.values()))
    return figure, [(panel, arms) for panel, (_, _, arms) in zip(axes, found, strict=True)]


def _return_curves(data: StudyRuns) -> Figure:
    figure, panels = _panel_per_reading(data, "Mean return of recent episodes")
    for panel, arms in panels:
        for arm in arms:
            curves.draw_mean(panel, data.runs(arm, ENV), curves.training(), style.look(data, arm))
        goal = data.experiments[arms[0], ENV].settings.solved_return or 0
        panel.axhline(goal, color=style.GREY, linewidth=0.5)
        panel.set(xlim=(0, None), ylim=(0, 1.04 * goal))
    return figure


def _solved_curves(sheet: Sheet, data: StudyRuns) -> None:
    figure, panels = _panel_per_reading(data, "Runs converged (%)")
    for panel, arms in panels:
        for arm in arms:
            steps, solved = (raw(data, arm, ENV, name) for name in ("capped_steps", "solved"))
            at = np.linspace(0, data.experiments[arm, ENV].settings.budget, 201)
            share, low, high = statistics.kaplan_meier(steps, solved > 0, at)
            look = style.look(data, arm)
            panel.plot(at, share, drawstyle="steps-post", **look)
            if len(steps) >= statistics.FEWEST_UNITS:
                panel.fill_between(
                    at, low, high, step="post", color=look["color"], alpha=0.12, lw=0
                )
        panel.set(xlim=(0, None), ylim=(-2, 102))
    caption = (
        f"Kaplan-Meier curves of {seed_range(len(data.runs(arm, ENV)) for arm in data.arms)}, with "
        "Greenwood's 95% bands. A run that reaches the budget is censored there."
    )
    sheet.figure("converged", "Runs converged by each step", caption, figure)


def _convergence_row(data: StudyRuns, arm: str) -> Row:
    steps, solved = raw(data, arm, ENV, "capped_steps"), raw(data, arm, ENV, "solved") > 0
    printed = published.zhao_steps_to_converge().get(arm.removesuffix("_falling"))
    return {
        "Method": data.label(arm),
        "Runs": len(steps),
        "Not converged": int((~solved).sum()),
        "Steps, capped": over_seeds(steps),
        "Steps, if converged": over_seeds(steps[solved]),
        "Paper's steps": Printed(printed) if printed else None,
    }


def _convergence_rows(data: StudyRuns) -> dict[str, Row]:
    return {
        arm: {"Reading": name, **_convergence_row(data, arm)}
        for _, name, arms in readings(data)
        for arm in arms
    }


def _convergence_caption(data: StudyRuns) -> str:
    return (
        "The capped mean counts a run that never converged as the whole budget. The mean over "
        "converged runs is probably what the paper prints (Z8), and flatters a method that often "
        f"fails; below {statistics.FEWEST_UNITS} such runs, it has their range. "
        + _note(data, "brackets")
    )


def draw_dqn(sheet: Sheet, data: StudyRuns) -> None:
    caption = (
        "Training return, averaged over the last episodes; the thin line is the convergence "
        "threshold. Dopamine's agent has its own settings and trains on after converging; the "
        f"others have Zhao et al.'s and keep their last value. {_note(data, 'bands')}"
    )
    sheet.figure("curves", "DQN, double DQN and PER on CartPole", caption, _return_curves(data))
    rows = [_convergence_row(data, arm) for arm in data.present(data.arms)]
    for row, arm in zip(rows, data.present(data.arms), strict=True):
        del row["Paper's steps"]
        row["Last network's return"] = over_seeds(raw(data, arm, ENV, "last_score"))
    caption = f"The capped mean counts a failure as the whole budget. {_note(data, 'brackets')}"
    sheet.table("convergence", "Convergence of the DQN variants", caption, rows)


def _effective_actions(sheet: Sheet, data: StudyRuns) -> None:
    rows: list[Row] = []
    seeds, unconverged = [], []
    for suffix, name in READINGS.items():
        counts = data.derived("effective_actions", "uniform" + suffix, ENV)
        if counts is None or counts.empty:
            continue
        if not counts.reference_converged.all():
            unconverged.append(name.lower())
        for split, title in (("overall", "overall"), ("windowed", "within time windows")):
            halves = agreement_by_seed(counts, split)
            upper, lower = halves.upper.to_numpy(), halves.lower.to_numpy()
            seeds.append(len(halves))
            rows.append(
                {
                    "Source": name,
                    "Median split": title,
                    "Upper half (%)": over_seeds(upper),
                    "Lower half (%)": over_seeds(lower),
                    "Gap (points)": over_seeds(upper - lower),
                    "Excess (%)": over_seeds(100 * (upper / np.where(lower, lower, np.nan) - 1)),
                }
            )
    if not rows:
        return
    high, low = (published.zhao_agreement_percent(half) for half in ("high", "low"))
    paper: list[Cell] = ["Paper", "overall", high, low, high - low, 100 * (high / low - 1)]
    caption = (
        "How often the stored action is the one that a converged network would take, in the "
        "episodes above and below the median return, over all snapshots and reference networks. "
        "Late episodes are both longer and better played, so the split within narrow time windows "
        f"separates return from training time (Z12). {spread_note(seeds, 'brackets')}"
    )
    if unconverged:
        caption += (
            f" No run converged under {listed(unconverged)}, so its reference is not optimal."
        )
    rows.insert(0, dict(zip(rows[0], paper, strict=True)))
    sheet.table("effective_actions", "Zhao Sec. 2.1: effective actions", caption, rows)


def draw_cases(sheet: Sheet, data: StudyRuns) -> None:
    _effective_actions(sheet, data)
    caption = (
        "Training return against steps; a run that has converged keeps its last value, and the "
        "thin line is the threshold. The paper's text says that B converges first and smoothly, A "
        "later and with swings, and C never. Uniform replay and ten uniformly drawn episodes are "
        f"our controls. {_note(data, 'bands')}"
    )
    sheet.figure("zhao_fig2", "Zhao Fig. 2: the three cases", caption, _return_curves(data))
    rows = list(_convergence_rows(data).values())
    sheet.table("convergence", "Convergence in the three cases", _convergence_caption(data), rows)
    _solved_curves(sheet, data)


def _pool_size_figure(data: StudyRuns, sizes: Sequence[int]) -> Figure:
    found = list(readings(data))
    titles = [name for _, name, _ in found]
    figure, axes = style.panels(titles, "Episodes in the pool (N)", "Steps to converge")
    printed = published.zhao_steps_to_converge()
    capped: dict[str, Any] = {"color": style.VERMILION, "marker": "o"}
    converged: dict[str, Any] = {
        "color": style.VERMILION,
        "marker": "s",
        "linestyle": "--",
        "mfc": "white",
    }
    paper: dict[str, Any] = {"color": style.BLACK, "marker": "D", "linestyle": ":"}
    for panel, (suffix, _, arms) in zip(axes, found, strict=True):
        rows = {
            n: _convergence_row(data, f"n{n}{suffix}") for n in sizes if f"n{n}{suffix}" in arms
        }
        for column, look in (("Steps, capped", capped), ("Steps, if converged", converged)):
            cells = [(n, row[column]) for n, row in rows.items()]
            points = [(n, e.value, e.low, e.high) for n, e in cells if isinstance(e, Estimate)]
            x, y, low, high = np.array(points).reshape(-1, 4).T
            panel.plot(x, y, **look)
            panel.vlines(x, low, high, color=style.VERMILION, linewidth=0.7)
        panel.plot(sizes, [printed[f"n{n}"] for n in sizes], **paper)
        panel.set(xticks=sizes, ylim=(0, 1.04 * published.stated("zhao", "cartpole_max_steps")))
    style.legend(
        figure, [("Ours, capped", capped), ("Ours, if converged", converged), ("Paper", paper)]
    )
    return figure


def draw_pool_size(sheet: Sheet, data: StudyRuns) -> None:
    printed = published.table("zhao_table1_episodes_sampled")
    seconds = {f"n{row.episodes_sampled}": row.mean_runtime_s for row in printed.itertuples()}
    rows = _convergence_rows(data)
    for arm, row in rows.items():
        row["Time (s)"] = float(np.mean([r.provenance.train_seconds for r in data.runs(arm, ENV)]))
        theirs = seconds.get(arm.removesuffix("_falling"))
        row["Paper's time (s)"] = Printed(round(theirs, 1)) if theirs else None
    caption = (
        f"{_convergence_caption(data)} Our time is a run's share of the wall time of a job that "
        "trains many seeds at once. It includes compiling and whatever else loaded the machine, "
        "so it compares neither across rows nor with the paper's."
    )
    sheet.table("zhao_table1", "Zhao Table 1: the pool's size", caption, list(rows.values()))
    figure = _pool_size_figure(data, list(printed.episodes_sampled))
    sheet.figure("pool_size", "Zhao Table 1, drawn", _note(data, "bars"), figure)


def draw_order(sheet: Sheet, data: StudyRuns) -> None:
    failures = published.zhao_order_table().runs_not_converged_of_10
    rows = _convergence_rows(data)
    for arm, row in rows.items():
        theirs = failures.get(arm.removesuffix("_falling"))
        row["Paper's failures of 10"] = None if theirs is None else int(theirs)
    title = "Zhao Table 2: the order of the two draws"
    sheet.table("zhao_table2", title, _convergence_caption(data), list(rows.values()))
    _solved_curves(sheet, data)
