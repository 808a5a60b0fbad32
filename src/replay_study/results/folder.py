"""The layout of a results folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from replay_study.results.records import Derived, Failure, Run
from replay_study.settings import Derivation, Experiment
from replay_study.settings.naming import digest


@dataclass(frozen=True)
class ResultsFolder:
    """`runs/` and `derived/` are saved results; `work/` is large and stays out of git."""

    root: Path

    def _folder(self, part: str, experiment: Experiment) -> Path:
        return self.root / part / quote(experiment.env, safe="") / experiment.key

    def run_path(self, experiment: Experiment, seed: int) -> Path:
        return self._folder("runs", experiment) / f"seed-{seed}.json.gz"

    def failure_path(self, experiment: Experiment, seed: int) -> Path:
        return self._folder("runs", experiment) / f"failed-{seed}.json.gz"

    def derived_path(self, derivation: Derivation) -> Path:
        name = f"{derivation.kind}-{quote(derivation.env, safe='')}-{derivation.key}.json.gz"
        return self.root / "derived" / name

    def work(self, experiment: Experiment) -> Path:
        """Checkpoints, locks, progress, final weights and buffer snapshots."""
        return self._folder("work", experiment)

    def checkpoint_path(self, experiment: Experiment, seeds: Sequence[int]) -> Path:
        return self.work(experiment) / f"checkpoint-{digest(list(seeds))}.npz"

    def weights_path(self, experiment: Experiment, seed: int) -> Path:
        return self.work(experiment) / f"weights-{seed}.npz"

    def snapshot_path(self, experiment: Experiment, seed: int, index: int) -> Path:
        return self.work(experiment) / f"snapshot-{seed}-{index}.npz"

    def missing_seeds(self, experiment: Experiment) -> list[int]:
        return [seed for seed in experiment.seeds if not self.run_path(experiment, seed).exists()]

    def runs(self, experiment: Experiment) -> list[Run]:
        """The finished runs among the experiment's seeds, under its study's and arm's names."""
        paths = [self.run_path(experiment, seed) for seed in experiment.seeds]
        names = {"study": experiment.study, "arm": experiment.arm}
        return [Run.read(path).model_copy(update=names) for path in paths if path.exists()]

    def failures(self, experiment: Experiment) -> list[Failure]:
        paths = [self.failure_path(experiment, seed) for seed in self.missing_seeds(experiment)]
        return [Failure.read(path) for path in paths if path.exists()]

    def derived(self, derivation: Derivation) -> Derived | None:
        path = self.derived_path(derivation)
        return Derived.read(path) if path.exists() else None
