"""The threads that feed a GPU, run here beside a CPU learner. They may change no number."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pytest
from job_support import interrupt, outcome
from trainer_support import RAINBOW, experiment_on

from replay_study.learner import Noise, noise
from replay_study.streams import generators
from replay_study.threads import POOL, side_by_side

SEEDS = (0, 1, 2)
BLOCK_VALUES = 1_001  # odd: two 32-bit draws share one of the generator's words


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    monkeypatch.setattr(noise, "BLOCK_VALUES", BLOCK_VALUES)


@contextmanager
def threads():
    """Yields the names of the functions that threads were given."""
    names, submit = set(), POOL.submit

    def noted(work, *arguments):
        names.add(work.__name__)
        return submit(work, *arguments)

    with (
        patch("replay_study.learner.learner.uses_threads", return_value=True),
        patch("replay_study.replay.buffer.uses_threads", return_value=True),
        patch.object(POOL, "submit", noted),
    ):
        yield names


@pytest.mark.parametrize("ahead", [False, True])
def test_noise_and_its_saved_position_follow_the_plain_stream(ahead):
    plain, streams = generators(SEEDS, "test"), Noise(SEEDS, "test", ahead)
    sizes = [0, BLOCK_VALUES, 1, 0, BLOCK_VALUES - 1, 3 * BLOCK_VALUES + 2, 7, 500, 500]
    for turn, size in enumerate(sizes):
        runs, found = np.arange(turn % 2, 3), np.zeros((3, 1, size), np.float32)
        streams.fill(found, runs)
        for run in runs:
            normal = plain[run].standard_normal(size, np.float32)
            np.testing.assert_array_equal(found[run, 0], np.sign(normal) * np.sqrt(abs(normal)))
        for position, expected in zip(streams.positions, plain, strict=True):
            assert position.bit_generator.state == expected.bit_generator.state
        if turn == 5:
            streams.positions = streams.positions


@pytest.mark.parametrize("compress", [False, True])
def test_a_job_resumed_with_threads_is_the_one_without(compress, folder, other_folder):
    options = RAINBOW | {"steps": 80, "eviction": "surprise_on_policy", "capacity": 40}
    experiment = experiment_on("breakout", **options, compress_frames=compress)
    with threads() as names:
        interrupt(experiment, folder, 45, SEEDS)
        threaded = outcome(experiment, folder, SEEDS)
    assert names == ({"_draw_block"} if compress else {"_draw_block", "stack"})
    assert threaded == outcome(experiment, other_folder, SEEDS)


def test_a_failure_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        side_by_side(lambda run: 1 / run, [1, 2, 0])
