"""CartPole and the whole loop, against Gymnasium and a plain double DQN in torch."""

import copy

import gymnasium as gym
import numpy as np
import pytest
import torch
from scipy.stats import binomtest, kstest
from torch import nn
from trainer_support import SIGNIFICANCE, advance, agent_on, tiny

from replay_study.environments.cartpole import CartPole
from replay_study.training.clock import Clock
from replay_study.training.tally import Tally

RUN = np.arange(1)


def balancing(observation):
    return int(observation[2] + 0.5 * observation[3] > 0)


@pytest.mark.parametrize("skip", [1, 3])
def test_cartpole_follows_gymnasiums_step_by_step(skip):
    ours, theirs = CartPole(1, 200), gym.make("CartPole-v1", max_episode_steps=200)
    ours.seed(RUN, [0], "test")
    rng, endings = np.random.default_rng(0), set()
    for episode in range(30):
        ours.reset(RUN)
        theirs.reset(seed=0)
        if episode % 3 == 2:  # about to leave the track
            ours.state[0, :2] = np.array([2.3, 1]) * (-1) ** episode
        theirs.unwrapped.state, ended = ours.state[0].copy(), False
        while not ended:
            action = balancing(ours.observation[0]) if episode % 3 else int(rng.integers(2))
            ended, paid = ours.step(RUN, np.array([action]), np.array([skip])), 0
            for _ in range(skip):
                observation, reward, terminated, truncated, _ = theirs.step(action)
                paid += reward
                if terminated or truncated:
                    break
            np.testing.assert_allclose(ours.observation[0], observation, rtol=1e-6, atol=1e-7)
            assert (ours.reward[0], ours.frames[0]) == (paid, paid)
            assert (ours.terminated[0], ended) == (terminated, terminated or truncated)
            # The pole amplifies the last bit's rounding, so each step starts level.
            theirs.unwrapped.state = ours.state[0].copy()
        endings.add(
            "cap" if ours.truncated[0] else "track" if abs(observation[0]) > 2.4 else "pole"
        )
    assert endings == {"cap", "track", "pole"}


def test_starts_are_uniform_and_differ_by_seed():
    world, runs = CartPole(500, 200), np.arange(500)
    world.seed(runs, range(500), "test")
    world.reset(runs)
    assert len(np.unique(world.state)) == 2_000
    assert kstest(world.state.ravel(), "uniform", (-0.05, 0.1)).pvalue > SIGNIFICANCE


def plain_network(weights):
    """The [in, out] layout of a narrow input becomes torch's [out, in]."""
    network = nn.Sequential(nn.Linear(4, 64), nn.ReLU(), nn.Linear(64, 2))
    values = (weights["hidden1.weight"].T, weights["hidden1.bias"])
    values += (weights["output.weight"], weights["output.bias"])
    for parameter, value in zip(network.parameters(), values, strict=True):
        parameter.data = torch.tensor(value.copy())
    return network


