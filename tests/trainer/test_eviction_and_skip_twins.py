"""Each eviction and skip rule against its plain twin."""

import numpy as np
import pytest
from plain_twins import twin_of
from trainer_support import HERE, SIGNIFICANCE, Replay, alike, signals, tiny

from replay_study.replay import REFUSED
from replay_study.rules import make_skipper
from replay_study.settings.model import RULE_NAMES

RANDOM = ["surprise_s", "exploration_s", "random"]
ORDERED = [name for name in RULE_NAMES["eviction"] if name not in RANDOM]
RUN = np.arange(1)


def random_signals(rng, count):
    """Few distinct values, so that ties are common."""
    kl = rng.choice([0, 0.125, 0.5, 1, 3], count)
    q = rng.normal(0, 1.5, (count, 4))
    return signals(kl + rng.choice([0, 2], count), kl, q, rng.integers(4, size=count))


def history(replay, steps):
    """Yields each newcomer's slot; some of the buffer is rescored after each step."""
    rng = np.random.default_rng(0)
    replay.begin()
    for _ in range(steps):
        end = "terminated" if rng.random() < 0.1 else ""
        for _ in range(replay.record(reward=rng.choice([0, 0, 0, 1, -1]), end=end)):
            yield replay.store(random_signals(rng, 1))
        if end:
            replay.begin()
        if size := replay.buffer.size[0]:
            slots = rng.permutation(size)[:2]
            replay.replayed(slots, random_signals(rng, len(slots)))


def both(name, **changes):
    return [Replay(eviction=rule, n_step=3, **changes) for rule in (name, twin_of(name))]


@pytest.mark.parametrize("surprise", ["kl", "cross_entropy"])
@pytest.mark.parametrize("name", ORDERED)
def test_the_same_transitions_leave_and_are_refused(name, surprise):
    ours, twin = both(name, capacity=13, surprise=surprise)
    slots = list(history(ours, 600))
    assert slots == list(history(twin, 600))
    refuses = name in ("surprise_on_policy", "surprise_only", "constant_weight")
    assert ours.buffer.refused[0] == slots.count(REFUSED) and (REFUSED in slots) == refuses


@pytest.mark.parametrize(
    ("name", "surprise"), [*((name, "kl") for name in RANDOM), ("surprise_s", "cross_entropy")]
)
def test_random_rules_evict_with_the_same_frequencies(name, surprise):
    victims = []
    for replay in both(name, capacity=13, surprise=surprise):
        rng = np.random.default_rng(1)
        replay.begin()
        while replay.buffer.size[0] < 13:
            replay.step(scored=random_signals(rng, 1))
        replay.replayed(range(6), random_signals(rng, 6))  # the rest keep their first scores
        newcomer = random_signals(rng, 1)
        victims.append([replay.evictor.victim(RUN, newcomer)[0] for _ in range(10_000)])
        assert REFUSED not in history(replay, 100)
    assert alike(*victims) > SIGNIFICANCE


def skipper_of(name, actions):
    return make_skipper(tiny(skip=name, skip_frames=4), actions, [0, 1, 2], "test", HERE)


@pytest.mark.parametrize("actions", [2, 6, 7, 18])
@pytest.mark.parametrize("name", RULE_NAMES["skip"])
def test_skips_are_the_twins(name, actions):
    ours, twin = skipper_of(name, actions), skipper_of(twin_of(name), actions)
    assert ours.outputs == twin.outputs
    rng, runs = np.random.default_rng(0), np.arange(3)
    for _ in range(100):
        q = rng.integers(-3, 4, (3, ours.outputs)).astype(np.float32)  # with ties
        choice = rng.integers(ours.outputs, size=3)
        np.testing.assert_equal(ours.decode(runs, choice, q), twin.decode(runs, choice, q))


@pytest.mark.parametrize(("actions", "longest"), [(18, 21), (9, 20), (8, 18), (7, 16), (6, 19)])
def test_ldf_spans_four_frames_to_the_games_longest_skip(actions, longest):
    q = np.tile(np.arange(actions, dtype=np.float32), (3, 1))
    choice = np.array([0, actions - 1, actions - 1])
    skips = skipper_of("ldf", actions).decode(np.arange(3), choice, q)[1]
    assert skips.tolist() == [4, longest, longest]
