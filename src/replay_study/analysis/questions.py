"""What the papers did not ask: our controls, and how often chance gives their findings."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from replay_study.analysis import cartpole, published, statistics
from replay_study.analysis.claims import Claim, Claims
from replay_study.analysis.data import Library
from replay_study.analysis.measures import raw, samples
from replay_study.analysis.sheet import Row, Sheet
from replay_study.analysis.statistics import Array
from replay_study.analysis.verdicts import Verdict, judge
from replay_study.analysis.wording import p_value

REPLICAS = 10_000
ANSWERS = {Verdict.SUPPORTED: "yes", Verdict.CONTRADICTED: "no, the reverse"}

_STEPS: dict[str, Any] = {
    "paper": "zhao",
    "measure": "capped_steps",
    "direction": "lower",
    "margin": 2_000,
}
_CASES = _STEPS | {"study": "cartpole_cases"}
_POOL = _STEPS | {"study": "cartpole_pool_size"}
_POOL_AND_CASES = _POOL | {"control_study": "cartpole_cases"}
_ORDER = _STEPS | {"study": "cartpole_order"}
_GAMES: dict[str, Any] = {"statistic": "iqm", "relative_margin": 0.05}
_SKIP = _GAMES | {"paper": "chen", "study": "atari_frame_skip", "gate": "per_learns"}
_SEAQUEST = _SKIP | {"environments": ["seaquest"]}
_RULES = _GAMES | {
    "paper": "unno",
    "study": "atari_pruning_rules",
    "gate": "fifo_loses",
    "measure": "evaluation_area",
}
_METHOD = "surprise_on_policy"
_SAME_AS_CONTROL = ("plain_return", "falling")  # that reading has a discount of 1
_QUESTIONS: list[tuple[str, str, str, dict[str, Any]]] = [
    ("Does PER converge before uniform replay?", "case_a", "uniform", _CASES),
    ("Do the best episodes beat ten uniform ones?", "case_b", "uniform_episodes", _CASES),
    ("Does twice sampling converge before PER?", "n40", "case_a", _POOL_AND_CASES),
    ("Does twice sampling converge before uniform replay?", "n40", "uniform", _POOL_AND_CASES),
    ("Does the plain return help (Z1)?", "plain_return", "n40", _POOL),
    ("Does merging repeats help (Z4)?", "merged_repeats", "n40", _POOL),
    ("Do the weights as printed help (Z5)?", "printed_weights", "n40", _POOL),
    (
        "Does return first beat a small reversed pool?",
        "return_then_td",
        "td_then_return_small",
        _ORDER,
    ),
    ("Does LDF beat a fixed long skip?", "ldf_per", "fixed_skip", _SKIP),
    ("Does a fixed long skip beat PER's short one?", "fixed_skip", "per", _SKIP),
    ("Does LDF beat PER at equal frames?", "ldf_equal_frames", "per", _SKIP),
    ("Does IPER beat a constant bonus?", "ldf_iper", "constant_bonus", _SEAQUEST),
    ("Does pruning beat random eviction?", _METHOD, "random", _RULES),
    ("Does pruning beat FIFO with at least its bytes?", _METHOD, "fifo_equal_bytes", _RULES),
    ("Does w beat a constant weight?", _METHOD, "constant_weight", _RULES),
    ("Does pruning beat FIFO at the paper's capacity?", f"{_METHOD}_10k", "fifo_10k", _RULES),
]


def _controls(sheet: Sheet, library: Library, claims: Claims) -> None:
    questions = [
        Claim(id=number, text=text, arm=arm, control=control, family=fields["paper"], **fields)
        for number, (text, arm, control, fields) in enumerate(_QUESTIONS, 1)
        if arm in library[fields["study"]].arms
    ]
    rows: list[Row] = [
        {
            "Question": finding.claim.text,
            "Reading": finding.short_reading,
            "Difference": finding.effect,
            "Unit": finding.claim.unit,
            "Basis": finding.basis + " †" * finding.mixed_hardware,
            "Holm p": None if finding.obstacle else p_value(finding.corrected_p),
            "Answer": finding.obstacle or ANSWERS.get(finding.verdict, finding.verdict),
        }
        for judgement in judge(claims.model_copy(update={"claims": questions}), library)
        for finding in judgement.findings
        if finding.effect and (finding.claim.arm, finding.short_reading) != _SAME_AS_CONTROL
    ]
    caption = (
        "The first method named minus the second, with 95% intervals: in capped steps on CartPole, "
        "the last score for frame skip and the mean evaluation for pruning. The claims' rules "
        "apply, with one Holm family for each paper and reading. These questions are not among the "
        "claims fixed beforehand. The falling reading has no discount, so there the plain return "
        "is no other method. A dagger marks mixed hardware."
    )
    sheet.table("controls", "Our controls", caption, rows)


# Each takes [arm, replica, seed] steps, infinite where a run never converged, and the budget.
Pattern = Callable[[Array, float], NDArray[np.bool_]]


def rising_means(steps: Array, budget_steps: float) -> NDArray[np.bool_]:
    means = np.minimum(steps, budget_steps).mean(axis=2)
    return (np.diff(means, axis=0) > 0).all(axis=0)


def _printed_failure_gap(steps: Array, _: float) -> NDArray[np.bool_]:
    first, second = np.isinf(steps).sum(axis=2)
    return second - first >= np.ptp(published.zhao_order_table().runs_not_converged_of_10)


def _patterns() -> list[tuple[str, str, list[str], Pattern]]:
    printed = published.zhao_steps_to_converge()
    pools = sorted((arm for arm in printed if arm[1:].isdigit()), key=printed.__getitem__)
    orders = ["return_then_td", "td_then_return"]
    return [
        ("Fig. 2: B before A", "cartpole_cases", ["case_b", "case_a"], rising_means),
        (
            "Fig. 2: B, then A, then C",
            "cartpole_cases",
            ["case_b", "case_a", "case_c"],
            rising_means,
        ),
        ("Table 1: 40 before 8", "cartpole_pool_size", ["n40", "n8"], rising_means),
        ("Table 1: all six in the printed order", "cartpole_pool_size", pools, rising_means),
        ("Table 2: return first is faster", "cartpole_order", orders, rising_means),
        (
            "Table 2: the printed gap in failures, or more",
            "cartpole_order",
            orders,
            _printed_failure_gap,
        ),
    ]


def replica_percent(arms: list[Array], pattern: Pattern, seeds: int, budget_steps: float) -> float:
    """How often a study with `seeds` runs an arm, drawn from ours, shows the pattern."""
    generator = np.random.default_rng(0)
    drawn = np.array([generator.choice(steps, (REPLICAS, seeds)) for steps in arms])
    return float(100 * pattern(drawn, budget_steps).mean())


def _ten_seeds(sheet: Sheet, library: Library) -> None:
    seeds = int(published.stated("zhao", "runs_per_setting"))
    budget_steps = published.stated("zhao", "cartpole_max_steps")
    rows: list[Row] = []
    for text, study, names, pattern in _patterns():
        for suffix, reading in cartpole.READINGS.items():
            arms = []
            for name in names:
                steps, solved = (
                    raw(library[study], name + suffix, cartpole.ENV, measure)
                    for measure in ("capped_steps", "solved")
                )
                arms.append(np.where(solved, steps, np.inf))
            if min(map(len, arms)) >= 2 * seeds:  # fewer would only replay the sample itself
                pooled = [np.concatenate(arms)] * len(arms)
                rows.append(
                    {
                        "The paper's finding": text,
                        "Reading": reading,
                        "From our arms (%)": replica_percent(arms, pattern, seeds, budget_steps),
                        "By chance (%)": replica_percent(pooled, pattern, seeds, budget_steps),
                    }
                )
    caption = (
        f"Of {REPLICAS:,} studies with the paper's {seeds} runs an arm, drawn with replacement "
        "from our seeds, the share that shows its finding; order is by capped mean steps. For the "
        "last column every arm draws from the same pooled runs, so that no method differs."
    )
    sheet.table("ten_seeds", "How often ten seeds show Zhao et al.'s ordering", caption, rows)


def _sign_tests(sheet: Sheet, library: Library) -> None:
    counts = {"The paper": published.unno_games_won()}
    data = library["atari_pruning"]
    wins, losses = statistics.wins_and_losses(
        *(samples(data, arm, "best_score") for arm in (_METHOD, "fifo"))
    )
    if wins + losses and data.scale != "quick":
        counts[f"Ours ({data.scale} scale)"] = wins, wins + losses
    rows: list[Row] = [
        {
            "Source": source,
            "Games won": won,
            "Games decided": games,
            "Share (%)": (share := statistics.percent(won, games)),
            "Chance of a split this uneven": p_value(share.p),
        }
        for source, (won, games) in counts.items()
    ]
    caption = (
        "Exact 95% intervals and two-sided sign tests, as if each game were a coin toss. Beating "
        "FIFO of the same capacity says nothing about matching the unrestricted agent."
    )
    sheet.table("sign_tests", "How likely is the count of games won?", caption, rows)


def draw(sheet: Sheet, library: Library, claims: Claims) -> None:
    _ten_seeds(sheet, library)
    _sign_tests(sheet, library)
    _controls(sheet, library, claims)
