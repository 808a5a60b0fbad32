"""The verdict rules of `experiments/claims.yaml`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from replay_study.analysis import published, statistics
from replay_study.analysis.claims import Claim, Claims, Gate
from replay_study.analysis.data import Library, StudyRuns, hardware
from replay_study.analysis.measures import samples
from replay_study.analysis.statistics import ALPHA, Effect, Estimate
from replay_study.analysis.wording import TIMES, counted, seed_range, show
from replay_study.errors import unknown


class Verdict(StrEnum):
    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    NO_EFFECT = "no meaningful effect"
    INCONCLUSIVE = "inconclusive"
    DEPENDS = "depends on the reading"
    NOT_TESTED = "not tested"


@dataclass
class Finding:
    """One claim under one reading."""

    claim: Claim
    reading: str  # its name; empty where the study has only one
    obstacle: str | None  # why the comparison earns no verdict
    effect: Effect | None = None
    improvement: Estimate | None = None  # percent chance that a run goes the claimed way
    margin: float = 0
    basis: str = ""
    at_protocol: bool = False
    mixed_hardware: bool = False
    corrected_p: float = 1

    @property
    def short_reading(self) -> str | None:
        return self.reading.removesuffix(" epsilon") or None

    @property
    def verdict(self) -> Verdict:
        if self.obstacle or self.effect is None:
            return Verdict.NOT_TESTED
        return decide(self.claim, self.effect, self.margin, self.corrected_p)


@dataclass(frozen=True)
class Judgement:
    claim: Claim
    findings: list[Finding]

    @property
    def at_scale(self) -> Verdict:
        return across_readings([finding.verdict for finding in self.findings])

    @property
    def at_protocol(self) -> Verdict:
        return across_readings(
            [f.verdict if f.at_protocol else Verdict.NOT_TESTED for f in self.findings]
        )


def null_value(claim: Claim, margin: float) -> float:
    if claim.rule == "no_loss":
        return -claim.sign * margin
    return 50 if claim.statistic == "share" else 0


def decide(claim: Claim, effect: Effect, margin: float, corrected_p: float) -> Verdict:
    null = null_value(claim, margin)
    if claim.rule == "difference" and null - margin < effect.low and effect.high < null + margin:
        return Verdict.NO_EFFECT
    if corrected_p >= ALPHA:
        return Verdict.INCONCLUSIVE
    return Verdict.SUPPORTED if claim.sign * (effect.value - null) > 0 else Verdict.CONTRADICTED


def across_readings(verdicts: Sequence[Verdict]) -> Verdict:
    distinct = set(verdicts)
    if len(distinct) == 1:
        return verdicts[0]
    if Verdict.NOT_TESTED not in distinct and distinct & {Verdict.SUPPORTED, Verdict.CONTRADICTED}:
        return Verdict.DEPENDS
    return Verdict.INCONCLUSIVE


def check_gate(gate: Gate, data: StudyRuns, fewest_games_share: float) -> tuple[str | None, str]:
    """The obstacle, if the baselines fail the gate, and a sentence with the numbers."""
    planned = len(data.planned_games)
    if gate.kind == "beats_random":
        tried = [game for game in data.games([gate.arm]) if game in data.random_play]
        beaten = sum(data.beats_random(gate.arm, game) for game in tried)
        needed = int(np.ceil(gate.share * planned))
        sentence = (
            f"{data.label(gate.arm)} clearly beats our random play on {beaten} of "
            f"{counted(len(tried), 'game')} run; the gate asks for {needed} of all {planned}."
        )
        if beaten >= needed:
            return None, sentence
        undecided = beaten + planned - len(tried) >= needed
        return "baseline unchecked" if undecided else "baseline too weak", sentence
    arm, control = (samples(data, name, "last_score") for name in (gate.arm, gate.control))
    games = statistics.shared_games(arm, control)
    names = f"{data.label(gate.arm)} and {data.label(gate.control)}"
    if len(games) < fewest_games_share * planned:
        return "baseline unchecked", f"{names} share {len(games)} of {planned} games: too few."
    loss = statistics.difference(control, arm, "iqm").value
    least = gate.share * abs(statistics.aggregate({g: control[g] for g in games}, "iqm").value)
    sentence = (
        f"{data.label(gate.control)} minus {data.label(gate.arm)} is {show(loss)}% of human over "
        f"{counted(len(games), 'game')}; more than {show(least)}% is needed."
    )
    return None if loss > least else "nothing to recover", sentence


def _find(claim: Claim, suffix: str, reading: str, library: Library, claims: Claims) -> Finding:
    data = library[claim.study]
    sides = [(data, claim.arm + suffix)]
    if claim.control:
        sides.append((library[claim.control_study or claim.study], claim.control + suffix))
    named = claim.environments or data.planned_games
    values = [samples(side, arm, claim.measure, named) for side, arm in sides]
    games = statistics.shared_games(*values)
    if not games:
        ran = all(side.all_runs([arm], named) for side, arm in sides)
        reason = "quick scale" if data.scale == "quick" else "measure missing"
        return Finding(claim, reading, reason if ran else "no runs")
    at_protocol = all(side.at_paper_protocol(arm, games[0]) for side, arm in sides)
    if data.scale == "quick" and not at_protocol:
        return Finding(claim, reading, "quick scale")

    arm, *controls = ({game: side[game] for game in games} for side in values)
    control = controls[0] if controls else None
    margin, improvement = claim.margin, None
    if control:
        pair = (arm, control) if claim.direction == "higher" else (control, arm)
        improvement = statistics.probability_of_improvement(*pair)
        if claim.relative_margin:
            level = statistics.aggregate(control, claim.statistic).value
            margin = claim.relative_margin * abs(level)
    if claim.statistic == "share" and control:
        effect = statistics.share_of_games_won(arm, control)
    else:
        effect = statistics.difference(arm, control, claim.statistic, null_value(claim, margin))

    basis = seed_range(len(side[game]) for side in (arm, *controls) for game in games)
    if len(named) > 1:
        of = f" of {len(named)}" if len(games) < len(named) else ""
        basis = f"{len(games)}{of} games {TIMES} {basis}"
    obstacle = None
    if len(games) < claims.rules.fewest_games_share * len(named):
        obstacle = f"{len(games)} of {len(named)} games run"
    elif statistics.resampling_unit(arm, *controls) is None:
        obstacle = "too few seeds"
    elif claim.gate:
        obstacle, _ = check_gate(claims.gates[claim.gate], data, claims.rules.fewest_games_share)
    mixed = any(
        len(hardware(run for side, name in sides for run in side.runs(name, game))) > 1
        for game in games
    )
    return Finding(claim, reading, obstacle, effect, improvement, margin, basis, at_protocol, mixed)


def _findings(claim: Claim, library: Library, claims: Claims) -> list[Finding]:
    if claim.study not in library:
        raise unknown(f"study in claim {claim.id}", claim.study, library)
    if claim.untested:
        return [Finding(claim, "", "no test possible")]
    arms = library[claim.study].arms
    readings = {s: name for s, name in claims.rules.readings.items() if claim.arm + s in arms}
    if len(readings) < 2:
        readings = {"": ""}
    return [_find(claim, suffix, name, library, claims) for suffix, name in readings.items()]


def judge(claims: Claims, library: Library) -> list[Judgement]:
    judgements = [Judgement(claim, _findings(claim, library, claims)) for claim in claims.claims]
    families = defaultdict(list)
    for judgement in judgements:
        for finding in judgement.findings:
            families[finding.claim.family, finding.reading].append(finding)
    for family in families.values():
        # Untested claims stay in their family, so that missing runs make no verdict easier.
        p_values = [f.effect.p if f.effect and not f.obstacle else 1 for f in family]
        for finding, corrected in zip(family, statistics.holm(p_values), strict=True):
            finding.corrected_p = corrected
    return judgements


def published_effect(claim: Claim) -> float | None:
    """The claim's own statistic on the paper's printed numbers, where it prints any."""
    if claim.untested:
        return None
    if (claim.study, claim.measure, claim.statistic) == ("atari_pruning", "best_score", "share"):
        won, games = published.unno_games_won()
        return 100 * won / games
    arm, *control = (
        {g: np.array([v]) for g, v in published.values(claim.study, name, claim.measure).items()}
        for name in filter(None, (claim.arm, claim.control))
    )
    if not statistics.shared_games(arm, *control):
        return None
    return statistics.difference(arm, control[0] if control else None, claim.statistic).value
