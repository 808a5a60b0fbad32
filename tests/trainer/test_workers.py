"""Emulators in worker processes."""

import multiprocessing
import subprocess
import sys

import pytest
from job_support import at, interrupt, outcome
from trainer_support import experiment_on

from replay_study.errors import UserError
from replay_study.training import job

SEEDS = (0, 1)
OPTIONS = {"steps": 80, "sticky_probability": 0.25, "max_game_frames": 200, "screenshot_at": [0.9]}


def kill_a_worker(agent):
    worker = agent.environment._lanes[1].process
    worker.kill()
    worker.join()


def test_a_dead_worker_fails_the_job_and_workers_give_the_in_process_numbers(folder, other_folder):
    in_process = experiment_on("breakout", **OPTIONS)
    with_workers = experiment_on("breakout", **OPTIONS, emulator_workers=True)
    interrupt(in_process, folder, 30, SEEDS)
    with (
        at(40, kill_a_worker),
        pytest.raises(UserError, match=r"worker \d+ died; the same command"),
    ):
        job.train(with_workers, SEEDS, folder)
    assert not multiprocessing.active_children()
    assert outcome(with_workers, folder, SEEDS) == outcome(in_process, other_folder, SEEDS)
    assert not multiprocessing.active_children()


LEFT_OPEN = """
from replay_study.environments.workers import Worker
worker = Worker(dict)
worker.send("get", "key", "serving")
print(worker.receive())
"""
IN_A_CHILD = f"""
import multiprocessing
child = multiprocessing.get_context("spawn").Process(target=exec, args=({LEFT_OPEN!r}, {{}}))
child.start()
child.join()
"""


@pytest.mark.parametrize("program", [LEFT_OPEN, IN_A_CHILD], ids=["main", "child"])
def test_a_program_that_leaves_a_worker_open_still_exits(program):
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120)
    assert printed == "serving\n"
