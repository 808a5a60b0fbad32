"""Faults that other prioritized replays have had, with values worked by hand."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import chisquare
from trainer_support import SIGNIFICANCE, Replay, signals

from replay_study.rules.trees import FANOUT, LowestTree, SumTree
from replay_study.streams import counters


def tree_of(leaves):
    tree = SumTree(1, len(leaves))
    tree.set_run(0, np.arange(len(leaves)), np.array(leaves, np.float32))
    return tree


def with_errors(errors, **changes):
    options = {"sampling": "per", "alpha": 1, "priority_epsilon": 1e-12, "batch_size": 2}
    replay = Replay(**options | changes)
    replay.episode([0] * len(errors))
    replay.replayed(range(len(errors)), signals(errors))
    return replay


def test_removing_a_huge_leaf_leaves_the_small_one():
    tree = tree_of([1e8, 1])
    tree.set_run(0, np.array([0]), np.zeros(1, np.float32))
    assert tree.sums[0, :FANOUT].sum() == 1


def test_parents_stay_exact_and_know_the_smallest_leaf():
    tree, rng = SumTree(1, 5_000), np.random.default_rng(0)
    ratio = np.zeros((1, 1), np.float32)
    for _ in range(2_000):
        values = (rng.lognormal(0, 5, 50) * (rng.random(50) > 0.2)).astype(np.float32)
        slots = rng.integers(5_000, size=50)
        slots[0] = np.where(tree.leaves[0] > 0, tree.leaves[0], np.inf).argmin()
        tree.set_run(0, slots, values)
        largest = tree.leaves[0].argmax()
        tree.least_over(np.arange(1), np.array([[largest]]), ratio)
        assert ratio == tree.leaves[tree.leaves > 0].min() / tree.leaves[0, largest]
    levels = np.split(tree.sums[0], tree.levels[1:])
    for parents, children in pairwise(levels):
        totals = children.reshape(-1, FANOUT).cumsum(axis=1, dtype=np.float32)[:, -1]
        assert (parents[: len(totals)] == totals).all() and not parents[len(totals) :].any()


@pytest.mark.parametrize("gap", [1, 20, 300])
def test_the_descent_never_lands_on_a_zero_leaf(gap):
    leaves = np.zeros(5 * gap)
    leaves[gap], leaves[3 * gap] = 2, 1
    assert tree_of(leaves).find(0, [0, 2, 3]).tolist() == [gap, 3 * gap, 3 * gap]


def test_the_sum_tree_posts_example():
    leaves = [3, 10, 12, 4, 1, 2, 8, 2]
    assert leaves[tree_of(leaves).find(0, [24])[0]] == 12


def test_a_deep_tree_draws_in_proportion():
    leaves = np.random.default_rng(0).uniform(0.2, 3, 5_000).astype(np.float32)
    slots = np.zeros((1, 500_000), np.int64)
    tree_of(leaves).draw(np.arange(1), counters([0], "test"), slots, "independent")
    expected = leaves / leaves.sum(dtype=float) * slots.size
    assert chisquare(np.bincount(slots[0], minlength=5_000), expected).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("capacity", [1, 2, 7, 16, 37])
def test_the_lowest_tree_finds_the_oldest_of_the_lowest(capacity):
    born, rng = np.zeros((1, capacity), np.int32), np.random.default_rng(0)
    tree = LowestTree(born)
    for step in range(300):
        slot = step if step < capacity else rng.integers(capacity)
        born[0, slot] = step
        tree.set(np.arange(1), np.array([[slot]]), rng.integers(3, size=(1, 1)).astype(np.float32))
        if step >= capacity - 1:
            assert tree.lowest[0] == np.lexsort((born[0], tree.scores[0]))[0]


@pytest.mark.parametrize("draws", ["independent", "stratified", "distinct"])
def test_an_unfinished_window_is_never_drawn(draws):
    replay = Replay(sampling="per", draws=draws, capacity=8, n_step=3)
    replay.begin()
    for step in range(6):
        assert not replay.ready()
        replay.step(step + 1)
    replay.replayed([0], signals([1e6]))
    slots, weights = replay.draws(50)
    assert replay.ready() and slots.max() <= 3 and np.isfinite(weights).all()
    assert draws != "distinct" or (np.sort(slots) == np.arange(4)).all()


@pytest.mark.parametrize(("scale", "expected"), [("batch", [1, 0.5]), ("pool", [0.5, 0.25])])
def test_weights_are_scaled_as_the_setting_says(scale, expected):
    slots, weights = with_errors([1, 2, 4], weight_scale=scale).draws(100)
    assert weights[(slots == [1, 2]).all(axis=1)][0].tolist() == expected


def test_alpha_is_applied_once_to_a_newcomer():
    replay = with_errors([1, 9], alpha=0.5)
    replay.episode([0])
    assert replay.sampler.tree.leaves[0, :3].tolist() == [1, 3, 3]


def test_a_reused_slot_starts_at_the_largest_priority():
    replay = with_errors([0.1, 5], capacity=2)
    replay.episode([0])
    assert replay.sampler.tree.leaves[0, :2].tolist() == [5, 5]


@pytest.mark.parametrize("name", ["twice", "twice_reversed", "best_episodes", "worst_episodes"])
def test_only_the_whole_episode_is_drawable_when_one_wraps(name):
    replay = Replay(sampling=name, capacity=10, pool_episodes=10)
    replay.episode([1] * 7)
    replay.episode([1] * 7)
    assert np.bincount(replay.buffer.stored.episode[0]).tolist() == [3, 7]
    assert set(next(replay.draws(200)).ravel()) == {7, 8, 9, 0, 1, 2, 3}
    assert replay.read([7, 8, 9, 0, 1, 2, 3]).observation.ravel().tolist() == list(range(7))
