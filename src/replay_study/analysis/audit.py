"""The published tables, recomputed from their own printed numbers."""

import numpy as np
import pandas as pd
from scipy import stats

from replay_study.analysis import published
from replay_study.analysis.published import CHEN_METHODS, ZHAO_METHODS, game_title, stated
from replay_study.analysis.sheet import Row, Sheet
from replay_study.analysis.statistics import percent
from replay_study.analysis.wording import Printed, listed, p_value

FRAME_BYTES = 84 * 84
STACK_FRAMES = 4
Check = tuple[str, str]


def zhao_normalized() -> pd.DataFrame:
    scores = published.zhao_scores()[list(ZHAO_METHODS.values())]
    return scores.apply(lambda column: published.normalized("atari_twice", column))


def _zhao_aggregates(sheet: Sheet) -> None:
    printed = published.table("zhao_table3_mean_normalized").set_index("method").iloc[:, 0]
    recomputed = zhao_normalized()
    rows: list[Row] = [
        {"Score (% of human)": name}
        | {method.replace("twice_", "Twice "): Printed(round(v, 2)) for method, v in values.items()}
        for name, values in (
            ("Table 3, as printed", printed),
            ("Mean, from Table 4", recomputed.mean()),
            ("Median, from Table 4", recomputed.median()),
        )
    ]
    caption = "Equation 9 applied to Table 4, with its own random and human scores."
    sheet.table("audit_zhao_table3", "Zhao Table 3, recomputed", caption, rows)


def _zhao_atari() -> list[Check]:
    scores, recomputed = published.zhao_scores(), zhao_normalized()
    earlier = published.table("reference/literature_200m_zhao_games")
    same = earlier[[scores.at[r.rom, r.method] == r.score for r in earlier.itertuples()]]
    quoted = set(zip(same.rom, same.method, strict=True))
    cells = [(game, method) for game in scores.index for method in ("DDQN", "PER")]
    others = [
        f"{game_title(game)} {method}" for game, method in cells if (game, method) not in quoted
    ]
    # Would the first publication's scores in the unmatched cells give Table 3's figure?
    first = earlier[earlier.source.str.startswith("van Hasselt")].set_index("rom").score
    swapped = [game for game in scores.index if (game, "DDQN") not in quoted]
    restored = scores.DDQN.where(~scores.index.isin(swapped), first)
    lead = recomputed.twice_sampling - recomputed.PER
    gaps = (published.by_game("zhao_table5_normalized", "normalized_percent") - recomputed).abs()
    humans = published.random_and_human().human[scores.index]
    return [
        (
            "Are Table 4's baselines new runs?",
            f"{len(quoted)} of {len(cells)} scores equal those of van Hasselt et al. (2016) or "
            f"Hessel et al. (2018) to the last digit; the others are {listed(others)}. The paper "
            "says that it quotes earlier work except where its own tests differed, without "
            "marking the cells. So the table mostly compares different groups' code.",
        ),
        (
            "Why does Table 3's DDQN differ?",
            f"With van Hasselt et al.'s {listed(map(game_title, swapped))} in place of Table 4's, "
            f"the mean is {published.normalized('atari_twice', restored).mean():.2f}.",
        ),
        (
            "Where does the lead over PER come from?",
            f"Twice sampling is ahead on {(lead > 0).sum()} of {len(lead)} games. "
            f"{game_title(lead.idxmax())} gives {lead.max() / lead.sum():.0%} of the mean lead.",
        ),
        (
            "Does Table 5 follow from Table 4?",
            f"The largest gap is {gaps.max().max():.2f} points; {(gaps > 0.02).sum().sum()} of "
            f"{gaps.size} cells are off by more than 0.02.",
        ),
        (
            "Are the human scores the usual ones?",
            f"{(scores.human != humans).sum()} of {len(humans)} differ from the 30-minute scores "
            "in DQN Zoo. We normalize this study with the paper's own.",
        ),
    ]


