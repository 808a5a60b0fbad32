"""Curves and comparisons for a user's own study file."""

from replay_study.analysis import curves, published, statistics
from replay_study.analysis.data import StudyRuns, hardware
from replay_study.analysis.measures import MEASURES, raw, samples
from replay_study.analysis.sheet import Row, Sheet
from replay_study.analysis.statistics import ALPHA, Effect, Samples, over_seeds
from replay_study.analysis.wording import p_value


def _measures(data: StudyRuns, env: str) -> list[str]:
    settings = [e.settings for e in data.experiments.values() if e.env == env]
    measures = ["last_score"]
    # A run that stops on converging has a shorter curve, whose mean compares with no other.
    if not any(each.stop_when_solved for each in settings):
        measures.append("training_area")
    if all(each.solved_return is not None for each in settings):
        measures += ["capped_steps", "solved"]
    return measures


def _comparisons(data: StudyRuns) -> list[Row]:
    controls = list(dict.fromkeys(e.arm for e in data.experiments.values() if e.baseline))
    controls = controls or data.arms[:1]
    games = [game for game in data.games() if published.score_range(data.name, game)]
    found: list[tuple[Row, Effect]] = []

    def add(place: str, measure: str, statistic: str, values: dict[str, Samples]) -> None:
        (arm, ours), (control, theirs) = values.items()
        if shared := statistics.shared_games(ours, theirs):
            effect = statistics.difference(ours, theirs, statistic)
            mixed = any(len(hardware(data.all_runs(values, [game]))) > 1 for game in shared)
            row: Row = {
                "Environment": place + " †" * mixed,
                "Arm": data.label(arm),
                "Baseline": data.label(control),
                "Measure": measure,
                "Arm minus baseline": effect,
                "Chance higher (%)": statistics.probability_of_improvement(ours, theirs),
            }
            found.append((row, effect))

    for pair in ((a, c) for a in data.arms if a not in controls for c in controls):
        if len(games) > 1:
            scores: dict[str, Samples] = {a: samples(data, a, "last_score", games) for a in pair}
            add("All games", "last score, % of human, interquartile mean", "iqm", scores)
        for env in data.games():
            for measure in _measures(data, env):
                scores = {arm: {env: raw(data, arm, env, measure)} for arm in pair}
                add(published.game_title(env), MEASURES[measure].title, "mean", scores)

    tested = [(row, effect) for row, effect in found if effect.has_interval]
    for (row, effect), p in zip(tested, statistics.holm([e.p for _, e in tested]), strict=True):
        direction = "higher" if effect.value > 0 else "lower"
        row |= {"Holm p": p_value(p), "The arm is": direction if p < ALPHA else "not told apart"}
    return [row for row, _ in found]


def draw(sheet: Sheet, data: StudyRuns) -> None:
    envs = data.games()
    note = curves.note(data, data.arms, envs)
    figure = curves.by_game(data, data.arms, envs, curves.training(), "Mean training score")
    sheet.figure("curves", "Training curves", note, figure)
    if any(e.kind == "periodic" for run in data.all_runs() for e in run.evaluations):
        figure = curves.by_game(data, data.arms, envs, curves.evaluation(), "Mean evaluation score")
        sheet.figure("evaluations", "Evaluation curves", note, figure)
    rows: list[Row] = [
        {
            "Environment": published.game_title(env),
            "Arm": data.label(arm),
            "Runs": len(runs),
            **{
                MEASURES[measure].title.capitalize(): over_seeds(raw(data, arm, env, measure))
                for measure in _measures(data, env)
            },
        }
        for env in envs
        for arm in data.arms
        if (runs := data.runs(arm, env))
    ]
    caption = "Scores are raw, and runs converged are in percent. "
    sheet.table("scores", "Scores", caption + curves.note(data, data.arms, envs, "brackets"), rows)
    caption = (
        "Each arm against each baseline, or against the first arm where the study names none. "
        f"Intervals are 95%, and need {statistics.FEWEST_UNITS} seeds or games; Holm's correction "
        "covers the table. A dagger marks runs on different devices or precisions."
    )
    sheet.table("comparison", "Comparison with the baselines", caption, _comparisons(data))
