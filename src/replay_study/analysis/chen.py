"""Chen et al.'s tables and figures."""

from collections import Counter

import numpy as np

from replay_study.analysis import atari, curves, published, style
from replay_study.analysis.data import StudyRuns
from replay_study.analysis.measures import raw
from replay_study.analysis.published import CHEN_METHODS, game_title
from replay_study.analysis.sheet import Row, Sheet
from replay_study.analysis.statistics import over_seeds
from replay_study.analysis.wording import Printed, listed

PAPER_ARMS = list(CHEN_METHODS)
EVERY_GAME_ARMS = [*PAPER_ARMS, "fixed_skip", "ldf_equal_frames"]
EXPONENT_ARMS = ["ldf_iper", "ldf_iper_a06_b04", "ldf_iper_a05_b04"]
SCORE = "Mean evaluation score"


def _table1(sheet: Sheet, data: StudyRuns) -> None:
    printed = {name: published.chen_scores(f"{name}_score") for name in ("mean", "max")}
    rows: list[Row] = []
    for game in data.games():
        for arm in (arm for arm in data.arms if data.runs(arm, game)):
            theirs = {
                name: Printed(scores.at[game, CHEN_METHODS[arm]])
                for name, scores in printed.items()
                if arm in CHEN_METHODS and game in scores.index
            }
            rows.append(
                {
                    "Game": game_title(game),
                    "Agent": data.label(arm),
                    "Mean, paper": theirs.get("mean"),
                    "Mean, ours": over_seeds(raw(data, arm, game, "last_score")),
                    "Maximum, paper": theirs.get("max"),
                    "Maximum, ours": max(map(int, data.last_games(arm, game)), default=None),
                }
            )
    caption = (
        "Scores of the last network. Our maximum is the best single game of any seed (C13). "
        + curves.note(data, data.arms, data.games(), "brackets")
        + atari.scale_warning(data)
    )
    sheet.table("chen_table1", "Chen Table 1: test scores", caption, rows)


def _fig2(sheet: Sheet, data: StudyRuns) -> None:
    arms = EVERY_GAME_ARMS
    if not (games := data.games(arms)):
        return
    note = curves.note(data, arms, games)
    caption = (
        "The paper's epochs are equal numbers of steps. Its text says that LDF-IPER leads "
        f"LDF-PER, DF-PER and PER in that order. Broken lines are our controls. {note}"
    )
    figure = curves.by_game(data, arms, games, curves.evaluation(), SCORE)
    sheet.figure("chen_fig2", "Chen Fig. 2: score against steps", caption, figure)
    caption = f"A longer skip plays more of the game in the same number of steps (C3). {note}"
    figure = curves.by_game(
        data, arms, games, curves.evaluation(x="frames"), SCORE, "Frames played"
    )
    sheet.figure("chen_fig2_frames", "Chen Fig. 2, against frames", caption, figure)


def _seaquest(sheet: Sheet, data: StudyRuns) -> None:
    if not (games := data.game_or_stand_in("seaquest", PAPER_ARMS)):
        return
    runs = [run for arm in PAPER_ARMS for run in data.runs(arm, games[0])[:1]]
    if shots := [(data.label(run.arm), run.screenshots[0]) for run in runs if run.screenshots]:
        theirs = [
            f"{published.stated('chen', f'fig3_seaquest_score_{method}'):.0f} for {method}"
            for method in CHEN_METHODS.values()
        ]
        caption = (
            f"The first seed, halfway through training. The paper's screens show {listed(theirs)}. "
            "One screen says how far a game has gone, not how well its agent plays."
        )
        sheet.figure("chen_fig3", "Chen Fig. 3: Seaquest", caption, atari.screens(shots, 4))
    series = curves.evaluation("mean_q")
    figure = curves.by_game(data, PAPER_ARMS, games, series, "Mean best Q-value", height_inches=1.6)
    caption = (
        "The paper shows Seaquest, with LDF-IPER highest and PER lowest. With one discount per "
        "decision, a longer skip gathers more reward per step, so a higher Q-value need not mean a "
        f"better policy (C4). {curves.note(data, PAPER_ARMS, games)}"
    )
    sheet.figure("chen_fig4", "Chen Fig. 4: Q-values", caption, figure)


def _fig5(sheet: Sheet, data: StudyRuns) -> None:
    if not (games := data.game_or_stand_in("seaquest", EXPONENT_ARMS)):
        return
    arms = [*EXPONENT_ARMS, "constant_bonus"]
    figure = curves.by_game(data, arms, games, curves.evaluation(), SCORE, height_inches=1.6)
    settings = data.experiments["ldf_iper", games[0]].settings
    caption = (
        f"LDF-IPER-DDQN has the exponents ({settings.alpha:g}, {settings.beta[0][1]:g}), which the "
        "paper finds slightly best on Seaquest. Its text does not name the other two pairs, so "
        "they are our guess (C11). The constant bonus is our control (C5). "
        + curves.note(data, arms, games)
    )
    sheet.figure("chen_fig5", "Chen Fig. 5: PER's exponents", caption, figure)


def _skips(sheet: Sheet, data: StudyRuns) -> None:
    arms = data.present(["df_per", "ldf_per", "ldf_iper"])
    if not arms:
        return
    games = data.games(arms)
    figure, axes = style.panels(
        [game_title(game) for game in games], "Skip (frames)", "Training decisions (%)", 4, 1.1
    )
    width = 1 / len(arms)
    for panel, game in zip(axes, games, strict=True):
        for index, arm in enumerate(arms):
            counts = sum((Counter(run.skip_counts) for run in data.runs(arm, game)), Counter[int]())
            if counts:
                skips, decisions = np.array(sorted(counts.items())).T
                x, height = skips + (index + 0.5) * width - 0.5, 100 * decisions / decisions.sum()
                panel.bar(x, height, width, color=style.look(data, arm)["color"], linewidth=0)
        panel.set(ylim=(0, 100), xticks=[4, 12, 20], xlim=(2.5, 22.5))
    style.arm_legend(figure, data, arms)
    caption = (
        "All seeds and all of training, exploration included. Under eq. 13 the greedy action ranks "
        "top, so it takes the longest skip in every state (C2)."
    )
    sheet.figure("skips", "The skips taken", caption, figure)


def _budgets(sheet: Sheet, data: StudyRuns) -> None:
    rows: list[Row] = []
    for arm in data.present(EVERY_GAME_ARMS):
        spent = [
            (r.steps, r.frames, r.updates, r.provenance.train_seconds) for r in data.all_runs([arm])
        ]
        steps, frames, updates, seconds = map(float, np.mean(spent, axis=0))
        rows.append(
            {
                "Agent": data.label(arm),
                "Runs": len(spent),
                "Steps": round(steps),
                "Frames": round(frames),
                "Updates": round(updates),
                "Frames per step": frames / steps,
                "Time (s)": seconds,
            }
        )
    caption = "Means over an agent's runs. Time is a run's share of its job, evaluation included."
    sheet.table("budgets", "What each agent spent", caption, rows)


def draw(sheet: Sheet, data: StudyRuns) -> None:
    _fig2(sheet, data)
    _seaquest(sheet, data)
    _fig5(sheet, data)
    _table1(sheet, data)
    atari.aggregates(sheet, data, EVERY_GAME_ARMS, "last_score")
    _skips(sheet, data)
    _budgets(sheet, data)
