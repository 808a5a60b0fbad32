"""What a results folder holds of one study."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from replay_study.analysis import published
from replay_study.analysis.statistics import Array, clearly_above
from replay_study.results import Failure, ResultsFolder, Run
from replay_study.settings import Derivation, Experiment, Study, environment_kind

# Our random play must be this many times the published score before the emulator is taken to
# count a game's points in other units, as has been reported of Defender.
RESCALE_RATIO = 30


class StudyRuns:
    """Finished runs, failures and derived tables. Any of them may be missing."""

    def __init__(self, study: Study, scale: str, results: Path, saved: Path | None = None) -> None:
        self.study, self.name, self.scale = study, study.name, scale
        self.experiments = {(e.arm, e.env): e for e in study.experiments(scale)}
        self.arms = list(dict.fromkeys(arm for arm, _ in self.experiments))
        self.planned_games = list(dict.fromkeys(env for _, env in self.experiments))
        folders = [ResultsFolder(root) for root in (results, saved) if root]
        self._runs: dict[tuple[str, str], list[Run]] = {}
        self.failures: list[Failure] = []
        for cell, experiment in self.experiments.items():
            failures = folders[0].failures(experiment)
            self.failures += [f.model_copy(update={"arm": experiment.arm}) for f in failures]
            lenders = folders if experiment.baseline else folders[:1]
            found = {run.seed: run for folder in lenders[::-1] for run in folder.runs(experiment)}
            # A seed that diverged here is not replaced by a saved one that did not.
            self._runs[cell] = [found[s] for s in sorted(found.keys() - {f.seed for f in failures})]

        self._derived: dict[tuple[str, str, str], pd.DataFrame] = {}
        self.missing_derivations: list[Derivation] = []
        for derivation in study.derivations(scale):
            if (record := folders[0].derived(derivation)) is None:
                self.missing_derivations.append(derivation)
            else:
                key = derivation.kind, derivation.experiments[0].arm, derivation.env
                self._derived[key] = pd.DataFrame(record.columns)
        # Studies with the same evaluation share random play, whichever of them asked for it.
        self.random_play: dict[str, Array] = {}
        for env in (env for env in self.planned_games if environment_kind(env) == "atari"):
            wanted = Derivation("random_play", self.name, env, (self._first(env=env),))
            record = next(filter(None, (folder.derived(wanted) for folder in folders)), None)
            if record and record.columns:
                self.random_play[env] = np.array(record.columns["score"], float)

    def _first(self, arm: str | None = None, env: str | None = None) -> Experiment:
        experiments = self.experiments.values()
        return next(e for e in experiments if arm in (None, e.arm) and env in (None, e.env))

    def label(self, arm: str) -> str:
        label = self._first(arm).label
        # A second reading repeats every label. The built-in studies show readings apart.
        repeated = any(e.label == label and e.arm != arm for e in self.experiments.values())
        return f"{label} ({arm})" if repeated and not self.study.built_in else label

    def runs(self, arm: str, env: str) -> list[Run]:
        return self._runs.get((arm, env), [])

    def all_runs(self, arms: Iterable[str] = (), games: Iterable[str] = ()) -> list[Run]:
        """The runs of these arms on these games; of all, where none are named."""
        games = list(games) or self.planned_games
        return [run for arm in list(arms) or self.arms for g in games for run in self.runs(arm, g)]

    def games(self, arms: Iterable[str] = ()) -> list[str]:
        """The games on which any of these arms has a run."""
        arms = list(arms) or self.arms
        return [game for game in self.planned_games if any(self.runs(a, game) for a in arms)]

    def present(self, arms: Iterable[str]) -> list[str]:
        return [arm for arm in arms if self.games([arm])]

    def game_or_stand_in(self, game: str, arms: Iterable[str] = ()) -> list[str]:
        """The game that a paper's figure shows, or else the first that has runs."""
        games = self.games(arms)
        return [game] if game in games else games[:1]

    def derived(self, kind: str, arm: str, env: str) -> pd.DataFrame | None:
        """A derived table, by the first arm that it names."""
        return self._derived.get((kind, arm, env))

    def at_paper_protocol(self, arm: str, env: str) -> bool:
        return self.experiments[arm, env].key == self.study.experiment(arm, env, "paper").key

    def score_divisor(self, game: str) -> float:
        """The power of ten that brings our scores to the published scale; nearly always 1."""
        reference = published.score_range(self.name, game)
        # Scores near zero differ by large ratios through chance alone.
        if reference is None or reference[0] < 100 or game not in self.random_play:
            return 1
        ratio = self.random_play[game].mean() / reference[0]
        return 10 ** round(math.log10(ratio)) if ratio > RESCALE_RATIO else 1

    def last_games(self, arm: str, env: str) -> Array:
        """The score of every game that the arm's last networks played."""
        evaluations = [e for run in self.runs(arm, env) for e in run.evaluations]
        return np.array([score for e in evaluations if e.kind == "last" for score in e.scores])

    def beats_random(self, arm: str, game: str) -> bool:
        random = self.random_play.get(game)
        return random is not None and clearly_above(self.last_games(arm, game), random)


Library = Mapping[str, StudyRuns]  # the built-in studies, by name


def hardware(runs: Iterable[Run]) -> set[str]:
    """The devices and precisions among these runs; rounding differs between them."""
    return {f"{run.provenance.device} {run.provenance.precision}" for run in runs}
