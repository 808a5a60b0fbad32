"""A run learns the same whoever its neighbours are, and whatever befalls them."""

import numpy as np
import pytest
from trainer_support import RAINBOW, advance, agent_on, flat_weights

CASES = {
    "uniform": ("cartpole", {}),
    "stratified": ("cartpole", {"sampling": "per", "draws": "stratified"}),
    "twice": ("cartpole", {"sampling": "twice", "merge_repeats": True}),
    "reversed": ("cartpole", {"sampling": "twice_reversed", "weight_scale": "batch"}),
    "case b": ("cartpole", {"sampling": "best_episodes", "pool_episodes": 10}),
    "pruning": ("cartpole", RAINBOW | {"eviction": "surprise_on_policy", "capacity": 40}),
    "surprise_s": ("cartpole", {"eviction": "surprise_s", "n_step": 3, "capacity": 40}),
    "ldf": (
        "cartpole",
        {"skip": "ldf", "sampling": "per", "skip_bonus": 1, "optimizer": "rmsprop"},
    ),
    "user": ("cartpole", {"sampling": "plain_twins:Per", "eviction": "plain_twins:SurpriseS"}),
    "pixels": ("breakout", RAINBOW | {"eviction": "reward", "capacity": 40, "cache_target": True}),
}
TICKS = 160


@pytest.mark.parametrize("case", CASES)
def test_a_run_in_a_population_is_the_run_alone(case):
    env, changes = CASES[case]
    # Adam's usual epsilon would blow a gradient's last bit up into a whole step.
    alone, among = (
        advance(agent_on(env, seeds, optimizer_epsilon=1e-3, **changes), TICKS)
        for seeds in ([7], [1, 7, 2])
    )
    assert alone.tally.updates[0] == among.tally.updates[1] > 10
    np.testing.assert_array_equal(alone.buffer.rows[0].view(int), among.buffer.rows[1].view(int))
    np.testing.assert_allclose(flat_weights(among.learner, 1), flat_weights(alone.learner), 0, 1e-5)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", CASES)
def test_a_neighbour_with_nan_weights_stops_and_changes_nothing(case):
    env, changes = CASES[case]
    healthy, struck = (advance(agent_on(env, [1, 7, 2], **changes), 60) for _ in range(2))
    weights = struck.learner.weights_of(1)
    struck.learner.load_weights(1, {name: w * np.nan for name, w in weights.items()})
    for agent in (healthy, struck):
        advance(agent, TICKS - 60)
    assert struck.diverged.tolist() == [False, True, False] and struck.runs.tolist() == [0, 2]
    for run in (0, 2):
        assert (flat_weights(struck.learner, run) == flat_weights(healthy.learner, run)).all()
