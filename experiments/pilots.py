"""The pilots that settle the desk settings: baselines only, on a seed that no study uses.

python experiments/pilots.py OUT [--jobs N] [--device cuda] [--study NAME]

Pilots that pilots.csv lacks are trained into OUT, and added to it. docs/scales.md says how the
settings follow from the scores.
"""

import argparse
import csv
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path
from typing import Any

from replay_study.results import ResultsFolder
from replay_study.settings import Experiment, load_study
from replay_study.training.job import train

TABLE = Path(__file__).with_suffix(".csv")
SEEDS = (1000,)
# Fixed before any pilot ran.
GAMES = {
    "atari_frame_skip": ["asterix", "qbert", "seaquest"],
    "atari_twice": ["breakout", "crazy_climber", "ms_pacman"],
    "atari_pruning": ["kung_fu_master", "ms_pacman", "road_runner"],
}
FALL = [[0, 2e-4], [1, 1e-5]]  # a rate that falls leaves less noise in the last network
# Study, arm, and what is set in place of the desk scale's own values.
TRIALS: list[tuple[str, str, dict[str, Any]]] = [
    ("atari_frame_skip", "per", {"steps": 100_000, "steps_per_update": 2, "learning_rate": 5e-4}),
    ("atari_frame_skip", "per", {"steps": 100_000, "steps_per_update": 2, "learning_rate": 1e-4}),
    ("atari_frame_skip", "per", {"steps": 200_000, "steps_per_update": 4, "learning_rate": 1e-4}),
    ("atari_frame_skip", "per", {"steps": 100_000, "steps_per_update": 2, "learning_rate": FALL}),
    ("atari_twice", "per", {"learning_rate": 5e-4}),
    ("atari_twice", "per", {"learning_rate": 1e-4}),
    ("atari_twice", "per", {"learning_rate": FALL}),
    ("atari_pruning", "unrestricted", {"capacity": 1_000_000}),
    ("atari_pruning", "fifo", {"capacity": 1_000}),
]


def _in_words(value: Any) -> str:
    if isinstance(value, list):
        return " falling to ".join(f"{level:.5f}".rstrip("0") for _, level in value)
    return f"{value:,}"


def _pilots(device: str) -> Iterator[tuple[Experiment, str]]:
    """Each with its setting in words."""
    for study, arm, changes in TRIALS:
        setting = ", ".join(f"{name} {_in_words(value)}" for name, value in changes.items())
        for game in GAMES[study]:
            pilot = load_study(study).experiment(arm, game, "desk", changes | {"device": device})
            yield replace(pilot, seeds=SEEDS), setting


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--study", choices=GAMES)
    options = parser.parse_args()
    folder = ResultsFolder(options.out)
    with TABLE.open(newline="") as stream:
        done = {(row["study"], row["env"], row["setting"]) for row in csv.DictReader(stream)}
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        jobs = {
            pool.submit(train, pilot, SEEDS, folder): (pilot, setting)
            for pilot, setting in _pilots(options.device)
            if (pilot.study, pilot.env, setting) not in done
            and options.study in (None, pilot.study)
        }
        for job in as_completed(jobs):
            job.result()
            pilot, setting = jobs[job]
            with TABLE.open("a", newline="") as stream:
                for run in folder.runs(pilot):
                    identity = [pilot.study, pilot.arm, run.env, run.seed, setting, run.key]
                    cost = [run.provenance.device, round(run.provenance.train_seconds)]
                    row = [*identity, round(run.score("last"), 1), *cost]
                    csv.writer(stream, lineterminator="\n").writerow(row)


if __name__ == "__main__":
    main()
