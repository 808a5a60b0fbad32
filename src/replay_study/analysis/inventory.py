"""What was run and what was not: missing and failed runs, flags, settings and cost."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from replay_study.analysis import atari
from replay_study.analysis.data import Library, StudyRuns, hardware
from replay_study.analysis.published import game_title
from replay_study.analysis.sheet import Row, Sheet
from replay_study.analysis.wording import counted, listed, plain, show
from replay_study.errors import UserError
from replay_study.files import EXPERIMENTS
from replay_study.results import Run
from replay_study.settings.studies import format_seeds

PILOT_COLUMNS = ["study", "arm", "env", "seed", "setting", "final_score", "device"]
SECONDS_PER_HOUR = 3_600


def planned_runs(data: StudyRuns) -> int:
    return sum(len(experiment.seeds) for experiment in data.experiments.values())


def missing(data: StudyRuns) -> list[str]:
    """The runs neither finished nor failed, with like gaps named together."""
    by_gap: dict[tuple[str, str], list[str]] = defaultdict(list)
    for env in data.planned_games:
        by_seeds: dict[str, list[str]] = defaultdict(list)
        planned = [e for e in data.experiments.values() if e.env == env]
        for experiment in planned:
            done = {run.seed for run in data.runs(experiment.arm, env)}
            done |= {f.seed for f in data.failures if (f.arm, f.env) == (experiment.arm, env)}
            if seeds := set(experiment.seeds) - done:
                some = f"{'seeds' if len(seeds) > 1 else 'seed'} {format_seeds(seeds)}"
                by_seeds[some if done else "all seeds"].append(experiment.arm)
        for gap, arms in by_seeds.items():
            by_gap[gap, "every arm" if len(arms) == len(planned) else listed(arms)].append(env)
    return [f"{gap} of {arms}{_on(data, envs)}" for (gap, arms), envs in by_gap.items()]


def _on(data: StudyRuns, games: Sequence[str]) -> str:
    """These games, or the others where that is shorter."""
    others = [game for game in data.planned_games if game not in games]
    if not others:
        return " on every game" * (len(games) > 1)
    if len(others) < len(games):
        return f" on every game but {listed(map(game_title, others))}"
    return f" on {listed(map(game_title, games))}"


def notes(data: StudyRuns) -> list[str]:
    """Sentences on everything about a study's runs that a reader should know first."""
    runs = data.all_runs()
    if not runs and not data.failures:
        return [f"None of its {counted(planned_runs(data), 'run')} is in these results."]
    found = [f"{len(runs):,} of {counted(planned_runs(data), 'run')} finished."]
    if gaps := missing(data):
        found.append(f"Missing: {'; '.join(gaps[:12])}" + ("; and more." if gaps[12:] else "."))
    if 0 < len(data.games()) < len(data.planned_games):
        found.append("The games that ran are not a random sample: the rest may change any result.")
    by_kind = defaultdict(list)
    for derivation in data.missing_derivations:
        if derivation.env in data.games():
            by_kind[derivation.kind].append(game_title(derivation.env))
    found += [
        f"No {kind} table for {listed(dict.fromkeys(envs))}." for kind, envs in by_kind.items()
    ]
    if data.failures:
        failed = [f"{f.arm} on {game_title(f.env)}, seed {f.seed}" for f in data.failures]
        found.append(f"Failed, and counted in no statistic: {listed(failed, 8)}.")
    wrapped = [run for run in runs if any(e.wrapped_scores for e in run.evaluations)]
    if wrapped:
        games = sum(len(e.wrapped_scores) for run in wrapped for e in run.evaluations)
        found.append(
            f"The score counter wrapped in {counted(games, 'evaluation game')}, left out of every "
            f"mean: {listed(dict.fromkeys(f'{r.arm} on {game_title(r.env)}' for r in wrapped), 8)}."
        )
    if mixed := [env for env in data.games() if len(hardware(data.all_runs(games=[env]))) > 1]:
        kinds = sorted(hardware(data.all_runs(games=mixed)))
        found.append(
            f"The runs on {listed(map(game_title, mixed), 8)} mix devices or precisions "
            f"({listed(kinds)}), whose rounding differs."
        )
    return [plain(sentence) for sentence in found]


def distinct_runs(studies: Iterable[StudyRuns]) -> list[Run]:
    """Studies that share an arm share its runs, which were paid for once."""
    return list({(r.key, r.env, r.seed): r for data in studies for r in data.all_runs()}.values())


def hours(runs: Iterable[Run], on_cpu: bool) -> float:
    records = (run.provenance for run in runs if (run.provenance.device == "cpu") == on_cpu)
    return sum(record.train_seconds for record in records) / SECONDS_PER_HOUR


