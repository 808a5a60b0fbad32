"""Our baselines and our random play, set beside scores from outside."""

import numpy as np

from replay_study.analysis import published
from replay_study.analysis.claims import Claims
from replay_study.analysis.data import Library, StudyRuns
from replay_study.analysis.measures import raw, samples
from replay_study.analysis.published import game_title
from replay_study.analysis.sheet import Row, Sheet
from replay_study.analysis.statistics import over_seeds
from replay_study.analysis.verdicts import check_gate
from replay_study.analysis.wording import Printed, counted, listed, show

# The alarm set before the runs: under half of DER's median, over at least this many games.
DER_FEWEST_GAMES = 10
# Random play differs from the published score when it is beyond both of these.
RANDOM_STANDARD_ERRORS = 3
RANDOM_HUMAN_SHARE = 0.02


def _data_efficient_rainbow(sheet: Sheet, data: StudyRuns) -> None:
    scores = published.table("reference/der_100k_scores").set_index("rom").score
    theirs = published.normalized(data.name, scores)
    ours = samples(data, "unrestricted", "last_score", scores.index)
    if not ours:
        return
    rows: list[Row] = [
        {
            "Game": game_title(game),
            "Ours": over_seeds(raw(data, "unrestricted", game, "last_score")),
            "DER": Printed(scores[game]),
            "Ours (% of human)": float(values.mean()),
            "DER (% of human)": float(theirs[game]),
        }
        for game, values in ours.items()
    ]
    own = float(np.median([values.mean() for values in ours.values()]))
    outside = float(theirs[list(ours)].median())
    if len(ours) < DER_FEWEST_GAMES or data.scale != "desk":
        outcome = f"The check applies at the desk scale, from {DER_FEWEST_GAMES} games on."
    elif own < outside / 2:
        outcome = "That is under half, the level at which we suspect the agent or its settings."
    else:
        outcome = "That is at least half, the level below which we would suspect a fault."
    steps = data.all_runs(["unrestricted"])[0].steps
    caption = (
        f"Our unrestricted Rainbow after {steps:,} steps beside data-efficient Rainbow (DER; van "
        "Hasselt et al., 2019) after 100,000, with an update every step, 20-step returns and "
        f"longer games. Over {counted(len(ours), 'shared game')} our median is {show(own)}% of "
        f"human and DER's {show(outside)}%. {outcome}"
    )
    sheet.table("der", "Rainbow against a published agent", caption, rows)


def random_play_differs(data: StudyRuns, game: str) -> bool:
    scores = data.random_play[game]
    if (reference := published.score_range(data.name, game)) is None or len(scores) < 2:
        return False
    error = scores.std(ddof=1) / np.sqrt(len(scores))
    allowed = max(RANDOM_STANDARD_ERRORS * error, RANDOM_HUMAN_SHARE * reference[1])
    return bool(abs(scores.mean() - reference[0]) > allowed)


def _random_play(sheet: Sheet, studies: list[StudyRuns]) -> None:
    rows: list[Row] = [
        {
            "Study": data.name,
            "Game": game_title(game),
            "Games played": len(scores),
            "Ours": float(scores.mean()),
            "Published": Printed(reference[0]),
            "Differs": "yes" if random_play_differs(data, game) else "no",
        }
        for data in studies
        for game, scores in data.random_play.items()
        if (reference := published.score_range(data.name, game))
    ]
    caption = "Mean score of uniformly random actions, under each study's evaluation cap."
    sheet.table("random_play", "Random play", caption, rows, printed=False)


def _study_checks(data: StudyRuns, claims: Claims) -> list[tuple[str, str]]:
    checks = []
    for name in sorted({c.gate for c in claims.claims if c.study == data.name and c.gate}):
        obstacle, sentence = check_gate(claims.gates[name], data, claims.rules.fewest_games_share)
        checks.append((f"Gate: {obstacle or 'passed'}", sentence))
    if not (games := [game for game in data.games() if game in data.random_play]):
        return checks
    unbeaten = [g for g in games if not any(data.beats_random(arm, g) for arm in data.arms)]
    differing = [
        f"{game_title(game)} ({show(float(data.random_play[game].mean()))} against "
        f"{show(Printed(reference[0]))})"
        for game in games
        if random_play_differs(data, game) and (reference := published.score_range(data.name, game))
    ]
    none = f"None of {counted(len(games), 'game')}"
    checks += [
        (
            "Games where no arm clearly beats random",
            f"{listed(map(game_title, unbeaten)) or none}.",
        ),
        ("Games where random play is off", f"{listed(differing) or none}."),
    ]
    return checks + [
        ("Other score units", f"{game_title(game)} is divided by {divisor:,} before normalizing.")
        for game in games
        if (divisor := data.score_divisor(game)) != 1
    ]


def draw(sheet: Sheet, library: Library, claims: Claims) -> None:
    studies = [data for name, data in library.items() if name.startswith("atari") and data.games()]
    rows: list[Row] = [
        {"Study": data.name, "Check": check, "Result": result}
        for data in studies
        for check, result in _study_checks(data, claims)
    ]
    caption = (
        "A study whose gate is not passed gives no verdict on scores. Games on which nothing was "
        "learned stay in every table. Random play is off when it differs by more than "
        f"{RANDOM_STANDARD_ERRORS} standard errors and {RANDOM_HUMAN_SHARE:.0%} of human. "
        "The published random agent holds an action for six frames (Mnih et al., 2015) and ours "
        "for the baseline's skip; that or a shorter cap on evaluation games can cause a gap. "
        "A difference between two arms does not depend on where random play lies."
    )
    sheet.table("baseline_checks", "Checks on the baselines", caption, rows)
    _random_play(sheet, studies)
    _data_efficient_rainbow(sheet, library["atari_pruning"])
