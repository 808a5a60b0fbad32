"""The `replay-study` command. Each subcommand imports what it needs, so `--help` is quick."""

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from replay_study.errors import UserError, unknown
from replay_study.files import PROJECT, SAVED_RESULTS
from replay_study.workflow.exits import one_line_errors

if TYPE_CHECKING:
    from replay_study.settings import Experiment

# Apart from reproduction/<scale>/, which holds only what the workflow's own checks let in.
SINGLE_JOBS = Path("reproduction/single/results")

app = typer.Typer(
    help="A replication of three papers on experience replay in deep Q-learning.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

StudyName = Annotated[
    str, Argument(metavar="STUDY", help="A study's name, or the path of a YAML file.")
]
Arm = Annotated[str, Argument(metavar="ARM", help="One of the study's arms.")]
Env = Annotated[str, Argument(metavar="ENV", help="'cartpole', a ROM name or a Gymnasium id.")]
Scale = Annotated[str, Option(help="quick, desk or paper.")]
Studies = Annotated[
    str | None, Option(help="Names or YAML files, separated by commas.  [default: all]")
]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Change a setting; may be repeated."),
]
Results = Annotated[Path, Option("--out", metavar="DIR", help="The results folder.")]
Home = Annotated[
    Path | None,
    Option("--out", metavar="DIR", help="The folder that holds results/, figures/ and paper/."),
]


def _experiment(
    study: str, arm: str, env: str, scale: str, overrides: list[str] | None
) -> Experiment:
    from replay_study.settings.studies import load_study, parse_yaml

    values = {}
    for override in overrides or []:
        name, _, value = override.partition("=")
        if not value.strip():
            raise UserError(f"--set {override!r}: give NAME=VALUE, as in steps=5000")
        values[name.strip()] = parse_yaml(value, f"--set {name}")
    return load_study(study).experiment(arm, env, scale, values)


def _config(**options: object) -> dict[str, object]:
    return {key: value for key, value in options.items() if value is not None}


@app.command()
def train(
    study: StudyName,
    arm: Arm,
    env: Env,
    scale: Scale = "desk",
    seeds: Annotated[
        str | None, Option(help="Such as 0-99 or 1,4,7.  [default: the study's]")
    ] = None,
    overrides: Overrides = None,
    out: Results = SINGLE_JOBS,
    tensorboard: Annotated[bool, Option("--tensorboard", help="Log live curves.")] = False,
    wait: Annotated[
        bool, Option("--wait", help="Queue behind the same job, if it has --wait too.")
    ] = False,
) -> None:
    """Train one arm on one environment. Started again, it resumes."""
    from replay_study.results import ResultsFolder
    from replay_study.settings.studies import parse_seeds

    experiment = _experiment(study, arm, env, scale, overrides)
    chosen = experiment.seeds if seeds is None else parse_seeds(seeds)
    if scale == "quick" and out.resolve().is_relative_to(SAVED_RESULTS):
        raise UserError("quick runs stay out of the saved results; give another --out")

    from replay_study.training import job
    from replay_study.workflow.waiting import in_turn

    folder = ResultsFolder(out)
    with in_turn(folder.work(experiment) / f"queue-{chosen[0]}") if wait else nullcontext():
        job.train(experiment, chosen, folder, tensorboard=tensorboard)


@app.command()
def summary(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Print one CSV row per finished run under DIR."""
    from replay_study.workflow.summary import write_summary

    write_summary(folder, sys.stdout)


@app.command()
def plan(
    scale: Scale = "desk",
    studies: Studies = None,
    cores: Annotated[int, Option(min=1, help="Cores to spread the hours over.")] = 8,
    out: Home = None,
) -> None:
    """Forecast a scale's runs, core-hours, memory and disk."""
    from replay_study.results import ResultsFolder
    from replay_study.workflow.forecast import describe
    from replay_study.workflow.jobs import training_jobs
    from replay_study.workflow.request import Request

    request = Request.from_config(_config(scale=scale, studies=studies, out=out))
    done = ResultsFolder(request.saved / "results")
    print(describe(request, training_jobs(request), cores, done))


@app.command()
def status(folder: Annotated[Path, Argument(metavar="DIR")] = Path()) -> None:
    """Show the progress and time left of the jobs under DIR."""
    from replay_study.workflow.status import describe_jobs

    print(describe_jobs(folder))


@app.command()
def watch(
    study: StudyName,
    arm: Arm,
    env: Env,
    scale: Scale = "desk",
    seed: Annotated[int, Option(help="The run whose final network plays.")] = 0,
    overrides: Overrides = None,
    out: Results = SINGLE_JOBS,
    gif: Annotated[Path, Option(help="The file to write.")] = Path("agent.gif"),
) -> None:
    """Write a GIF of an agent; name it as you did for `train`."""
    from replay_study.results import ResultsFolder

    experiment = _experiment(study, arm, env, scale, overrides)

    from replay_study.training.watch import record_gif

    score = record_gif(experiment, seed, ResultsFolder(out), gif)
    print(f"Wrote {gif}: a game with score {score:g}")


@app.command()
def derive(
    study: StudyName,
    scale: Scale = "desk",
    only: Annotated[str | None, Option(metavar="NAME", help="Just this derived result.")] = None,
    out: Results = SINGLE_JOBS,
) -> None:
    """Compute a study's missing derived results, such as a t-SNE."""
    from replay_study.results import ResultsFolder
    from replay_study.settings import load_study
    from replay_study.training import derived, preflight
    from replay_study.workflow.jobs import derived_jobs

    jobs = {job.name: job for job in derived_jobs(load_study(study), scale)}
    if only and only not in jobs:
        raise unknown("derived result", only, jobs)
    folder = ResultsFolder(out)
    for job in [jobs[only]] if only else jobs.values():
        if folder.derived_path(job.derivation).exists():
            continue
        if preflight.has_inputs(job.derivation, folder):
            derived.derive(job.derivation, folder)
        else:
            print(f"Skipped {job.name}: its runs' weights and buffers are not in {out / 'work'}")


@app.command()
def figures(scale: Scale = "desk", studies: Studies = None, out: Home = None) -> None:
    """Build the tables, figures and report from saved results."""
    from replay_study.workflow.request import Request

    request = Request.from_config(_config(scale=scale, studies=studies, out=out))
    results = request.saved / "results"
    if out and not out.is_dir():
        raise UserError(f"{out} is not a folder; give the out= of a reproduction")

    from replay_study.analysis.build import build

    saved = None if results == SAVED_RESULTS else SAVED_RESULTS
    print(f"Report: {build(results, request.saved, scale, list(request.studies), saved)}")


@app.command()
def reproduce(
    scale: Scale = "quick",
    studies: Studies = None,
    out: Home = None,
    cores: Annotated[int | None, Option(min=1, help="Jobs at a time.  [default: all]")] = None,
    config: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="A further workflow option, such as device=cuda."),
    ] = None,
) -> None:
    """Run the whole workflow, into ./reproduction/SCALE/."""
    import json

    chosen = _config(scale=scale, studies=studies, out=out and out.expanduser().resolve())
    # Quoted, since Snakemake reads each value as YAML.
    entries = [f"{key}={json.dumps(str(v), ensure_ascii=False)}" for key, v in chosen.items()]
    options = [f"--snakefile={PROJECT / 'Snakefile'}", f"--cores={cores or 'all'}"]
    snakemake = [sys.executable, "-P", "-m", "snakemake", *options]
    os.execv(sys.executable, [*snakemake, "--config", *entries, *(config or [])])


@one_line_errors()
def main() -> None:
    app(prog_name="replay-study")