def _cost(sheet: Sheet, library: Library) -> None:
    rows: list[Row] = [
        {
            "Study": name,
            "Runs": len(data.all_runs()),
            "Planned": planned_runs(data),
            "Failed": len(data.failures),
            "Steps a run": (budget := next(iter(data.experiments.values())).settings.budget),
            "Paper's steps": round(100 * budget / atari.budget_percent(data)),
            "Share (%)": atari.budget_percent(data),
            "Core-hours": hours(data.all_runs(), on_cpu=True),
            "GPU job-hours": hours(data.all_runs(), on_cpu=False),
        }
        for name, data in library.items()
    ]
    caption = (
        "Steps are those of each study's first arm. Hours are the wall time of training jobs, "
        "evaluation included; jobs may share a GPU. A run that two studies share is in both rows."
    )
    sheet.table("cost", "Runs, scale and cost", caption, rows)


def _setting(value: Any) -> str:
    if isinstance(value, tuple) and value and isinstance(value[0], tuple):
        if len(value) == 1:
            return _setting(value[0][1])
        return " → ".join(f"{level:g} at {share:.0%}" for share, level in value)
    if isinstance(value, tuple):
        return ", ".join(map(_setting, value))
    if isinstance(value, bool | str | None):
        return str(value).lower()
    return f"{value:,}" if isinstance(value, int) else f"{value:g}"


def _departures(sheet: Sheet, library: Library) -> None:
    rows: list[Row] = []
    for name, arm in (
        ("atari_twice", "per"),
        ("atari_frame_skip", "per"),
        ("atari_pruning", "fifo"),
    ):
        data = library[name]
        ours, papers = (
            dict(data.study.experiment(arm, data.planned_games[0], scale).settings)
            for scale in (data.scale, "paper")
        )
        changes = [
            f"{setting} {_setting(value)} ({_setting(papers[setting])})"
            for setting, value in ours.items()
            if value != papers[setting]
        ]
        if changes:
            rows.append({"Study": name, "This scale (the paper's scale)": "; ".join(changes)})
    caption = "Every setting of the baseline arm that differs; all arms of a study change alike."
    sheet.table("departures", "How this scale departs from the papers", caption, rows)


def _pilots(sheet: Sheet) -> None:
    if not (path := EXPERIMENTS / "pilots.csv").exists():
        return
    try:
        pilots = pd.read_csv(
            path, usecols=PILOT_COLUMNS, dtype={"setting": str, "final_score": float}
        )
    except ValueError:
        raise UserError(f"{path} needs the columns {', '.join(PILOT_COLUMNS)}") from None
    rows: list[Row] = []
    pilots = pilots.fillna({"setting": ""}).sort_values("study", kind="stable")
    for key, runs in pilots.groupby(["study", "arm", "setting"], sort=False):
        means = runs.groupby("env", sort=False).final_score.mean()
        scores = "; ".join(f"{game_title(env)} {show(float(mean))}" for env, mean in means.items())
        rows.append(
            dict(zip(("Study", "Arm", "Setting"), key, strict=True))
            | {"Seed number": format_seeds(set(runs.seed)), "Mean final score": scores}
        )
    caption = (
        "The runs on which the desk settings were checked: baselines only, with seeds that the "
        f"studies do not use, on {listed(map(str, pilots.device.unique()))}."
    )
    sheet.table("pilots", "Pilot runs", caption, rows)


def _machines(sheet: Sheet, runs: Sequence[Run]) -> None:
    groups = defaultdict(list)
    for run in runs:
        record = run.provenance
        versions = ", ".join(f"{name} {version}" for name, version in record.versions.items())
        groups[record.processor, record.device, record.precision, versions].append(record.commit)
    rows: list[Row] = [
        {
            **dict(zip(("Processor", "Device", "Precision", "Versions"), key, strict=True)),
            "Commits": listed(
                sorted({re.sub(r"(?<=\b[0-9a-f]{7})[0-9a-f]+", "", c) for c in commits}), 4
            ),
            "Runs": len(commits),
        }
        for key, commits in sorted(groups.items())
    ]
    sheet.table("machines", "Where the runs were made", "As each run file records it.", rows)


def draw(sheet: Sheet, library: Library, own_studies: Sequence[StudyRuns]) -> None:
    _cost(sheet, library)
    _departures(sheet, library)
    _pilots(sheet)
    _machines(sheet, distinct_runs(library.values()))
    rows: list[Row] = [
        {
            "Study": data.name,
            "Arm": f.arm,
            "Environment": game_title(f.env),
            "Seed": f.seed,
            "Step": f.step,
            "Reason": f.reason,
        }
        for data in [*library.values(), *own_studies]
        for f in data.failures
    ]
    caption = "They count in no statistic, and are not treated as runs that failed to converge."
    sheet.table("failures", "Runs that diverged", caption, rows)
