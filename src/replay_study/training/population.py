"""An experiment's runs from first step to final record: the loop, and what interrupts it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from replay_study.environments import Environment
from replay_study.results import Provenance, ResultsFolder, Run
from replay_study.settings import Experiment, Settings
from replay_study.settings.studies import SNAPSHOT_SEEDS
from replay_study.training import diagnostics
from replay_study.training.agent import Agent
from replay_study.training.evaluation import play


def _timetable(settings: Settings) -> list[tuple[int, dict[str, int]]]:
    """Moments in the budget's unit, each with what happens then and which of its kind that is."""

    def evenly(count: int) -> list[float]:
        return [(index + 1) / count for index in range(count)]

    shares = {
        "curve": evenly(settings.curve_points),
        "evaluation": evenly(settings.evaluations),
        "peak": evenly(settings.peak_checks),
        "screenshot": settings.screenshot_at,
        "top_errors": settings.top_errors_at,
        "snapshot": settings.snapshot_at,
    }
    moments: dict[int, dict[str, int]] = defaultdict(dict)
    for kind, when in shares.items():
        for index, share in enumerate(when):
            moments[max(1, round(share * settings.budget))][kind] = index
    return sorted(moments.items())


class Population:
    """`poll` is called between any two steps, also in evaluation, where a checkpoint is safe."""

    STATE = ("agent", "logs", "_next_moment", "_peaks")

    def __init__(
        self,
        experiment: Experiment,
        seeds: Sequence[int],
        folder: ResultsFolder,
        training: Environment,
        evaluation: Environment,
    ) -> None:
        self.experiment, self.seeds, self._folder = experiment, seeds, folder
        self.settings, self._evaluation_environment = experiment.settings, evaluation
        self.agent = Agent(self.settings, training, seeds, experiment.study_file.parent)
        kinds = ("curve", "evaluations", "screenshots", "top_errors")
        self.logs: list[dict[str, list[Any]]] = [{kind: [] for kind in kinds} for _ in seeds]
        self._moments = _timetable(self.settings)
        self._next_moment = np.zeros(len(seeds), np.int64)
        self._peaks: list[tuple[float, int, int] | None] = [None] * len(seeds)
        self.agent.clock.alarm[:] = self._moments[0][0]

    def train(self, poll: Callable[[], None]) -> None:
        agent = self.agent
        self._attend(poll)  # a checkpoint may have been taken during an evaluation
        while len(agent.runs):
            if agent.tick():
                self._attend(poll)
            poll()

    def _attend(self, poll: Callable[[], None]) -> None:
        agent, clock = self.agent, self.agent.clock
        while len(due := agent.runs[(clock.spent >= clock.alarm)[agent.runs]]):
            index = self._next_moment[due].min()
            runs = due[self._next_moment[due] == index]
            moment, events = self._moments[index]
            self._measure(runs, moment, events, poll)
            self._next_moment[runs] += 1
            if index + 1 < len(self._moments):
                clock.alarm[runs] = self._moments[index + 1][0]
            else:
                agent.stop(runs)
        if self.settings.stop_when_solved:
            solved = [run for run in agent.runs.tolist() if agent.tally.converged_step[run]]
            for run in solved:
                self._log_curve(run)
            if solved:
                agent.stop(solved)

    def _log_curve(self, run: int) -> None:
        curve = self.logs[run]["curve"]
        if not curve or curve[-1]["step"] < self.agent.clock.steps[run]:
            curve.append(diagnostics.curve_row(self.agent, run))

    def _measure(
        self, runs: np.ndarray, moment: int, due: dict[str, int], poll: Callable[[], None]
    ) -> None:
        agent, settings = self.agent, self.settings
        if "evaluation" in due:  # first, as it polls: nothing of this moment is logged yet
            size = (settings.evaluation_games, settings.evaluation_steps)
            self._log(self._evaluate(runs, "periodic", f"evaluation {moment}", size, poll))
        if "top_errors" in due:
            for run, counted in diagnostics.top_errors(agent, runs).items():
                self.logs[run]["top_errors"].append(counted)
        for run in runs.tolist():
            if "curve" in due:
                self._log_curve(run)
            if "peak" in due:
                self._consider_peak(run)
            if "screenshot" in due:
                self.logs[run]["screenshots"].append(diagnostics.screenshot(agent, run))
            if "snapshot" in due and (seed := self.seeds[run]) < SNAPSHOT_SEEDS:
                path = self._folder.snapshot_path(self.experiment, seed, due["snapshot"])
                diagnostics.save_snapshot(agent, run, path)

    def _moment_of(self, run: int) -> tuple[int, int]:
        return int(self.agent.clock.steps[run]), int(self.agent.clock.frames[run])

    def _consider_peak(self, run: int) -> None:
        """Zhao et al. test the network saved at the training curve's highest point."""
        height, peak = self.agent.tally.mean_return(run), self._peaks[run]
        height = -np.inf if height is None else height
        if peak is None or height >= peak[0]:
            self._peaks[run] = (height, *self._moment_of(run))
            self.agent.learner.keep_peak(run)

    def _evaluate(
        self,
        runs: np.ndarray,
        kind: str,
        purpose: str,
        size: tuple[int, int],
        poll: Callable[[], None],
    ) -> dict[int, dict[str, Any]]:
        players = (self._evaluation_environment, self.agent.learner, self.seeds, runs)
        found = {}
        for run, games in play(self.experiment, *players, purpose, *size, poll).items():
            peak = self._peaks[run]
            step, frames = peak[1:] if peak and kind == "peak" else self._moment_of(run)
            found[run] = vars(games) | {"kind": kind, "step": step, "frames": frames}
        return found

    def _log(self, evaluations: dict[int, dict[str, Any]]) -> None:
        for run, evaluation in evaluations.items():
            self.logs[run]["evaluations"].append(evaluation)
            if not np.isfinite(evaluation["mean_q"]):  # the last update's damage shows only here
                self.agent.diverged[run] = True

    def test(self, runs: np.ndarray, poll: Callable[[], None]) -> None:
        """Evaluate the last and the peak networks, on the same starts."""
        size = (self.settings.final_games, 0)
        last, peak = self._evaluate(runs, "last", "final", size, poll), {}
        if peaked := [run for run in runs.tolist() if self._peaks[run]]:
            with self.agent.learner.using_peak():
                peak = self._evaluate(np.array(peaked), "peak", "final", size, poll)
        self._log(last)
        self._log(peak)

    def record(self, run: int, provenance: Provenance) -> Run:
        experiment, agent, log = self.experiment, self.agent, self.logs[run]
        steps, frames = self._moment_of(run)
        skips = agent.clock.skip_counts[run]
        return Run(
            study=experiment.study,
            arm=experiment.arm,
            env=experiment.env,
            seed=self.seeds[run],
            key=experiment.key,
            settings=self.settings.model_dump(mode="json"),
            steps=steps,
            frames=frames,
            updates=int(agent.tally.updates[run]),
            converged_step=agent.tally.converged_step[run],
            curve={name: [row[name] for row in log["curve"]] for name in log["curve"][0]},
            evaluations=log["evaluations"],
            skip_counts={int(skip): int(skips[skip]) for skip in np.flatnonzero(skips)},
            screenshots=log["screenshots"],
            top_errors=log["top_errors"],
            compressed_bytes=diagnostics.compressed_bytes(agent, run),
            provenance=provenance,
        )
