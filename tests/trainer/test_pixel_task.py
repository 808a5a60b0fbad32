"""Both agents solve a small pixel task whose best play and true values are known."""

import numpy as np
import pytest
from trainer_support import HERE, RAINBOW, advance, experiment_on

from replay_study.environments.base import Lanes, Outcome
from replay_study.training.agent import Agent
from replay_study.training.evaluation import play

GAMMA, LANES, STEPS = 0.8, 3, 1_200


class Recall:
    """A bar shows in one of three lanes, then vanishes. Name its lane, then press it again.

    Only the frame stack remembers the bar, a wrong first press ends the game, and only the second
    is paid. So the best score is 1, random play gets 1/9, and the first screen is worth gamma.
    """

    def describe(self):
        return LANES, np.zeros((84, 84, 4), np.uint8)

    def seed(self, bits):
        self.rng = np.random.default_rng(bits)

    def reset(self):
        self.lane, self.first = int(self.rng.integers(LANES)), True
        frame = np.zeros((84, 84), np.uint8)
        frame[25 * self.lane :][:20] = 255
        return frame, 0.0

    def step(self, action, skip):
        right = action == self.lane
        reward, ended = float(right and not self.first), not (right and self.first)
        self.first = False
        return Outcome(np.zeros((84, 84), np.uint8), reward, skip, ended, False, ended, reward)


AGENTS = {
    "ddqn": {"sampling": "per", "epsilon": [[0, 1], [0.5, 0.2]]},
    "rainbow": RAINBOW | {"value_limit": 2},
}


@pytest.mark.parametrize("name", AGENTS)
def test_it_finds_the_best_play_and_its_value(name):
    options = {"steps": STEPS, "steps_per_update": 2, "batch_size": 16, "warmup_steps": 100}
    options |= {"hidden_units": [32], "gamma": GAMMA, "capacity": 200, "learning_rate": 1e-3}
    experiment = experiment_on("pong", **options | AGENTS[name])
    agent = advance(Agent(experiment.settings, Lanes(Recall, 1, False), [0], HERE), STEPS)
    # Noise stays on in evaluation, and the optimum is that of the means.
    weights = agent.learner.weights_of(0)
    agent.learner.load_weights(0, {n: w * ("sigma" not in n) for n, w in weights.items()})
    games = play(experiment, Lanes(Recall, 1, False), agent.learner, [0], agent.runs, "test", 30)[0]
    assert games.scores == [1] * 30
    assert games.mean_q == pytest.approx((GAMMA + 1) / 2, abs=0.05)
