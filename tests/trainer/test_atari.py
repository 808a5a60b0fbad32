"""Our loop over ALE, against Gymnasium's preprocessing and against a scripted emulator."""

from types import SimpleNamespace

import ale_py
import gymnasium as gym
import numpy as np
import pytest
from ale_py import Action
from gymnasium.wrappers import AtariPreprocessing
from trainer_support import advance, agent_on, experiment_on

from replay_study.environments import atari, make_environment
from replay_study.training.evaluation import play

RUN = np.arange(1)


def started(game, evaluation=False, **changes):
    world = make_environment(game, experiment_on(game, **changes).settings, 1, evaluation)
    world.seed(RUN, [0], "test")
    world.reset(RUN)
    return world


def step(world, action=0, skip=4):
    return world.step(RUN, np.array([action]), np.array([skip]))


@pytest.mark.parametrize("game", ["breakout", "pong", "seaquest", "space_invaders", "qbert"])
def test_observations_are_gymnasiums_byte_for_byte(game):
    plain = ale_py.AtariEnv(game, frameskip=1, repeat_action_probability=0)
    theirs = AtariPreprocessing(plain, noop_max=0)
    theirs = gym.wrappers.FrameStackObservation(theirs, 4, padding_type="zero")
    ours = started(game, max_noops=0, life_loss_is_terminal=False, max_game_frames=9_999)
    expected, rng, score, seen = theirs.reset(seed=0)[0], np.random.default_rng(0), 0, set()
    assert ours.actions == theirs.action_space.n
    for _ in range(300):
        np.testing.assert_array_equal(ours.observation[0], expected.transpose(1, 2, 0))
        seen.add(expected[-1].tobytes())
        action = int(rng.integers(ours.actions))
        expected, reward, terminated, _, _ = theirs.step(action)
        score += reward
        assert (step(ours, action), ours.reward[0], ours.score[0]) == (terminated, reward, score)
        if terminated:  # Gymnasium's last observation can be stale
            break
    assert len(seen) > 50


class Scripted:
    """An emulator whose pixels are the frame number. The arguments are keyed by that number."""

    def __init__(self, rewards=None, deaths=(), end=10**6, actions=(Action.NOOP, Action.FIRE)):
        self.rewards, self.deaths, self.end, self.actions = rewards, deaths, end, actions
        self.frame, self.pressed = 0, []

    def act(self, action):
        if self.game_over():
            return 0
        self.pressed.append(action)
        self.frame += 1
        return 1 if self.rewards is None else self.rewards.get(self.frame, 0)

    def reset_game(self):
        self.frame = 0

    def game_over(self):
        return self.frame >= self.end

    def lives(self):
        return sum(self.frame < death for death in (*self.deaths, self.end))

    def getMinimalActionSet(self):
        return self.actions

    def getScreenDims(self):
        return 84, 84

    def getScreenGrayscale(self, screen):
        screen[0], screen[1:] = 255 - self.frame % 256, self.frame % 256  # the top row darkens

    def cloneState(self, include_rng):
        return None


@pytest.fixture
def script(monkeypatch):
    def install(**arguments):
        emulator = Scripted(**arguments)
        monkeypatch.setattr(atari, "load_emulator", lambda *_: emulator)
        return emulator

    return install


def test_an_end_inside_a_skip_shows_its_own_last_frame(script):
    for skip in range(1, 22):
        for end in range(1, skip + 1):
            script(end=skip + end)
            world = started("pong", max_noops=0)
            assert not step(world, skip=skip) and step(world, skip=skip)
            top, rest = world.observation[0, :2, 0, -1]
            assert (rest, world.reward[0], world.frames[0]) == (skip + end, end, end)
            assert top == 255 - rest + (end == skip > 1)  # pooled with the frame before, if whole
            assert world.terminated[0] and world.game_over[0] and not world.truncated[0]


