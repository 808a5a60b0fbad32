"""The one loop: a population of independent runs, advanced in lockstep."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from replay_study.environments import Environment
from replay_study.learner import Learner
from replay_study.replay import ReplayBuffer
from replay_study.rules import Context, make_evictor, make_sampler
from replay_study.settings import Settings
from replay_study.training.actor import Actor
from replay_study.training.clock import Clock
from replay_study.training.tally import Tally


class Agent:
    """`runs` lists those still training; the others are left exactly as they were."""

    STATE = (
        *("runs", "ticks", "diverged", "clock", "actor"),
        *("learner", "buffer", "sampler", "evictor", "tally"),
    )

    def __init__(
        self, settings: Settings, environment: Environment, seeds: Sequence[int], study_folder: Path
    ) -> None:
        self.settings, self.environment, self.seeds = settings, environment, seeds
        self.runs = np.arange(len(seeds))
        self.ticks = 0
        self.diverged = np.zeros(len(seeds), bool)
        self.clock = clock = Clock(settings, len(seeds))
        self.actor = Actor(environment, settings, study_folder, seeds, self.runs, "training")
        self.learner = Learner(settings, environment.observation, self.actor.skipper.outputs, seeds)
        self.buffer = ReplayBuffer(settings, environment.observation)
        context = Context(
            settings, seeds, self.buffer, clock.progress, clock.beta, clock.skip_bonus
        )
        self.sampler = make_sampler(context, study_folder)
        self.evictor = make_evictor(context, study_folder)
        self.tally = Tally(settings, len(seeds))
        self.buffer.begin(self.runs, environment.observation)

    def tick(self) -> bool:
        """One step of every run. True if one needs attention: an alarm, or convergence."""
        runs, settings, learner = self.runs, self.settings, self.learner
        actor, world, buffer = self.actor, self.environment, self.buffer

        q = learner.q(runs, world.observation, learner.noise)
        any_ended = actor.step(runs, q, self.clock.epsilon)
        attention = self.clock.advance(runs, world.frames, actor.skip)
        self.ticks += 1

        completed = buffer.record(
            *(runs, actor.choice, actor.skip, world.observation),
            *(world.reward, world.frames, world.terminated, world.truncated),
        )
        for _ in range(completed):
            self._store(buffer.window.pop(runs))
        if any_ended:
            attention |= self._next_episode(world.ended(runs))

        if self.ticks > settings.warmup_steps and self.ticks % settings.steps_per_update == 0:
            self._learn(self.sampler.ready(runs))
        if self.ticks % settings.target_copy_steps == 0:
            self._copy_target()
        return attention

    def _store(self, runs: np.ndarray) -> None:
        learner, buffer = self.learner, self.buffer
        if self.evictor.scores_newcomers:
            buffer.gather_newcomers(runs, learner.newcomers)
            learner.score_newcomers(runs)
        elif learner.caches_target:
            buffer.gather_newcomers(runs, learner.newcomers)
            learner.embed_newcomers()
        admitted = buffer.add(runs, self.evictor.victim(runs, learner.newcomer_signals))
        self.sampler.added(admitted, buffer.slots)
        self.evictor.added(admitted, buffer.slots)
        if learner.caches_target:
            learner.cache_newcomers(admitted, buffer.slots)

    def _next_episode(self, runs: np.ndarray) -> bool:
        world, converged = self.environment, False
        for run in runs.tolist():
            if world.game_over[run]:
                converged |= self.tally.game_over(run, float(world.score[run]), self.ticks)
        world.reset(runs)
        self.buffer.begin(runs, world.observation)
        return converged

    def _learn(self, runs: np.ndarray) -> None:
        """Nothing is stored between the draw and its feedback, so the slots cannot go stale."""
        if not len(runs):
            return
        slots, weights = self.sampler.draw(runs)
        self.buffer.gather(runs, slots, self.learner.batch)
        signals = self.learner.update(runs, slots, weights, self.clock.learning_rate)
        if not self.tally.replayed(runs, signals, self.diverged):
            self.stop(runs[self.diverged[runs]])
            runs = runs[~self.diverged[runs]]
        self.sampler.update(runs, slots, signals)
        self.evictor.update(runs, slots, signals)

    def _copy_target(self) -> None:
        self.learner.copy_target()
        if self.learner.caches_target:
            for first_slot in self.sweep(self.runs):
                self.learner.cache_batch(first_slot)

    def sweep(self, runs: np.ndarray) -> Iterator[int]:
        """Put the whole buffer through `learner.batch`, yielding the first slot of each batch."""
        width, batch_size = self.learner.batch.reward.shape
        for first_slot in range(0, self.buffer.size[runs].max(initial=0), batch_size):
            slots = np.minimum(first_slot + np.arange(batch_size), self.buffer.capacity - 1)
            self.buffer.gather(runs, np.tile(slots, (width, 1)), self.learner.batch)
            yield first_slot

    def stop(self, runs: Sequence[int] | np.ndarray) -> None:
        self.runs = np.setdiff1d(self.runs, runs).astype(np.int64)
