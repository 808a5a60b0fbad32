"""Zhao et al.'s Atari tables and figures."""

import numpy as np

from replay_study.analysis import atari, curves, published, statistics, style
from replay_study.analysis.data import StudyRuns
from replay_study.analysis.measures import column, raw, samples
from replay_study.analysis.published import ZHAO_METHODS, game_title
from replay_study.analysis.sheet import Row, Sheet
from replay_study.analysis.statistics import over_seeds
from replay_study.analysis.wording import Printed, seed_range

HISTOGRAM_BINS = 20
TRAINING_SCORE = "Mean score of recent training games"


def _screenshots(sheet: Sheet, data: StudyRuns) -> None:
    shots = [
        (game_title(game), screenshots[0])
        for game in data.games(["twice"])
        if (screenshots := data.runs("twice", game)[0].screenshots)
    ]
    if shots:
        caption = "Our twice-sampling agent in training, first seed."
        sheet.figure("zhao_fig3", "Zhao Fig. 3: the games", caption, atari.screens(shots, 6))


def _exploration(sheet: Sheet, data: StudyRuns) -> None:
    scales = {data.scale: f"This report ({data.scale} scale)", "paper": "The paper's scale"}
    figure, axes = style.panels(list(scales.values()), "Training steps", "ε", height_inches=1.1)
    for panel, scale in zip(axes, scales, strict=True):
        settings = data.study.experiment("twice", data.planned_games[0], scale).settings
        shares, values = np.array([*settings.epsilon, (1, settings.epsilon[-1][1])]).T
        panel.plot(shares * settings.budget, values, color=style.BLACK)
        panel.set(xlim=(0, None), ylim=(0, 1.02))
    caption = (
        "The paper's text says only that ε falls piecewise. The values at its scale are our "
        "reading, taken from OpenAI baselines."
    )
    sheet.figure("zhao_fig4", "Zhao Fig. 4: exploration", caption, figure)


def _centipede_curve(sheet: Sheet, data: StudyRuns) -> None:
    if not (games := data.game_or_stand_in("centipede", ["per"])):
        return
    figure = curves.by_game(data, ["per"], games, curves.training(), "Score", height_inches=1.4)
    for record in data.runs("per", games[0])[0].top_errors:
        figure.axes[0].axvline(record.step, color=style.BLACK, linestyle="--", linewidth=0.7)
    caption = (
        f"{TRAINING_SCORE}; the paper shows Centipede. Dashed lines mark the buffers of Fig. 6. "
        + curves.note(data, ["per"], games)
    )
    sheet.figure("zhao_fig5", "Zhao Fig. 5: a training curve", caption, figure)


def _top_errors(sheet: Sheet, data: StudyRuns) -> None:
    moments = [
        (game, records)
        for game in sorted(data.games(["per"]), key=lambda game: game != "centipede")
        for records in zip(*(run.top_errors for run in data.runs("per", game)), strict=False)
    ]
    if not moments:
        return
    titles = [f"{game_title(game)}, step {records[0].step:,}" for game, records in moments]
    figure, axes = style.panels(titles, "Return of the episode (clipped rewards)", "Transitions")
    for panel, (_, records) in zip(axes, moments, strict=True):
        returns = np.concatenate([record.episode_returns for record in records])
        weights = np.concatenate([record.transitions for record in records]) / len(records)
        if len(returns):
            # Clipped returns are whole numbers; other bin widths would comb the histogram.
            width = max(1, np.ceil(np.ptp([0, *returns]) / HISTOGRAM_BINS))
            edges = np.arange(min(0, returns.min()) - 0.5, returns.max() + width, width)
            panel.stairs(
                np.histogram(returns, edges, weights=weights)[0], edges, fill=True, color=style.BLUE
            )
    caption = (
        "The 30% of PER's buffer with the largest TD errors, by the return of their episode; mean "
        f"counts of {seed_range(len(records) for _, records in moments)}. The "
        "paper's text says that most lie in low-return episodes, with a tail of high ones."
    )
    sheet.figure("zhao_fig6", "Zhao Fig. 6: where large errors lie", caption, figure)


