"""Every combination of rules, and every game of every study."""

import itertools

import numpy as np
import pytest
from trainer_support import RAINBOW, advance, agent_on, flat_weights, tiny

from replay_study.errors import UserError
from replay_study.settings import environment_kind, load_studies
from replay_study.settings.model import EPISODE_SAMPLERS, RULE_NAMES

ENVIRONMENTS = {env for study in load_studies() for env in study.environments("paper")}
GAMES = sorted(env for env in ENVIRONMENTS if environment_kind(env) == "atari")


@pytest.mark.parametrize("sampling", RULE_NAMES["sampling"])
def test_every_combination_of_rules_runs_or_is_refused_with_the_reason(sampling):
    for eviction, skip in itertools.product(RULE_NAMES["eviction"], RULE_NAMES["skip"]):
        rules = {"sampling": sampling, "eviction": eviction, "skip": skip}
        if sampling in EPISODE_SAMPLERS and eviction != "fifo":
            with pytest.raises(UserError, match=f"whole episodes, which eviction '{eviction}'"):
                tiny(**rules)
            continue
        sizes = {"capacity": 20, "max_game_frames": 9, "steps_per_update": 4, "n_step": 2}
        agent = advance(agent_on(seeds=(0, 1), **rules, **sizes), 48)
        assert agent.tally.updates.tolist() == [7, 7] and not agent.diverged.any(), rules
        assert (agent.buffer.size == 20).all() and agent.buffer.stored.born.max() >= 20, rules


@pytest.mark.parametrize("game", GAMES)
def test_every_game_trains(game):
    options = RAINBOW | {"steps_per_update": 50, "epsilon": 1, "max_game_frames": 600}
    agent = agent_on(game, **options | {"eviction": "reward", "noisy_sigma": 0})
    before = flat_weights(agent.learner)
    after = flat_weights(advance(agent, 200).learner)
    assert agent.tally.updates[0] == 4 and agent.tally.games[0] >= 1
    assert np.isfinite(after).all() and (after != before).any()
    assert len(np.unique(agent.learner.batch.observation)) > 2  # the screen is not blank