@pytest.mark.parametrize(
    "changes",
    [
        {"compile": True},
        {"double": False, "steps_per_update": 2, "cap_is_terminal": True},
    ],
    ids=["compiled ddqn", "eager dqn"],
)
def test_the_loop_learns_what_a_plain_loop_learns_from_the_same_draws(changes):
    sizes = {"hidden_units": [64], "batch_size": 32, "warmup_steps": 40, "max_game_frames": 14}
    agent = agent_on(
        seeds=(3, 4, 5), sampling="per", gradient_limit=0.3, epsilon=0.5, **sizes, **changes
    )
    settings, world, run = agent.settings, agent.environment, 1
    online = plain_network(agent.learner.weights_of(run))
    target, adam = copy.deepcopy(online), torch.optim.Adam(online.parameters(), 1e-3)
    memory, physics, length, discounts = {}, gym.make("CartPole-v1").unwrapped, 0, set()
    priorities, largest = np.full(100, np.inf), 1
    for step in range(1, 301):
        physics.reset(seed=0)
        physics.state, before = world.state[run].copy(), world.observation[run].copy()
        agent.tick()
        action, length = int(agent.actor.choice[run]), length + 1
        after, reward, fell, _, _ = physics.step(action)
        terminal = fell or (length == 14 and settings.cap_is_terminal)
        memory[(step - 1) % 100] = (before, after, action, reward, 0 if terminal else 0.99)
        priorities[(step - 1) % 100] = largest
        if fell or length == 14:
            discounts.add((fell, terminal))
            length = 0
        if step > 40 and step % settings.steps_per_update == 0:
            slots, error = agent.sampler.slots[run], agent.learner.signals.error[run]
            drawn = zip(*(memory[slot] for slot in slots), strict=True)
            s, s2, a, r, discount = (torch.tensor(np.array(part, np.float32)) for part in drawn)
            with torch.no_grad():
                best = (online if settings.double else target)(s2).argmax(1)
                goal = r + discount * target(s2)[range(32), best]
            q = online(s)[range(32), a.long()]
            np.testing.assert_allclose(error, (q - goal).abs().detach(), atol=1e-4)
            beta = 0.4 + 0.6 * step / 300
            weights = torch.tensor(priorities[slots] / priorities.min()) ** (-0.6 * beta)
            priorities[slots], largest = error + 1e-6, max(largest, error.max() + 1e-6)
            adam.zero_grad()
            (weights * nn.functional.smooth_l1_loss(q, goal, reduction="none")).mean().backward()
            for parameter in online.parameters():
                nn.utils.clip_grad_norm_(parameter, 0.3)
            adam.step()
        if step % 50 == 0:
            target = copy.deepcopy(online)
    assert len(discounts) == 2  # the pole fell, and the cap was reached
    assert agent.tally.updates[run] == 260 // settings.steps_per_update
    learned = plain_network(agent.learner.weights_of(run))
    torch.testing.assert_close(learned.state_dict(), online.state_dict(), atol=1e-4, rtol=0)


def test_actions_are_greedy_but_for_epsilon():
    agent, strays = agent_on(seeds=range(50), epsilon=0.3, warmup_steps=100), 0
    for _ in range(100):
        greedy = agent.learner.q(agent.runs, agent.environment.observation, []).argmax(axis=1)
        agent.tick()
        strays += int((agent.actor.choice != greedy).sum())
    assert binomtest(strays, 5_000, 0.15).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("budget", [{"steps": 100}, {"steps": None, "frames": 100}])
def test_schedules_follow_each_runs_own_budget(budget):
    knots = [[0, 1], [0.1, 0.5], [0.6, 0.02]]
    settings = tiny(epsilon=knots, skip_bonus=[[0, 1], [1, 0]], random_warmup=True, **budget)
    clock, frames = Clock(settings, 3), np.array([1, 1, 3])
    for step in range(110):
        share = np.minimum(1, step * (frames if settings.frames else np.ones(3)) / 100)
        epsilon = np.interp(share, *np.transpose(knots)) if step >= 20 else 1
        np.testing.assert_allclose(clock.epsilon, epsilon, rtol=1e-6)
        np.testing.assert_allclose(clock.beta, 0.4 + 0.6 * share, rtol=1e-6)
        np.testing.assert_allclose(clock.skip_bonus, 1 - share, atol=1e-6)
        clock.advance(np.arange(3), frames, frames)


def test_convergence_needs_a_full_window_and_is_kept():
    tally = Tally(tiny(solved_return=199, curve_games=3), 1)
    scores = [200, 200, 196, 200, 200, 197, 10, 200, 200, 200]
    converged = [tally.game_over(0, score, step) for step, score in enumerate(scores, start=1)]
    assert np.flatnonzero(converged).tolist() == [5] and tally.converged_step == [6]


def test_a_stopped_run_is_left_as_it_was():
    agent = advance(agent_on(seeds=(0, 1), sampling="twice"), 60)
    agent.stop([0])
    seen = copy.deepcopy(agent.learner.weights_of(0))
    advance(agent, 60)
    np.testing.assert_equal(agent.learner.weights_of(0), seen)
    assert agent.clock.steps.tolist() == [60, 120]
