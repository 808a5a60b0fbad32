"""Tiny settings, and ways to drive the trainer's parts by hand."""

from pathlib import Path

import numpy as np
from scipy.stats import chi2_contingency

from replay_study.batch import Batch, Signals
from replay_study.environments import make_environment
from replay_study.replay import ReplayBuffer
from replay_study.rules import Context, make_evictor, make_sampler
from replay_study.settings import Experiment, environment_kind
from replay_study.settings.model import make_settings
from replay_study.training import checkpoints
from replay_study.training.agent import Agent

HERE = Path(__file__).parent
# Every test is seeded, so this is the chance that a right rule fails under a new seed.
SIGNIFICANCE = 1e-4

TINY = {
    "steps": 300,
    "warmup_steps": 20,
    "target_copy_steps": 50,
    "capacity": 100,
    "batch_size": 8,
    "hidden_units": [16],
    "pool_episodes": 3,
    "max_game_frames": 200,
    "curve_points": 6,
    "curve_games": 3,
    "final_games": 2,
    "compile": False,
    "precision": "fp32",
}
PIXELS = {
    "network": "small",
    "skip_frames": 4,
    "batch_size": 4,
    "steps_per_update": 8,
    "clip_rewards": True,
    "life_loss_is_terminal": True,
    "evaluation_game_frames": 60,
    "final_games": 1,
}
RAINBOW = {
    "dueling": True,
    "noisy_sigma": 0.5,
    "atoms": 51,
    "n_step": 5,
    "epsilon": 0,
    "initialization": "pfrl",
    "gradient_clip": "global_norm",
    "sampling": "per",
    "draws": "distinct",
    "alpha": 0.5,
    "priority_clip": 1,
    "priority_epsilon": 0.01,
}


def tiny(**changes):
    return make_settings(TINY | changes)


def experiment_on(env="cartpole", **changes):
    settings = tiny(**(PIXELS if environment_kind(env) == "atari" else {}) | changes)
    return Experiment("tiny", "arm", "Arm", env, (0, 1, 2), settings, HERE / "tiny.yaml")


def agent_on(env="cartpole", seeds=(0,), **changes):
    settings = experiment_on(env, **changes).settings
    return Agent(settings, make_environment(env, settings, len(seeds), False), seeds, HERE)


def advance(agent, ticks):
    for _ in range(ticks):
        agent.tick()
    return agent


def state_of(target):
    """All that a checkpoint would hold, in a form that `==` compares exactly."""
    arrays = {}
    return checkpoints.encode(target, arrays), [array.tobytes() for array in arrays.values()]


def flat_weights(learner, run=0):
    return np.concatenate([weight.ravel() for weight in learner.weights_of(run).values()])


def signals(error, kl=None, q=None, action=None):
    """One run's signals, from lists [B] and `q` [B, O]."""
    error = np.array([error], np.float32)
    return Signals(
        error,
        error if kl is None else np.array([kl], np.float32),
        np.zeros((*error.shape, 2), np.float32) if q is None else np.array([q], np.float32),
        np.zeros(error.shape, np.int32) if action is None else np.array([action], np.int32),
    )


class Replay:
    """One run's buffer, sampler and evictor, fed by hand in the loop's order."""

    RUN = np.arange(1)

    def __init__(self, blank=None, beta_now=1.0, bonus_now=0.0, **changes):
        self.settings = tiny(**{"warmup_steps": 0, "steps": 100_000, "batch_size": 4} | changes)
        self.blank = np.zeros(1, np.float32) if blank is None else blank
        self.buffer = ReplayBuffer(self.settings, self.blank[None])
        clock = np.array([[0.5], [beta_now], [bonus_now]], np.float32)
        context = Context(self.settings, [0], self.buffer, *clock)
        self.sampler, self.evictor = make_sampler(context, HERE), make_evictor(context, HERE)

    def _observation(self, value):
        return np.broadcast_to(value, (1, *self.blank.shape)).astype(self.blank.dtype, order="C")

    def begin(self, observation=0):
        self.buffer.begin(self.RUN, self._observation(observation))

    def record(self, observation=0, reward=0, end="", action=0, skip=1, frames=None):
        """Returns how many transitions are ready for `store`."""
        return self.buffer.record(
            *(self.RUN, np.array([action]), np.array([skip]), self._observation(observation)),
            *(np.array([reward], float), np.array([frames or skip])),
            *(np.array([end == "terminated"]), np.array([end == "truncated"])),
        )

    def store(self, scored=None):
        """Returns the newcomer's slot, or REFUSED."""
        buffer = self.buffer
        runs = buffer.window.pop(self.RUN)
        admitted = buffer.add(runs, self.evictor.victim(runs, scored or signals([1])))
        self.sampler.added(admitted, buffer.slots)
        self.evictor.added(admitted, buffer.slots)
        return int(buffer.slots[0])

    def step(self, *arguments, scored=None, **options):
        return [self.store(scored) for _ in range(self.record(*arguments, **options))]

    def episode(self, rewards, skips=None):
        self.begin()
        for index, reward in enumerate(rewards):
            end = "terminated" if index == len(rewards) - 1 else ""
            self.step(index + 1, reward, end, skip=skips[index] if skips else 1)

    def replayed(self, slots, feedback):
        slots = np.array([slots], np.int64)
        self.sampler.update(self.RUN, slots, feedback)
        self.evictor.update(self.RUN, slots, feedback)

    def ready(self):
        return len(self.sampler.ready(self.RUN)) == 1

    def draw(self):
        slots, weights = self.sampler.draw(self.RUN)
        return slots[0].copy(), weights[0].copy()

    def draws(self, count):
        """Slots and weights, both [count, B]."""
        return map(np.array, zip(*(self.draw() for _ in range(count)), strict=True))

    def read(self, slots):
        """The transitions in `slots`, as a batch without its run axis."""
        shape = (1, len(slots))
        stacks = np.zeros((2, *shape, *self.blank.shape), self.blank.dtype)
        batch = Batch(*stacks, np.zeros(shape, np.int32), *np.zeros((2, *shape), np.float32))
        self.buffer.gather(self.RUN, np.array([slots], np.int64), batch)
        return Batch(*(part[0] for part in batch))


def alike(first, second):
    """The chi-square p-value that two samples of outcomes share one distribution."""
    _, kinds = np.unique(np.concatenate([first, second]), return_inverse=True, axis=0)
    halves = np.split(kinds.ravel(), [len(first)])
    table = np.array([np.bincount(half, minlength=kinds.max() + 1) for half in halves])
    rare = table.sum(axis=0) < 10  # pooled, as the test is poor on small counts
    table = np.column_stack([table[:, ~rare], table[:, rare].sum(axis=1)])
    return chi2_contingency(table[:, table.any(axis=0)]).pvalue
