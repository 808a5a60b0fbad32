"""Whole jobs, here or in a new process, with something made to happen at a chosen moment."""

import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pytest

from replay_study.errors import Interrupted
from replay_study.results import Run
from replay_study.training import job, population
from replay_study.training.agent import Agent

# Children of a server that has imported torch start in a moment, and share no state with us.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["replay_study.training.supervisor", "scipy.stats", "pytest"])


def in_a_new_process(function, *arguments):
    with ProcessPoolExecutor(1, PROCESSES) as pool:
        return pool.submit(function, *arguments).result()


def trained(experiment, folder, seeds=(0,)):
    job.train(experiment, seeds, folder)
    return [Run.read(folder.run_path(experiment, seed)) for seed in seeds]


def final_weights(experiment, folder, seed=0):
    with np.load(folder.weights_path(experiment, seed)) as weights:
        return {name: weight.tobytes() for name, weight in weights.items()}


def outcome(experiment, folder, seeds=(0,)):
    """Finish the job, and return all that should not depend on how it got there."""
    return [
        (
            run.model_dump(exclude={"provenance", "settings"}),
            final_weights(experiment, folder, run.seed),
        )
        for run in trained(experiment, folder, seeds)
    ]


@contextmanager
def at(moment, act):
    """Calls `act(agent)` after step `moment`, or `act(None)` inside the evaluation `moment`.

    Evaluations are named as (purpose, which of that purpose).
    """
    tick, play, begun = Agent.tick, population.play, []

    def watched_tick(agent):
        attention = tick(agent)
        if agent.ticks == moment:
            act(agent)
        return attention

    def watched_play(*arguments):
        *start, purpose, games, steps, poll = arguments
        begun.append(purpose)
        polls = iter(range(10**9))

        def each_step():
            if next(polls) == 3 and (purpose, begun.count(purpose)) == moment:
                act(None)
            poll()

        return play(*start, purpose, games, steps, each_step)

    with patch.object(Agent, "tick", watched_tick), patch.object(population, "play", watched_play):
        yield


def signal_self(number):
    return lambda *_: os.kill(os.getpid(), number)


def interrupt(experiment, folder, moment, seeds=(0,), number=signal.SIGTERM):
    """Returns the path of the checkpoint that the job leaves."""
    with at(moment, signal_self(number)), pytest.raises(Interrupted, match="same command resumes"):
        job.train(experiment, seeds, folder)
    return folder.checkpoint_path(experiment, seeds)
