"""Sees a population through to its saved files: checkpoints, signals, progress and cost."""

import signal
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

import numpy as np

from replay_study.environments import make_environment
from replay_study.errors import Diverged, Interrupted
from replay_study.files import replacing
from replay_study.learner import describe_device, prepare_process
from replay_study.processor import processor
from replay_study.results import Failure, Provenance, ResultsFolder
from replay_study.settings import Experiment, sizes
from replay_study.settings.studies import format_seeds
from replay_study.training import checkpoints, provenance
from replay_study.training.population import Population
from replay_study.training.progress import DISPLAY_SECONDS, Display


class Supervisor:
    STATE = ("population", "_seconds", "_peak_mb")

    def __init__(self, population: Population, folder: ResultsFolder, display: Display) -> None:
        self.population, self._folder, self._display = population, folder, display
        experiment, settings = population.experiment, population.settings
        learner = population.agent.learner
        self._checkpoint = folder.checkpoint_path(experiment, population.seeds)
        self._conditions = {
            "device": settings.device,
            "precision": learner.precision,
            "compile": learner.compiled,
            "cache_target": learner.caches_target,
            "compress_frames": sizes.compresses_frames(settings),
        }
        self._commit = provenance.commit()
        self._seconds, self._peak_mb = 0.0, 0.0
        self._counted_until = time.monotonic()
        self._next_checkpoint = self._counted_until + settings.checkpoint_seconds
        self._wake = 0.0
        self._stopping = False

    def _count_cost(self) -> None:
        now = time.monotonic()
        self._seconds += now - self._counted_until
        self._peak_mb = max(self._peak_mb, provenance.peak_mb())
        self._counted_until = now

    def _request_stop(self, *_: object) -> None:
        self._stopping = True

    def _show(self) -> None:
        agent = self.population.agent
        share = float(agent.clock.progress[agent.runs].min(initial=1))
        self._display.show(share, [log["curve"] for log in self.population.logs])

    def _poll(self) -> None:
        if time.monotonic() < self._wake and not self._stopping:
            return
        stopping = self._stopping  # read once: a signal may arrive at any line
        if stopping or time.monotonic() >= self._next_checkpoint:
            self._count_cost()
            checkpoints.save(self._checkpoint, self, self._conditions)
            self._next_checkpoint = time.monotonic() + self.population.settings.checkpoint_seconds
        if stopping:
            raise Interrupted(f"stopped; saved {self._checkpoint}, and the same command resumes")
        self._show()
        self._wake = min(time.monotonic() + DISPLAY_SECONDS, self._next_checkpoint)

    def run(self, wanted: np.ndarray) -> None:
        """Train the `wanted` runs; the others keep their places, so rounding does not change."""
        population, agent = self.population, self.population.agent
        handlers = {
            s: signal.signal(s, self._request_stop) for s in (signal.SIGINT, signal.SIGTERM)
        }
        try:
            if self._checkpoint.exists():
                checkpoints.load(self._checkpoint, self, self._conditions)
                print(f"Resuming from step {agent.ticks:,}.", file=sys.stderr)
            else:
                checkpoints.encode(self, {})  # a user's rule with unsavable state fails now
            # A run whose file was deleted after the checkpoint left it out starts next time.
            wanted = wanted[(agent.clock.steps[wanted] > 0) | np.isin(wanted, agent.runs)]
            agent.stop(np.setdiff1d(agent.runs, wanted))
            population.train(self._poll)
            population.test(wanted[~agent.diverged[wanted]], self._poll)
            self._show()
            self._finish(wanted)
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def _finish(self, runs: np.ndarray) -> None:
        population, agent, folder = self.population, self.population.agent, self._folder
        experiment = population.experiment
        self._count_cost()
        made_by = Provenance(
            commit=self._commit,
            versions=provenance.versions(),
            processor=processor(),
            device=describe_device(population.settings),
            precision=agent.learner.precision,
            compiled=agent.learner.compiled,
            population_width=len(population.seeds),
            train_seconds=round(self._seconds / np.count_nonzero(agent.clock.steps), 3),
            peak_mb=self._peak_mb,
        )
        failed = []
        for run in runs.tolist():
            seed = population.seeds[run]
            if agent.diverged[run]:
                failed.append(seed)
                Failure(
                    study=experiment.study,
                    arm=experiment.arm,
                    env=experiment.env,
                    seed=seed,
                    step=int(agent.clock.steps[run]),
                    reason="the loss was not a finite number",
                ).write(folder.failure_path(experiment, seed))
                continue
            with replacing(folder.weights_path(experiment, seed)) as stream:
                np.savez(stream, allow_pickle=False, **agent.learner.weights_of(run))
            population.record(run, made_by).write(folder.run_path(experiment, seed))
            folder.failure_path(experiment, seed).unlink(missing_ok=True)
        self._checkpoint.unlink(missing_ok=True)
        self._checkpoint.with_name(self._checkpoint.name + ".partial").unlink(missing_ok=True)
        if failed:
            raise Diverged(
                f"{experiment.arm} on {experiment.env}: the loss became NaN or infinite for seed "
                f"{format_seeds(failed)}, which is recorded as failed in "
                f"{folder.failure_path(experiment, failed[0]).parent}; any other seeds are saved"
            )


def supervise(
    experiment: Experiment, seeds: Sequence[int], folder: ResultsFolder, tensorboard: bool
) -> None:
    settings, width = experiment.settings, len(seeds)
    prepare_process(settings)
    with ExitStack() as resources:
        training, evaluation = (
            resources.enter_context(closing(make_environment(experiment.env, settings, width, e)))
            for e in (False, True)
        )
        population = Population(experiment, seeds, folder, training, evaluation)
        display = Display(experiment, seeds, folder.work(experiment), tensorboard)
        resources.callback(display.close)
        wanted = [not folder.run_path(experiment, seed).exists() for seed in seeds]
        Supervisor(population, folder, display).run(np.flatnonzero(wanted))
