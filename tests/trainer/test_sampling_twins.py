"""Each sampling rule against its plain twin: the same frequencies and the same weights."""

import numpy as np
import pytest
from plain_twins import twin_of
from trainer_support import SIGNIFICANCE, Replay, alike, signals

from replay_study.settings.model import RULE_NAMES

DRAWS = 8_000
BETA, BONUS = 0.7, 0.8
# The first two are overwritten, the second only in part; one wraps round the ring of 40.
EPISODES = [[9] * 3, [9] * 6, [1, 0], [0] * 17 + [8], [3, 1, 1], [0.2], [0.1] * 9, [2, 2, 2, 4]]
LOSING = [[-reward for reward in episode] for episode in EPISODES[:5]] + EPISODES[5:]
# Enough for a group of three, with tied returns at both ends.
MANY = [[index % 13] for index in range(34)]
ONE_WINNER = [[0, 0, 0]] * 9 + [[50, 0]]

IPER = {"skip_bonus": BONUS, "priority_clip": 1, "priority_epsilon": 1e-4}
CASES = {
    "uniform": ("uniform", EPISODES, {}),
    "per": ("per", EPISODES, {}),
    "stratified": ("per", EPISODES, {"draws": "stratified"}),
    "pfrl": ("per", EPISODES, {"draws": "distinct", "priority_clip": 1, "priority_epsilon": 0.01}),
    "batch weights": ("per", EPISODES, {"weight_scale": "batch", "alpha": 1}),
    "iper": ("per", EPISODES, IPER),
    "constant bonus": ("per", EPISODES, IPER | {"bonus_ignores_skip": True}),
    "twice": ("twice", EPISODES, {}),
    "plain return": ("twice", EPISODES, {"episode_return": "plain"}),
    "merged repeats": ("twice", EPISODES, {"merge_repeats": True}),
    "raw weights": ("twice", EPISODES, {"weight_form": "raw"}),
    "uniform episodes": ("twice", EPISODES, {"episode_alpha": 0}),
    "negative returns": ("twice", LOSING, {}),
    "reversed": ("twice_reversed", EPISODES, {}),
    "reversed, negative returns": ("twice_reversed", LOSING, {"pool_episodes": 1}),
    # Nine in ten tries are rejected, so nearly every batch is finished from the whole pool.
    "reversed, fallback": ("twice_reversed", ONE_WINNER, {"priority_epsilon": 0.1}),
    "case b": ("best_episodes", MANY, {"pool_episodes": 10}),
    "case c": ("worst_episodes", MANY, {"pool_episodes": 10}),
    "case b, group of one": ("best_episodes", EPISODES, {"pool_episodes": 10}),
}


def filled(case, twin):
    """A buffer whose priorities were set at several times, and with an episode still running."""
    name, episodes, options = CASES[case]
    replay = Replay(
        **{"beta_now": BETA, "beta": BETA, "bonus_now": BONUS, "capacity": 40, "gamma": 0.8},
        **{"sampling": twin_of(name) if twin else name, **options},
    )
    rng, steps = np.random.default_rng(0), 0
    for rewards in episodes:
        replay.episode(rewards, skips=rng.integers(4, 22, len(rewards)).tolist())
        slots = (steps + np.arange(len(rewards))) % 40
        steps += len(rewards)
        for chosen in (slots[-6:], slots[::3]):  # a second error may lower or raise the smallest
            replay.replayed(chosen, signals(rng.lognormal(-1, 1.3, len(chosen))))
    replay.begin()
    replay.step(reward=99)
    return replay


def outcomes(replay, slots):
    """Draws within a batch are not independent, so each batch counts once in each view of it."""
    episodes = replay.buffer.stored.episode[0][slots]
    distinct = [[len(set(row)) for row in table] for table in (slots.tolist(), episodes.tolist())]
    return slots[:, 0], slots[:, -1], episodes[:, :2], np.transpose(distinct)


def least_p_value(case, twin_case):
    ours, twin = filled(case, False), filled(twin_case, True)
    views = [outcomes(replay, next(replay.draws(DRAWS))) for replay in (ours, twin)]
    return min(alike(*pair) for pair in zip(*views, strict=True))


def test_every_rule_has_a_case():
    assert {name for name, _, _ in CASES.values()} == set(RULE_NAMES["sampling"])


@pytest.mark.parametrize("case", CASES)
def test_frequencies(case):
    assert least_p_value(case, case) > SIGNIFICANCE


@pytest.mark.parametrize(
    "pair",
    [("twice", "merged repeats"), ("twice", "reversed"), ("iper", "constant bonus")],
    ids=str,
)
def test_the_comparison_tells_close_readings_apart(pair):
    assert least_p_value(*pair) < SIGNIFICANCE


@pytest.mark.parametrize("case", [case for case in CASES if case != "uniform"])
def test_weights(case):
    ours, twin = filled(case, False), filled(case, True).sampler.rules[0]
    for _ in range(200):
        slots, weights = ours.draw()
        if hasattr(ours.sampler, "pool"):
            pool = np.concatenate([twin.episodes[row] for row in ours.sampler.pool[0]])
            assert set(slots) <= set(pool)
        elif hasattr(twin, "episodes"):
            pool = np.concatenate(twin.episodes)
        else:
            pool = np.arange(ours.buffer.size[0])
        np.testing.assert_allclose(weights, twin.weigh(slots, pool, 0.5)[1], rtol=1e-5)


def test_uniform_weights_are_one():
    assert filled("uniform", False).draw()[1].tolist() == [1] * 4


@pytest.mark.parametrize("name", ["twice", "twice_reversed", "best_episodes", "worst_episodes"])
def test_drawable_episodes_and_their_priorities_follow_a_long_history(name):
    """The table grows, and some episodes are longer than the whole buffer."""
    options = {"capacity": 150, "beta_now": BETA, "beta": BETA, "pool_episodes": 10, "n_step": 3}
    ours, plain = Replay(sampling=name, **options), Replay(sampling=twin_of(name), **options)
    twin, rng, most, gaps = plain.sampler.rules[0], np.random.default_rng(1), 0, 0
    for length in [*rng.integers(1, 3, 120), 151, 150, *rng.integers(1, 60, 25), 170, 5, 40]:
        for replay in (ours, plain):
            replay.begin()
        for index in range(length):
            reward, end = rng.normal(), "truncated" if index == length - 1 else ""
            for replay in (ours, plain):
                replay.step(0, reward, end)
            assert ours.ready() == plain.ready()
            most, gaps = max(most, len(twin.episodes)), gaps + (not plain.ready())
            if ours.ready():
                slots, weights = ours.draw()
                rows = getattr(ours.sampler, "pool", [range(len(twin.episodes))])[0]
                pool = np.concatenate([twin.episodes[row] for row in rows])
                assert set(slots) <= set(pool)
                np.testing.assert_allclose(weights, twin.weigh(slots, pool, 0.5)[1], rtol=1e-5)
                feedback = signals(rng.lognormal(0, 2, 4))
                for replay in (ours, plain):
                    replay.replayed(slots, feedback)
    assert most > 64 and gaps > 20