def _zhao_cartpole() -> list[Check]:
    steps, order = published.zhao_steps_to_converge(), published.zhao_order_table()
    runs = int(stated("zhao", "runs_per_setting"))
    failures = list(order.runs_not_converged_of_10)
    fisher = stats.fisher_exact([[failed, runs - failed] for failed in failures]).pvalue
    times = published.table("zhao_table1_episodes_sampled").set_index("episodes_sampled")
    decimals = (times.mean_runtime_s % 1).round(4)
    twins = [f"N = {size}" for size in decimals.index[decimals.duplicated(keep=False)]]
    high, low = (published.zhao_agreement_percent(half) for half in ("high", "low"))
    return [
        (
            "How large is the noise?",
            f"The adopted method takes {steps['n40']:,.0f} steps in Table 1 and "
            f"{steps['return_then_td']:,.0f} in Table 2, a gap of "
            f"{steps['n40'] - steps['return_then_td']:,.0f}. N = 40 and 48 differ by "
            f"{steps['n48'] - steps['n40']:,.0f}, and the two orders by "
            f"{steps['td_then_return'] - steps['return_then_td']:,.0f}. No spread is printed.",
        ),
        (
            "Do Table 2's failure counts differ?",
            f"{failures[0]} against {failures[1]} of {runs} gives p = {p_value(fisher)} (Fisher, "
            "two-sided). With failures counted as the whole budget, the means are "
            f"{listed(f'{mean:,.0f}' for mean in order.capped)}.",
        ),
        ("Are Table 1's run times distinct?", f"{listed(twins)} share all four decimals."),
        (
            "Is the effective-action excess right?",
            f"The counts give {high / low - 1:.1%}, against "
            f"{stated('zhao', 'excess_effective_actions_percent')}% printed. The halves agree with "
            f"the reference on {high:.1f}% and {low:.1f}% of choices between two actions.",
        ),
    ]


def _chen() -> list[Check]:
    means, maxima = published.chen_scores(), published.chen_scores("max_score")
    above = [
        f"{game_title(game)}, {method}: mean {means.at[game, method]:,}, maximum "
        f"{maxima.at[game, method]:,}"
        for game in means.index
        for method in means
        if means.at[game, method] > maxima.at[game, method]
    ]
    ordered = (np.diff(means) > 0).all(axis=1) & (np.diff(maxima) > 0).all(axis=1)
    outside = published.table("reference/slm_lab_ddqn_per_10m_steps").set_index("rom").score
    ahead = outside[means.index] > means[CHEN_METHODS["ldf_iper"]]
    actions = published.table("reference/chen_action_sets").minimal_actions
    greedy = stated("chen", "k_min") + (actions - 1) * (stated("chen", "A_max") // actions)
    longest, short = stated("chen", "ldf_k_max"), stated("chen", "fixed_skip")
    return [
        ("Does a mean exceed its maximum?", f"{listed(above)}." if above else "No."),
        (
            "Are the maxima averages, as defined?",
            f"{(maxima % 5 == 0).sum().sum()} of {maxima.size} are multiples of 5 and "
            f"{(maxima % 10 == 0).sum().sum()} of 10, as single games' scores would be.",
        ),
        (
            "How regular is the order?",
            f"{ordered.sum()} of {len(means)} games show the same strict order in both columns. "
            "No seeds or spread are given.",
        ),
        (
            "How strong is the baseline?",
            "At the same number of steps, SLM Lab's double DQN with PER (skip 4, other settings) "
            f"scores above the paper's best agent on {ahead.sum()} of {len(ahead)} games.",
        ),
        (
            "How dynamic is the skip?",
            f"By eq. 13 a greedy action always lasts {greedy.min():.0f} to {greedy.max():.0f} "
            f"frames, set by the game alone: {greedy.min() / short:.3g} to "
            f"{greedy.max() / short:.3g} times PER's play per step. The stated maximum of "
            f"{longest:.0f} is reached on {(greedy == longest).sum()} games.",
        ),
    ]


def _unno() -> list[Check]:
    won, games = published.unno_games_won()
    return [
        (
            "Does the count show no loss?",
            f"{won} of {games} (sign test, p = {p_value(percent(won, games).p)}) compares with "
            f"restricted FIFO, and leaves {games - won} games unimproved. The text has no table of "
            "scores, and no count against the unrestricted agent.",
        ),
        (
            "Is memory measured in bytes?",
            f"No, in transitions. Under FIFO each adds one frame of {FRAME_BYTES:,} bytes; a "
            f"scattered five-step transition needs up to {2 * STACK_FRAMES} of its own.",
        ),
        (
            "Do both terms contribute?",
            "The text says so, and also that on-policyness alone suffices on "
            f"{stated('unno', 'games_where_onpolicyness_suffices'):.0f} of "
            f"{stated('unno', 'ablation_games'):.0f} games.",
        ),
    ]


def draw(sheet: Sheet) -> None:
    _zhao_aggregates(sheet)
    for name, title, checks in (
        ("zhao", "Zhao et al.", _zhao_atari() + _zhao_cartpole()),
        ("chen", "Chen et al.", _chen()),
        ("unno", "Unno and Tsuruoka", _unno()),
    ):
        rows: list[Row] = [{"Check": check, "Result": result} for check, result in checks]
        sheet.table(f"audit_{name}", f"Audit of {title}", "From the printed numbers alone.", rows)
