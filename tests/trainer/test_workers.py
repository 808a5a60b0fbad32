"""Emulators in worker processes."""

import multiprocessing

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
