"""The pilots that settle the desk settings: baselines only, on seeds that no study uses.

python experiments/pilots.py OUT [--jobs N] [--device cuda]

Runs are trained into OUT, and their scores written to pilots.csv beside this file.
"""

import argparse
import csv
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from replay_study.results import ResultsFolder
from replay_study.settings import Experiment, load_study
from replay_study.training.job import train

SEEDS = (1000,)
# Fixed before any pilot ran. Pruning has something to recover only if FIFO falls short.
PILOTS = {
    "atari_frame_skip": (["per"], ["asterix", "qbert", "seaquest"]),
    "atari_twice": (["per"], ["breakout", "crazy_climber", "ms_pacman"]),
    "atari_pruning": (["unrestricted", "fifo"], ["kung_fu_master", "ms_pacman", "road_runner"]),
}


def _pilots(device: str) -> list[Experiment]:
    return [
        replace(load_study(study).experiment(arm, env, "desk", {"device": device}), seeds=SEEDS)
        for study, (arms, games) in PILOTS.items()
        for env in games
        for arm in arms
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    folder, pilots = ResultsFolder(options.out), _pilots(options.device)
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        for job in [pool.submit(train, pilot, SEEDS, folder) for pilot in pilots]:
            job.result()
    with Path(__file__).with_suffix(".csv").open("w", newline="") as stream:
        table = csv.writer(stream, lineterminator="\n")
        table.writerow(["study", "arm", "env", "seed", "setting", "final_score", "device"])
        for pilot in pilots:
            held = min(pilot.settings.capacity, pilot.settings.budget)
            for run in folder.runs(pilot):
                identity = [run.study, run.arm, run.env, run.seed, f"capacity {held}"]
                table.writerow([*identity, round(run.score("last"), 1), run.provenance.device])


if __name__ == "__main__":
    main()
