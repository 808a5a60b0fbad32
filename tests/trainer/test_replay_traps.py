"""Faults that other buffers have had with n-step returns, stacks and eviction."""

import numpy as np
import pytest
from trainer_support import Replay, signals, tiny

from replay_study.replay import ReplayBuffer
from replay_study.replay.frames import DICTIONARY_FRAMES, FrameStore
from replay_study.training import checkpoints

STACK = np.zeros((84, 84, 4), np.uint8)
FRAME_BYTES = 84 * 84


def stacks(replay, slot):
    return [part[0, 0, 0].tolist() for part in replay.read([slot])[:2]]


@pytest.mark.parametrize(
    ("end", "cap_is_terminal", "target"),
    [("terminated", False, 2), ("truncated", False, 4), ("truncated", True, 2)],
)
def test_a_window_stops_at_its_episodes_end_wherever_the_write_head_is(
    end, cap_is_terminal, target
):
    for head in range(1, 9):
        replay = Replay(capacity=6, n_step=3, gamma=0.5, cap_is_terminal=cap_is_terminal)
        replay.episode([100] * head)
        replay.begin()
        replay.step(reward=1)
        slot, _ = replay.step(8, reward=2, end=end)
        replay.episode([100])
        found = replay.read([slot])
        assert found.reward + found.discount * found.next_observation[0] == target


def test_runs_do_not_share_a_window():
    observation, runs, ones = np.zeros((2, 1), np.float32), np.arange(2), np.ones(2, int)
    buffer, never = ReplayBuffer(tiny(n_step=3, gamma=1), observation), np.zeros(2, bool)
    for _ in range(9):
        step = (ones, ones, observation, np.array([1.0, 10]), ones, never, never)
        for _ in range(buffer.record(runs, *step)):
            buffer.add(buffer.window.pop(runs), ones)
    assert buffer.size.tolist() == [7, 7]
    assert buffer.stored.n_step_reward[:, :7].tolist() == [[3] * 7, [30] * 7]


def test_stacks_and_bootstraps_do_not_cross_a_truncation():
    replay = Replay(STACK, gamma=0.5)
    replay.begin(1)
    replay.step(2)
    (last,) = replay.step(3, end="truncated")
    replay.begin(11)
    (first,) = replay.step(12)
    assert stacks(replay, last) == [[0, 0, 1, 2], [0, 1, 2, 3]]
    assert replay.read([last]).discount == 0.5
    assert stacks(replay, first) == [[0, 0, 0, 11], [0, 0, 11, 12]]


def test_evicting_a_transition_spares_its_neighbours_frames():
    replay = Replay(STACK, capacity=7, eviction="surprise_only")
    replay.begin(1)
    for frame in range(2, 9):
        replay.step(frame, scored=signals([0 if frame == 5 else 1]))
    assert [replay.step(99, scored=signals([1])) for _ in range(30)][:2] == [[3], [-1]]
    assert stacks(replay, 5)[0] == [3, 4, 5, 6] and stacks(replay, 3)[1] == [6, 7, 8, 99]
    assert len(replay.buffer.frames[0].held()) == 9


@pytest.mark.parametrize(("eviction", "frames_each"), [("fifo", 1.02), ("random", 8)])
def test_frames_are_stored_once_also_in_a_checkpoint(eviction, frames_each, tmp_path):
    options = {"capacity": 1_000, "n_step": 5, "eviction": eviction}
    replay, loaded = Replay(STACK, **options), Replay(STACK, **options)
    replay.begin()
    for step in range(5_000):
        replay.step(step % 256)
    replay.read(replay.draw()[0])
    checkpoints.save(tmp_path / "buffer.npz", replay.buffer, {})
    checkpoints.load(tmp_path / "buffer.npz", loaded.buffer, {})
    assert 1_000 < len(loaded.buffer.frames[0].held()) <= 1_000 * frames_each
    assert (tmp_path / "buffer.npz").stat().st_size < 1_000 * (frames_each + 0.02) * FRAME_BYTES


@pytest.mark.parametrize("eviction", ["fifo", "random"])
def test_the_frame_store_has_room_for_episodes_of_one_step(eviction):
    replay = Replay(STACK, steps=200, capacity=20, eviction=eviction)
    for _ in range(200):
        replay.episode([0])
    assert len(replay.buffer.frames[0].held()) == 40


FRAMES = {
    "blank": lambda rng: np.zeros(FRAME_BYTES, np.uint8),
    "identical": lambda rng: np.arange(FRAME_BYTES).astype(np.uint8),
    "noise": lambda rng: rng.integers(256, size=FRAME_BYTES, dtype=np.uint8),
    "sparse": lambda rng: (rng.random(FRAME_BYTES) < 0.01).astype(np.uint8),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_compression_loses_nothing_across_the_dictionary_switch_over(kind):
    rng, count = np.random.default_rng(0), DICTIONARY_FRAMES + 20
    store, originals, ids = FrameStore(FRAME_BYTES, count, 4, compress=True), [], []
    for index in range(count):
        originals.append(FRAMES[kind](rng))
        ids.append(store.add(originals[-1]))
        store.retain(ids[-1:])
        if index + 1 in (1, 19, 20, 21, count):  # either side of the fewest for an estimate
            assert 0 < store.compressed_bytes() < 2 * len(ids) * FRAME_BYTES
    found = np.zeros((count // 4, 84, 84, 4), np.uint8)
    store.stack(np.array(ids, np.int32).reshape(1, -1, 4), found)
    np.testing.assert_array_equal(found.transpose(0, 3, 1, 2).reshape(count, -1), originals)
