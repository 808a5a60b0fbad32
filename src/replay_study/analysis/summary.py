"""The verdicts as tables and sentences: page one, each paper's claims, and the README's table."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from replay_study.analysis import atari, inventory
from replay_study.analysis.claims import PAPERS
from replay_study.analysis.data import Library
from replay_study.analysis.measures import MEASURES, samples
from replay_study.analysis.sheet import Row, Sheet
from replay_study.analysis.statistics import aggregate
from replay_study.analysis.verdicts import Finding, Judgement, Verdict, published_effect
from replay_study.analysis.wording import counted, listed, p_value, seed_range, show

# The README's table. Chosen by what each paper's abstract promises, not by how they came out.
MAIN_CLAIMS = (2, 5, 7, 12, 14, 24, 25)


def _basis(finding: Finding) -> str:
    """What the verdict rests on, or else why there is none."""
    return (finding.obstacle or finding.basis) + "†" * finding.mixed_hardware


def _covers(finding: Finding) -> str | None:
    """Agreement on the number is a separate matter from agreement on the conclusion."""
    printed, effect = published_effect(finding.claim), finding.effect
    if printed is None or not (finding.at_protocol and effect and effect.has_interval):
        return None
    return "yes" if effect.low <= printed <= effect.high else "no"


def _details(finding: Finding) -> Row:
    effect, unit = finding.effect, finding.claim.unit
    title = MEASURES[finding.claim.measure].title
    return {
        "Claim": finding.claim.id,
        "Reading": finding.short_reading,
        "Measure": title if title.endswith(unit) else f"{title} ({unit})",
        "Effect": effect,
        "Margin": finding.margin,
        "Detectable": effect.detectable if effect else None,
        "As claimed (%)": finding.improvement,
        "Holm p": None if finding.obstacle else p_value(finding.corrected_p),
        "Covers": _covers(finding),
        "Verdict": finding.obstacle or finding.verdict,
    }


def draw(sheet: Sheet, judgements: Sequence[Judgement]) -> None:
    rows: list[Row] = [
        {
            "Claim": j.claim.id,
            "Paper": PAPERS[j.claim.paper],
            "Where": j.claim.where,
            "Text": j.claim.text,
            "Reading": finding.short_reading,
            "Published": published_effect(j.claim),
            "Ours": finding.effect,
            "Unit": None if j.claim.untested else j.claim.unit,
            "Basis": _basis(finding),
            "At the paper's protocol": j.at_protocol,
            "At the scale we ran": j.at_scale,
        }
        for j in judgements
        for finding in j.findings
    ]
    sheet.table("verdicts", "Every claim", "The table of the report's first page.", rows, False)
    caption = (
        "Effect is the arm minus its control, with a 95% interval that is not corrected. "
        "Detectable is the true effect that this design finds four times in five, before Holm's "
        "correction. As claimed is the probability of improvement: the chance that a run of "
        "the arm and one of the control differ in the claimed direction."
    )
    covers = " Covers says whether the interval holds the published value, at the paper's protocol."
    for paper, authors in PAPERS.items():
        findings = [f for j in judgements if j.claim.paper == paper for f in j.findings if f.effect]
        rows = [_details(finding) for finding in findings]
        rows = [
            {k: v for k, v in row.items() if any(r[k] is not None for r in rows)} for row in rows
        ]
        explained = caption + (covers if rows and "Covers" in rows[0] else "")
        sheet.table(f"claims_{paper}", f"The claims of {authors} in detail", explained, rows)


def _ours(judgement: Judgement) -> list[str]:
    """A line for each reading."""
    findings = judgement.findings
    return [show(f.effect) for f in findings] if any(f.effect for f in findings) else [show(None)]


def _published(judgement: Judgement, scale: str) -> str:
    claim = judgement.claim
    if (value := published_effect(claim)) is None:
        return show(None) if claim.untested else "in words"
    return show(value) + "‡" * (claim.study.startswith("atari") and scale != "paper")


def page_one(judgements: Sequence[Judgement], scale: str) -> list[dict[str, Any]]:
    return [
        {
            "id": j.claim.id,
            "paper": j.claim.paper,
            "where": j.claim.where,
            "text": j.claim.text,
            "untested": j.claim.untested,
            "unit": "" if j.claim.untested else j.claim.unit,
            "published": _published(j, scale),
            "ours": _ours(j),
            "basis": list(dict.fromkeys(map(_basis, j.findings))),
            "protocol": j.at_protocol,
            "scale": j.at_scale,
        }
        for j in judgements
    ]


def _tally(verdicts: Sequence[Verdict]) -> str:
    counts = Counter(verdicts)
    phrases = {
        Verdict.NO_EFFECT: "with no meaningful effect",
        Verdict.DEPENDS: "dependent on the reading",
    }
    return listed(f"{counts[v]} {phrases.get(v, v)}" for v in Verdict if counts[v])


def headline(judgements: Sequence[Judgement], library: Library, scale: str) -> list[str]:
    """The report's opening sentences."""
    runs = inventory.distinct_runs(library.values())
    planned = {
        (e.key, e.env, s) for d in library.values() for e in d.experiments.values() for s in e.seeds
    }
    costs = [
        f"{show(hours)} {unit}"
        for unit, on_cpu in (("core-hours", True), ("hours of GPU jobs", False))
        if (hours := inventory.hours(runs, on_cpu))
    ]
    share = "all" if len(runs) == len(planned) else f"{len(runs):,} of the"
    sentences = [
        f"Of {len(judgements)} claims, at the papers' own protocols we find "
        f"{_tally([j.at_protocol for j in judgements])}; at the scale that we ran, "
        f"{_tally([j.at_scale for j in judgements])}.",
        f"This rests on {share} {counted(len(planned), 'run')} of the {scale} scale"
        + (f", which took {listed(costs)}." if costs else "."),
    ]
    if scale == "quick":
        sentences.append("That scale only proves the plumbing, and gives no verdict on Atari.")
    elif scale == "desk":
        shares = [
            atari.budget_percent(d) for name, d in library.items() if name.startswith("atari")
        ]
        sentences.append(
            f"At that scale Atari runs have {min(shares):.2g}% "
            f"to {max(shares):.2g}% of the papers' steps and a smaller network, so they can "
            "neither confirm nor contradict the published experiments."
        )
    return sentences


