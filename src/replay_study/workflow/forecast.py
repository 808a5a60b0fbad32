"""What a set of jobs will cost, and how its scale falls short of the papers."""

from collections.abc import Sequence
from dataclasses import dataclass

from replay_study.results import ResultsFolder, Run
from replay_study.settings import Experiment, Study
from replay_study.settings.studies import SNAPSHOT_SEEDS
from replay_study.training.preflight import memory_mb
from replay_study.workflow.jobs import DerivedJob, Job, TrainingJob, ordered_studies
from replay_study.workflow.request import Request
from replay_study.workflow.speeds import load_speeds, processor_kind
from replay_study.workflow.tables import duration, format_table

PURPOSES = {
    "quick": "proves that everything runs, and gives no verdict on Atari",
    "desk": "every arm and game, with shorter Atari runs than the papers'",
    "paper": "the papers' own networks, lengths and buffers",
}


@dataclass(frozen=True)
class Cost:
    runs: int
    seconds: float
    longest_seconds: float
    memory_mb: int  # of the largest job
    disk_mb: float


def job_seconds(job: TrainingJob) -> float:
    """On one core, even for a GPU job: a card's speed depends on what shares it."""
    return load_speeds().seconds(job.experiment.settings, len(job.seeds))


def job_memory_mb(job: Job) -> int:
    if isinstance(job, DerivedJob):  # it holds one snapshot at a time, as its training did
        return memory_mb(job.derivation.experiments[0].settings, job.env, 1)
    return memory_mb(job.experiment.settings, job.env, len(job.seeds))


def cost(jobs: Sequence[TrainingJob]) -> Cost:
    seconds = list(map(job_seconds, jobs))
    return Cost(
        runs=sum(len(job.seeds) for job in jobs),
        seconds=sum(seconds),
        longest_seconds=max(seconds, default=0),
        memory_mb=max(map(job_memory_mb, jobs), default=0),
        disk_mb=sum(
            load_speeds().kept_mb(job.experiment.settings, with_snapshots=seed < SNAPSHOT_SEEDS)
            for job in jobs
            for seed in job.seeds
        ),
    )


def _sizes(experiments: list[Experiment]) -> dict[str, int]:
    """Those of the study's typical arm, which is its median one."""
    by_length = sorted(experiments, key=lambda experiment: experiment.settings.most_steps)
    typical = by_length[len(by_length) // 2]
    return {
        "games": len({experiment.env for experiment in experiments}),
        "seeds": len(typical.seeds),
        "steps": typical.settings.most_steps,
    }


def shortfall(study: Study, scale: str) -> str:
    """Read from the study's file, so it cannot go stale."""
    ours, papers = study.experiments(scale), study.experiments("paper")
    if not (ours and papers):
        return ""
    full = _sizes(papers)
    parts = [
        f"{n:,} of {full[unit]:,} {unit}" for unit, n in _sizes(ours).items() if n < full[unit]
    ]
    if ours[0].settings.network != papers[0].settings.network:
        parts.append(f"the {ours[0].settings.network} network")
    return ", ".join(parts)


def finished(job: TrainingJob, folder: ResultsFolder) -> list[tuple[float, float]]:
    """The seconds that each finished CPU run took, and those forecast for it on its processor."""
    paths = (folder.run_path(job.experiment, seed) for seed in job.seeds)
    saved = (Run.read(path).provenance for path in paths if path.exists())
    records = [record for record in saved if record.device == "cpu"]
    forecasts = {
        name: load_speeds(name).seconds(job.experiment.settings, len(job.seeds)) / len(job.seeds)
        for name in {record.processor for record in records}
    }
    return [(record.train_seconds, forecasts[record.processor]) for record in records]


def cost_table(request: Request, jobs: Sequence[TrainingJob], done: ResultsFolder | None) -> str:
    """A row per study. With `done`, the last columns set its finished runs beside the forecast."""
    groups = [(s.name, [job for job in jobs if job.study is s]) for s in ordered_studies(request)]
    times = {job.name: finished(job, done) if done else [] for job in jobs}
    rows = [["study", "runs", "jobs", "core-hours", "GB a job", "disk GB"]]
    rows[0] += ["finished", "took", "forecast"]
    for name, group in [*groups, ("all", jobs)]:
        total = cost(group)
        amounts = [total.seconds / 3600, total.memory_mb / 1000, total.disk_mb / 1000]
        rows.append([name, f"{total.runs:,}", f"{len(group):,}", *(f"{a:,.2f}" for a in amounts)])
        runs = [run for job in group for run in times[job.name]]
        hours = [f"{sum(seconds) / 3600:,.2f}" for seconds in zip(*runs, strict=True)]
        rows[-1] += [f"{len(runs):,}", *(hours or "--")]
    return format_table([row if done else row[:-3] for row in rows], numeric=range(1, 9))


def describe(
    request: Request,
    jobs: Sequence[TrainingJob],
    cores: int | None,
    done: ResultsFolder | None = None,
) -> str:
    lines = [f"Scale {request.scale}: {PURPOSES[request.scale]}."]
    gaps = [(study.name, shortfall(study, request.scale)) for study in ordered_studies(request)]
    if short := [f"  {name}: {gap}" for name, gap in gaps if gap]:
        lines += ["How a typical arm falls short of the full protocol:", *short]
    if not jobs:
        return "\n".join([*lines, "No training is left."])
    lines += ["", cost_table(request, jobs, done), "Shared runs count under their first study."]
    if done:
        lines.append("The last columns count the runs finished on a CPU, and their core-hours.")
    lines.append("")
    if cores:
        total = cost(jobs)
        wait = duration(max(total.seconds / cores, total.longest_seconds))
        lines.append(f"About {wait} on {cores} core{'s' * (cores > 1)}, memory allowing.")
    lines.append(f"Times are for a core {processor_kind()}, like yours: {load_speeds().processor}.")
    return "\n".join(lines)