def test_resets_press_only_noop_one_to_thirty_times(script):
    emulator, counts = script(end=40), set()
    world = started("pong")
    for _ in range(300):
        counts.add(emulator.frame)
        step(world, skip=50)
        world.reset(RUN)
    assert counts == set(range(1, 31)) and set(emulator.pressed) == {Action.NOOP}


@pytest.mark.parametrize(("game", "presses"), [("breakout", True), ("freeway", False)])
def test_fire_on_reset_presses_only_a_real_fire(script, game, presses):
    emulator = script(actions=atari.load_emulator(game, 0, 0).getMinimalActionSet())
    started(game, fire_on_reset=True)
    assert set(emulator.pressed) == {Action.NOOP, *[Action.FIRE] * presses}


def test_a_game_that_never_ends_stops_at_the_cap():
    world, frames = started("breakout", True, evaluation_game_frames=1_000), []
    while not world.game_over[0] and len(frames) < 100:
        step(world, skip=21)
        frames.append(world.frames[0])
    assert (len(frames), sum(frames), world.score[0]) == (48, 1_000, 0)
    assert world.truncated[0] and not world.terminated[0]


def test_the_learner_sees_clipped_lives_and_the_curve_whole_raw_games(script):
    script(rewards={1: 4, 2: 6, 9: 200}, deaths=[6], end=10)
    agent = advance(agent_on("pong", max_noops=0), 3)
    stored = agent.buffer.stored
    assert stored.reward[0, :3].tolist() == [1, 0, 1] and stored.last[0, :3].tolist() == [0, 1, 1]
    assert (agent.tally.games, agent.tally.mean_return(0)) == ([1], 210)
    assert agent.clock.frames[0] == 10 and stored.skip[0, :3].tolist() == [4, 4, 4]


def test_the_last_life_lasts_until_the_game_is_over(script):
    """Atlantis pays a bonus after its last life is gone."""
    emulator = script(end=20)
    emulator.lives = lambda: int(emulator.frame < 6)
    world = started("pong", max_noops=0)
    assert [step(world) for _ in range(5)] == [False] * 4 + [True] and world.game_over[0]


def played(games, least_steps=0):
    experiment = experiment_on("pong", max_noops=0)
    world = make_environment("pong", experiment.settings, 1, True)
    return play(experiment, world, None, [0], RUN, "test", games, least_steps)[0]


def test_evaluation_plays_whole_games_through_lost_lives(script):
    script(rewards={1: 10, 9: 200}, deaths=[6], end=10)
    assert played(2).scores == [210] * 2
    assert played(2, least_steps=10).scores == [210] * 4  # three steps each, played out


@pytest.mark.parametrize(("by_lives", "fired_frames"), [(True, [1, 11, 21]), (False, [1])])
def test_evaluation_fires_for_the_agent_wherever_training_did(script, by_lives, fired_frames):
    emulator = script(deaths=[10, 20], end=30)
    changes = {"fire_on_reset": True, "life_loss_is_terminal": by_lives, "skip_frames": 1}
    experiment = experiment_on("pong", max_noops=0, evaluation_epsilon=0, **changes)
    world = make_environment("pong", experiment.settings, 1, True)
    never_fires = SimpleNamespace(q=lambda *_: np.array([[1, 0]], np.float32))
    assert play(experiment, world, never_fires, [0], RUN, "test", 1)[0].scores == [30]
    pressed = enumerate(emulator.pressed, start=1)
    assert [frame for frame, action in pressed if action == Action.FIRE] == fired_frames


def test_a_wrapped_score_counter_is_flagged_and_not_averaged(script):
    script(rewards={1: 500, 5: -999_000}, end=20)
    games = played(2)
    assert (games.scores, games.wrapped_scores) == ([], [-998_500] * 2)


def test_random_play_on_defender_is_on_the_published_scale():
    experiment = experiment_on("defender", evaluation_game_frames=18_000)
    world = make_environment("defender", experiment.settings, 1, True)
    scores = play(experiment, world, None, [0], RUN, "test", 3)[0].scores
    assert 2_874.5 / 4 < np.mean(scores) < 2_874.5 * 4