def findings_markdown(judgements: Sequence[Judgement], library: Library, scale: str) -> str:
    """The README's table."""
    lines = [
        "| Claim | Published | Ours [95% interval] | At the paper's protocol | At our scale |",
        "|---|---|---|---|---|",
    ]
    for j in (j for j in judgements if j.claim.id in MAIN_CLAIMS):
        ours = [
            f"{show(f.effect)} {j.claim.unit} ({'; '.join(filter(None, [f.reading, _basis(f)]))})"
            for f in j.findings
            if f.effect
        ]
        cells = [
            f"{PAPERS[j.claim.paper]}, {j.claim.where}: {j.claim.text}",
            _published(j, scale),
            "<br>".join(ours) or _basis(j.findings[0]),
            j.at_protocol,
            j.at_scale,
        ]
        lines.append(f"| {' | '.join(cells)} |")
    key = (
        "A value is the first method named minus the second, or the share of games won. A verdict "
        "needs Holm's correction for testing several claims, which the intervals do not have."
    )
    meanings = {"‡": "from far longer runs than ours", "†": "across devices or precisions"}
    marks = [f"{mark}: {text}." for mark, text in meanings.items() if mark in "".join(lines)]
    sentences = [key, *marks, *headline(judgements, library, scale)]
    return "\n".join([*lines, "", " ".join(sentences), ""])


def draw_beside_saved(
    sheet: Sheet,
    fresh: tuple[Sequence[Judgement], Library],
    saved: tuple[Sequence[Judgement], Library],
) -> None:
    """A reproduction's claims and arms, beside those of the results that ship with the project."""
    rows: list[Row] = [
        {
            "Claim": ours.claim.id,
            "Reading": ours.short_reading,
            "Unit": ours.claim.unit,
            "This run": ours.effect,
            "Its verdict": ours.verdict,
            "Saved": theirs.effect,
            "Saved verdict": theirs.verdict,
        }
        for new, old in zip(fresh[0], saved[0], strict=True)
        for ours, theirs in zip(new.findings, old.findings, strict=True)
        if ours.effect
    ]
    caption = (
        "Effects with 95% intervals. The saved results are of the desk scale. Rounding differs "
        "between processors, and training amplifies it, so a seed need not give the same run."
    )
    sheet.table("saved_claims", "Claims, beside the saved results", caption, rows)
    rows = []
    for name, data in fresh[1].items():
        measure, statistic = (
            ("last_score", "iqm") if name.startswith("atari") else ("capped_steps", "mean")
        )
        old = saved[1][name]
        for arm in old.present(data.present(data.arms)):
            ours, theirs = samples(data, arm, measure), samples(old, arm, measure)
            games = [
                g
                for g in ours
                if g in theirs and data.experiments[arm, g].key == old.experiments[arm, g].key
            ]
            if games:
                rows.append(
                    {
                        "Study": name,
                        "Arm": arm,
                        "Unit": MEASURES[measure].unit,
                        "This run": aggregate({g: ours[g] for g in games}, statistic),
                        "Its seeds": seed_range(len(ours[g]) for g in games),
                        "Saved": aggregate({g: theirs[g] for g in games}, statistic),
                        "Saved seeds": seed_range(len(theirs[g]) for g in games),
                    }
                )
    caption = (
        "Arms with the same settings in both: capped steps to converge on CartPole, and on Atari "
        "the last score's interquartile mean over the games that both have; 95% intervals."
    )
    sheet.table("saved_arms", "Arms, beside the saved results", caption, rows)
