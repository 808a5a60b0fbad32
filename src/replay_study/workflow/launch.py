"""One start of Snakemake: everything that the Snakefile's rules ask.

Saved files are never declared as outputs, since Snakemake deletes those when a job fails or is
forced. A job's only output is an empty receipt, which says that it was tried.
"""

import shlex
import sys
from functools import cache, cached_property
from pathlib import Path

import psutil
from snakemake.iocontainers import Wildcards
from snakemake.workflow import Workflow

from replay_study.errors import UserError
from replay_study.files import PACKAGE
from replay_study.results import ResultsFolder
from replay_study.settings.naming import digest
from replay_study.settings.studies import format_seeds
from replay_study.training import preflight
from replay_study.workflow import forecast
from replay_study.workflow.code_stamp import check_code, stamp_code
from replay_study.workflow.exits import one_line_errors
from replay_study.workflow.jobs import DerivedJob, Job, TrainingJob, all_jobs
from replay_study.workflow.precision import games_in_fp32
from replay_study.workflow.request import Request, study_argument

# On a cluster node, two more Snakemake processes count towards the job's memory.
CLUSTER_WRAPPER_MB = 400
# For slower nodes, and for compiling with a cold cache.
TIME_MARGIN, SPARE_MINUTES = 2, 30


def shell_command(arguments: list[str]) -> str:
    """`replay-study` from the code that Snakemake itself has loaded, with no need for PATH."""
    path = f"PYTHONPATH={shlex.quote(str(PACKAGE.parent))}${{PYTHONPATH:+:$PYTHONPATH}}"
    command = shlex.join([sys.executable, "-P", "-m", "replay_study", *arguments])
    return f"NUMBA_NUM_THREADS=1 {path} {command}"  # Snakemake sets the other libraries' threads


