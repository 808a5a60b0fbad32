"""The pilots that settle the desk settings: baselines only, on seeds that no study uses.

python experiments/pilots.py OUT [--jobs N] [--device cuda]

Pilots that pilots.csv lacks under today's settings are trained into OUT, and added to it.
"""

import argparse
import csv
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

from replay_study.results import ResultsFolder
from replay_study.settings import Experiment, load_study
from replay_study.training.job import train

TABLE = Path(__file__).with_suffix(".csv")
SEEDS = (1000,)
# Fixed before any pilot ran. Pruning has something to recover only if FIFO falls short.
PILOTS = {
    "atari_frame_skip": (["per"], ["asterix", "qbert", "seaquest"]),
    "atari_pruning": (["unrestricted", "fifo"], ["kung_fu_master", "ms_pacman", "road_runner"]),
    "atari_twice": (["per"], ["breakout", "crazy_climber", "ms_pacman"]),
}


def _pilots(device: str) -> list[Experiment]:
    return [
        replace(load_study(study).experiment(arm, env, "desk", {"device": device}), seeds=SEEDS)
        for study, (arms, games) in PILOTS.items()
        for env in games
        for arm in arms
    ]


def _setting(pilot: Experiment) -> str:
    """Ends in the run's key, so that each setting tried keeps its own rows."""
    settings = pilot.settings
    held = min(settings.capacity, settings.budget)
    return f"{settings.budget} steps, capacity {held} ({pilot.key})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    folder = ResultsFolder(options.out)
    with TABLE.open(newline="") as stream:
        done = {
            (row["study"], row["arm"], row["env"], row["setting"]) for row in csv.DictReader(stream)
        }
    pilots = [
        p for p in _pilots(options.device) if (p.study, p.arm, p.env, _setting(p)) not in done
    ]
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        jobs = {pool.submit(train, pilot, SEEDS, folder): pilot for pilot in pilots}
        for job in as_completed(jobs):
            job.result()
            with TABLE.open("a", newline="") as stream:
                for run in folder.runs(jobs[job]):
                    identity = [run.study, run.arm, run.env, run.seed, _setting(jobs[job])]
                    row = [*identity, round(run.score("last"), 1), run.provenance.device]
                    csv.writer(stream, lineterminator="\n").writerow(row)


if __name__ == "__main__":
    main()
