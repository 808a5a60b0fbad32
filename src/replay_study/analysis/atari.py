"""Exhibits that the Atari studies share."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from replay_study.analysis import statistics, style
from replay_study.analysis.data import StudyRuns
from replay_study.analysis.measures import MEASURES, samples
from replay_study.analysis.sheet import Row, Sheet
from replay_study.analysis.statistics import Samples
from replay_study.analysis.wording import counted, seed_range, show
from replay_study.results.records import Screenshot

STATISTIC_TITLES = {"mean": "Mean", "median": "Median", "iqm": "Interquartile mean"}


def budget_percent(data: StudyRuns) -> float:
    """This scale's steps as a percentage of the paper's."""
    (arm, env), ours = next(iter(data.experiments.items()))
    return 100 * ours.settings.budget / data.study.experiment(arm, env, "paper").settings.budget


def scale_warning(data: StudyRuns) -> str:
    """For any caption that sets our scores beside the paper's."""
    if data.scale == "paper":
        return ""
    return (
        f" The runs are not like for like: ours have {budget_percent(data):.2g}% of the steps, "
        "a smaller network and shorter evaluation games."
    )


def on_shared_games(data: StudyRuns, arms: Sequence[str], measure: str) -> dict[str, Samples]:
    """Each arm's scores on the games that all have, so that their aggregates compare."""
    found = {arm: values for arm in arms if (values := samples(data, arm, measure))}
    games = statistics.shared_games(*found.values()) if found else []
    return {arm: {game: found[arm][game] for game in games} for arm in found} if games else {}


def basis(scores: Sequence[Samples]) -> str:
    """The games and seeds behind aggregates, and how their intervals were made."""
    seeds = seed_range(len(values) for arm in scores for values in arm.values())
    method = {
        "seeds": "95% intervals from a bootstrap of seeds within games",
        "games": "95% intervals from a bootstrap of games",
        None: "too few of either for an interval",
    }[statistics.resampling_unit(*scores)]
    return f"{counted(len(scores[0]), 'game')} that all these arms ran, {seeds} each; {method}."


def aggregates(sheet: Sheet, data: StudyRuns, arms: Sequence[str], measure: str) -> None:
    """Three aggregates and the chance of beating the first arm, then performance profiles."""
    if not (scores := on_shared_games(data, arms, measure)):
        return
    first = next(iter(scores))
    rows: list[Row] = [
        {
            "Method": data.label(arm),
            **{name: statistics.aggregate(values, key) for key, name in STATISTIC_TITLES.items()},
            f"Chance to beat {data.label(first)} (%)": (
                statistics.probability_of_improvement(values, scores[first])
                if arm != first
                else None
            ),
        }
        for arm, values in scores.items()
    ]
    what = f"The {MEASURES[measure].title} in percent of human, on {basis([*scores.values()])}"
    sheet.table("aggregates", "Scores over all games", what, rows)

    pooled = np.concatenate([seeds for arm in scores.values() for seeds in arm.values()])
    # One game far above human would otherwise squeeze all the others against the axis.
    low, high = (
        np.quantile(pooled, [0.03, 0.93]) if len(pooled) > 30 else (min(pooled), max(pooled))
    )
    thresholds = np.linspace(low - 1, high + 1, 200)
    figure, (panel,) = style.panels(
        [""], "Score threshold (% of human)", "Runs above it (%)", height_inches=1.7
    )
    for arm, values in scores.items():
        profile = statistics.performance_profile(values, thresholds)
        panel.plot(thresholds, profile, drawstyle="steps-post", **style.look(data, arm))
    style.arm_legend(figure, data, list(scores))
    caption = "The runs of the table above, each game weighing the same. No interval is drawn."
    sheet.figure("profiles", "Performance profiles", caption, figure)


def screens(shots: Sequence[tuple[str, Screenshot]], columns: int) -> Figure:
    """Titled screenshots in a grid."""
    titles = [title for title, _ in shots]
    figure, axes = style.panels(titles, columns=columns, height_inches=1.7)
    figure.set_figheight(figure.get_figheight() - 0.4)  # no legend and no axis labels
    for panel, (_, shot) in zip(axes, shots, strict=True):
        image = Image.open(io.BytesIO(base64.b64decode(shot.png_base64))).convert("RGB")
        panel.imshow(np.asarray(image), interpolation="none")
        panel.set(xticks=[], yticks=[], frame_on=False)
        panel.set_xlabel(f"step {shot.step:,}, score {show(int(shot.score))}", fontsize=6)
    return figure