class Launch:
    """A goal is `reproduction` or `saved`: the two folders that a request can fill."""

    @one_line_errors()
    def __init__(self, workflow: Workflow) -> None:
        self._workflow = workflow
        self._request = Request.from_config(workflow.config)
        self._homes = {"reproduction": self._request.reproduction, "saved": self._request.saved}
        # Named by a hash, because Snakemake would read braces in the user's path as wildcards.
        self.receipts = f".snakemake/receipts/{digest(list(map(str, self._homes.values())))}"
        self._due: dict[str, list[Job]] = {}
        self._games_in_fp32 = cache(games_in_fp32)

    @cached_property
    def _jobs(self) -> dict[str, Job]:
        return {job.name: job for job in all_jobs(self._request)}

    @cached_property
    def _priorities(self) -> dict[str, int]:
        return {name: len(self._jobs) - place for place, name in enumerate(self._jobs)}

    def _folder(self, goal: str) -> ResultsFolder:
        return ResultsFolder(self._homes[goal] / "results")

    def _receipt(self, goal: str, job: Job) -> str:
        rule = "train" if isinstance(job, TrainingJob) else "derive"
        return f"{self.receipts}/{goal}/{rule}/{job.name}"

    def _log(self, goal: str, job: Job) -> Path:
        return self._folder(goal).root / "work" / "logs" / f"{job.name}.log"

    def _find_due(self, goal: str) -> list[Job]:
        folder = self._folder(goal)
        jobs = self._jobs.values()
        training = [job for job in jobs if isinstance(job, TrainingJob) and job.is_due(folder)]
        derived = [
            job
            for job in jobs
            if isinstance(job, DerivedJob)
            and not folder.derived_path(job.derivation).exists()
            and (any(map(job.waits_for, training)) or preflight.has_inputs(job.derivation, folder))
        ]
        return [*training, *derived]

    def _check(self, jobs: list[Job]) -> None:
        """Refuse what cannot train, before anything does."""
        runs_here = self._workflow.local_exec and not self._workflow.dryrun
        training = [job for job in jobs if isinstance(job, TrainingJob)]
        for job in {(job.env, job.experiment.key): job for job in reversed(training)}.values():
            try:
                preflight.check_environment(job.env, job.experiment.settings)
                if runs_here:
                    preflight.check_memory(job.experiment.settings, job.env, len(job.seeds))
            except UserError as error:
                raise UserError(f"{job.study.name}, arm {job.experiment.arm!r}: {error}") from None

    def _announce(self, goal: str) -> None:
        training = [job for job in self._due[goal] if isinstance(job, TrainingJob)]
        cores = self._workflow.resource_settings.cores if self._workflow.local_exec else None
        banner = forecast.describe(self._request, training, cores)
        print(f"\n{banner}\nResults go to {self._folder(goal).root}\n", file=sys.stderr)

    def _limit_to_this_machine(self) -> None:
        """`--resources` on the command line has the last word."""
        limits = {"mem_mb": psutil.virtual_memory().available // 10**6, "gpu": 1}
        for name, limit in limits.items():
            if self._workflow.local_exec and name not in self._workflow.global_resources:
                self._workflow.register_resource(name, limit)

    @one_line_errors()
    def _begin(self, goal: str) -> list[str]:
        """Called only for the target asked for, so `figures` never gets here."""
        if goal not in self._due:
            if goal == "reproduction" and not self._request.accept_changed_code:
                check_code(self._folder(goal))
            due = self._due[goal] = self._find_due(goal)
            self._check(due)
            self._announce(goal)
            self._limit_to_this_machine()
            for job in due:
                Path(self._receipt(goal, job)).unlink(missing_ok=True)
        return [self._receipt(goal, job) for job in self._due[goal]]

    def reproduction_receipts(self, _: Wildcards) -> list[str]:
        return self._begin("reproduction")

    def update_receipts(self, _: Wildcards) -> list[str]:
        return self._begin("saved")

    def awaited_receipts(self, wildcards: Wildcards) -> list[str]:
        """Those of a derived job's training; none on a cluster node, which runs just one job."""
        derived = self._jobs[wildcards.job]
        assert isinstance(derived, DerivedJob)
        return [
            self._receipt(wildcards.goal, job)
            for job in self._due.get(wildcards.goal, [])
            if isinstance(job, TrainingJob) and derived.waits_for(job)
        ]

    def title(self, wildcards: Wildcards) -> str:
        return self._jobs[wildcards.job].title

    def priority(self, wildcards: Wildcards) -> int:
        return self._priorities[wildcards.job]

    @one_line_errors()
    def command(self, wildcards: Wildcards) -> str:
        job, folder = self._jobs[wildcards.job], self._folder(wildcards.goal)
        if isinstance(job, DerivedJob) or job.on_gpu or job.experiment.settings.precision != "auto":
            return shell_command(job.arguments(folder))
        in_fp32 = job.env in self._games_in_fp32(job.study, job.scale, folder)
        return shell_command(job.arguments(folder, in_fp32))

    def log(self, wildcards: Wildcards) -> str:
        return str(self._log(wildcards.goal, self._jobs[wildcards.job]))

    def gpus(self, wildcards: Wildcards) -> int | None:
        job = self._jobs[wildcards.job]
        return 1 if isinstance(job, TrainingJob) and job.on_gpu else None

    def threads(self, wildcards: Wildcards) -> int:
        """On a GPU, each emulator has a process beside the learner's."""
        job = self._jobs[wildcards.job]
        return 1 + len(job.seeds) if isinstance(job, TrainingJob) and job.on_gpu else 1

    def memory_mb(self, wildcards: Wildcards) -> int:
        wrapper_mb = 0 if self._workflow.local_exec else CLUSTER_WRAPPER_MB
        return forecast.job_memory_mb(self._jobs[wildcards.job]) + wrapper_mb

    def minutes(self, wildcards: Wildcards) -> int:
        """A cluster's time limit. A job that needs longer is retried, and resumes."""
        job = self._jobs[wildcards.job]
        seconds = forecast.job_seconds(job) if isinstance(job, TrainingJob) else 0
        return min(round(TIME_MARGIN * seconds / 60) + SPARE_MINUTES, 60 * self._request.job_hours)

    def _report_command(self, goal: str) -> str:
        studies = ",".join(map(study_argument, self._request.studies))
        options = [f"--scale={self._request.scale}", f"--studies={studies}"]
        return shell_command(["figures", *options, f"--out={self._homes[goal]}"])

    def reproduction_report(self, _: Wildcards) -> str:
        return self._report_command("reproduction")

    def saved_report(self, _: Wildcards) -> str:
        return self._report_command("saved")

    @one_line_errors()
    def start(self) -> None:
        if "reproduction" in self._due:
            stamp_code(self._folder("reproduction"))

    def _failures(self, goal: str) -> list[str]:
        folder = self._folder(goal)
        lines = [f"{job.title}: see {self._log(goal, job)}" for job in self._find_due(goal)]
        for job in self._jobs.values():
            if isinstance(job, TrainingJob) and (seeds := job.diverged_seeds(folder)):
                record = folder.failure_path(job.experiment, seeds[0])
                lines.append(
                    f"{job.title}: seed {format_seeds(seeds)} diverged; to train a seed again, "
                    f"delete its record, such as {record}"
                )
        return lines

    @one_line_errors()
    def finish(self) -> None:
        """Exit non-zero if a job failed. That comes last, so that the report is still built."""
        if failures := [line for goal in self._due for line in self._failures(goal)]:
            print(*(f"failed: {line}" for line in failures), sep="\n", file=sys.stderr)
            raise UserError("the results lack what is listed above; all that finished is saved")
