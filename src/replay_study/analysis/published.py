"""The papers' printed numbers, and the reference scores that put games on one scale."""

from functools import cache

import pandas as pd

from replay_study.errors import UserError
from replay_study.files import EXPERIMENTS

ZHAO_METHODS = {"ddqn": "DDQN", "per": "PER", "twice": "twice_sampling"}
CHEN_METHODS = {
    "per": "PER-DDQN",
    "df_per": "DF-PER-DDQN",
    "ldf_per": "LDF-PER-DDQN",
    "ldf_iper": "LDF-IPER-DDQN",
}
GAME_TITLES = {
    "cartpole": "CartPole",
    "hero": "H.E.R.O.",
    "jamesbond": "James Bond",
    "ms_pacman": "Ms. Pac-Man",
    "qbert": "Q*bert",
    "up_n_down": "Up'n Down",
    "wizard_of_wor": "Wizard of Wor",
}


@cache
def table(name: str) -> pd.DataFrame:
    """A CSV file of `experiments/published/`. Callers share it, and must not change it."""
    path = EXPERIMENTS / "published" / f"{name}.csv"
    try:
        return pd.read_csv(path)
    except (OSError, ValueError) as error:
        raise UserError(f"cannot read {path}; restore it from git") from error


def stated(paper: str, quantity: str) -> float:
    """A number from a paper's running text."""
    rows = table("in_text_figures")
    return float(rows.value[(rows.paper == paper) & (rows.quantity == quantity)].iloc[0])


@cache
def by_game(name: str, column: str) -> pd.DataFrame:
    """A table with a row per game and a column per method, both in printed order."""
    rows = table(name)
    wide = rows.pivot(index="rom", columns="method", values=column)
    return wide.loc[rows.rom.unique(), rows.method.unique()]


def zhao_scores() -> pd.DataFrame:
    return by_game("zhao_table4_raw_scores", "score")


def chen_scores(column: str = "mean_score") -> pd.DataFrame:
    return by_game("chen_table1_test_scores", column)


@cache
def random_and_human() -> pd.DataFrame:
    return table("reference/atari57_random_human").set_index("rom")


def score_range(study: str, game: str) -> tuple[float, float] | None:
    """Random play's score and its distance from a human's. Zhao et al. print their own."""
    scores = zhao_scores() if study == "atari_twice" else random_and_human()
    if game not in scores.index:
        return None
    random, human = float(scores.at[game, "random"]), float(scores.at[game, "human"])
    return random, abs(human - random)


def normalized(study: str, scores: pd.Series) -> pd.Series:
    """Published scores, indexed by game, in percent of human (Zhao et al., eq. 9)."""
    ranges = pd.DataFrame([score_range(study, game) for game in scores.index], scores.index)
    return 100 * (scores - ranges[0]) / ranges[1]


def zhao_order_table() -> pd.DataFrame:
    """Table 2, with the mean that counts each failure as the whole budget (Z8)."""
    rows = table("zhao_table2_sampling_order").set_index("order")
    failed = rows.runs_not_converged_of_10 / stated("zhao", "runs_per_setting")
    budget_steps = stated("zhao", "order_experiment_max_steps")
    return rows.assign(capped=(1 - failed) * rows.mean_steps_to_converge + failed * budget_steps)


def zhao_steps_to_converge() -> dict[str, float]:
    """The printed means of Fig. 2 and Tables 1 and 2, by our arms' names."""
    pools = table("zhao_table1_episodes_sampled").set_index("episodes_sampled")
    return {
        **{f"case_{c.lower()}": stated("zhao", f"case_{c}_steps_to_converge") for c in "AB"},
        **{f"n{size}": steps for size, steps in pools.mean_steps_to_converge.items()},
        **zhao_order_table().mean_steps_to_converge,
    }


def zhao_agreement_percent(half: str) -> float:
    agreeing = stated("zhao", f"effective_actions_{half}_return_half")
    return 100 * agreeing / stated("zhao", "transitions_drawn_per_half")


def unno_games_won() -> tuple[int, int]:
    return int(stated("unno", "games_better_than_fifo")), int(stated("unno", "games_used"))


def values(study: str, arm: str, measure: str) -> dict[str, float]:
    """What the paper prints for one of our measures, by game; empty where it prints nothing."""
    match study, measure:
        case "atari_twice", "peak_score" if arm in ZHAO_METHODS:
            return dict(normalized(study, zhao_scores()[ZHAO_METHODS[arm]]))
        case "atari_frame_skip", "last_score" if arm in CHEN_METHODS:
            return dict(normalized(study, chen_scores()[CHEN_METHODS[arm]]))
        case _, "capped_steps":
            steps = zhao_steps_to_converge() | dict(zhao_order_table().capped)
            return {"cartpole": steps[arm]} if arm in steps else {}
        case "cartpole_cases", "solved":
            return {"cartpole": 100.0 * (arm in zhao_steps_to_converge())}
        case _, "agreement_gap":
            return {"cartpole": zhao_agreement_percent("high") - zhao_agreement_percent("low")}
    return {}


def game_title(env: str) -> str:
    default = env.replace("_", " ").title() if env in random_and_human().index else env
    return GAME_TITLES.get(env, default)