def _table3(sheet: Sheet, data: StudyRuns) -> None:
    if not (peak := atari.on_shared_games(data, data.arms, "peak_score")):
        return
    last = atari.on_shared_games(data, data.arms, "last_score")
    printed = published.table("zhao_table3_mean_normalized").set_index("method").iloc[:, 0]
    rows: list[Row] = [
        {"Score (% of human)": "Paper: mean of all its games"}
        | {data.label(arm): Printed(printed[ZHAO_METHODS[arm]]) for arm in peak}
    ]
    for network, scores in (("peak", peak), ("last", last)):
        rows.append(
            {"Score (% of human)": f"Ours: mean, {network} network"}
            | {data.label(arm): statistics.aggregate(values) for arm, values in scores.items()}
        )
    caption = (
        "The paper tests the network at the peak of the training curve, which flatters noisy "
        f"runs (Z11). Ours cover {atari.basis([*peak.values()])}{atari.scale_warning(data)}"
    )
    sheet.table("zhao_table3", "Zhao Table 3: mean normalized score", caption, rows)


def _tables4_and_5(sheet: Sheet, data: StudyRuns) -> None:
    scores = published.zhao_scores()
    percents = published.by_game("zhao_table5_normalized", "normalized_percent")
    ours = {arm: samples(data, arm, "peak_score") for arm in ZHAO_METHODS}
    table4: list[Row] = []
    table5: list[Row] = []
    for game in (game for game in data.games() if game in scores.index):
        score_row: Row = {"Game": game_title(game)}
        percent_row = dict(score_row)
        score_row |= {name.title(): Printed(scores.at[game, name]) for name in ("random", "human")}
        for arm, method in ZHAO_METHODS.items():
            theirs, own = f"{data.label(arm)}, paper", f"{data.label(arm)}, ours"
            score_row[theirs] = Printed(scores.at[game, method])
            score_row[own] = over_seeds(raw(data, arm, game, "peak_score"))
            percent_row[theirs] = Printed(percents.at[game, method])
            percent_row[own] = over_seeds(ours[arm].get(game, np.empty(0)))
        table4.append(score_row)
        table5.append(percent_row)
    note = curves.note(data, data.arms, data.games(), "brackets") + atari.scale_warning(data)
    caption = f"The peak network's mean score; random and human are the paper's. {note}"
    sheet.table("zhao_table4", "Zhao Table 4: raw scores", caption, table4)
    caption = f"Table 4 in percent of human, by the paper's own random and human scores. {note}"
    sheet.table("zhao_table5", "Zhao Table 5: normalized scores", caption, table5)


def _riverraid(sheet: Sheet, data: StudyRuns) -> None:
    for game in data.game_or_stand_in("riverraid", ["twice"]):
        if shots := [(game_title(game), shot) for shot in data.runs("twice", game)[0].screenshots]:
            caption = (
                "The paper shows three ways to score in Riverraid, to explain why its method loses "
                "there. Ours are fixed moments of the first seed's training, not chosen scenes."
            )
            sheet.figure("zhao_fig8", "Zhao Fig. 8: one game", caption, atari.screens(shots, 6))


def _effective_episodes(sheet: Sheet, data: StudyRuns) -> None:
    rows: list[Row] = []
    for game in data.games(["twice"]):
        sizes = [column(run, "effective_episodes") for run in data.runs("twice", game)]
        means = np.array([values.mean() for values in sizes if len(values)])
        rows.append({"Game": game_title(game), "Effective episodes": over_seeds(means)})
    caption = (
        "The effective number of episodes in the first draw, averaged over training (Z2). "
        + curves.note(data, ["twice"], data.games(), "bounds")
    )
    sheet.table("effective_episodes", "Episodes drawn from", caption, rows, printed=False)


def draw(sheet: Sheet, data: StudyRuns) -> None:
    _screenshots(sheet, data)
    _exploration(sheet, data)
    _centipede_curve(sheet, data)
    _top_errors(sheet, data)
    figure = curves.by_game(data, data.arms, data.games(), curves.training(), "Score")
    caption = (
        f"{TRAINING_SCORE}. The paper's text says that twice sampling needs fewer steps for the "
        f"same score on most games. {curves.note(data, data.arms, data.games())}"
    )
    sheet.figure("zhao_fig7", "Zhao Fig. 7: training curves", caption, figure)
    _table3(sheet, data)
    _tables4_and_5(sheet, data)
    _riverraid(sheet, data)
    atari.aggregates(sheet, data, ["per", "ddqn", "twice"], "peak_score")
    _effective_episodes(sheet, data)
