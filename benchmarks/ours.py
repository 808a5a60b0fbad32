"""Our trainer as a contestant: the same `Agent.tick` that every job runs."""

from pathlib import Path

from replay_study.environments import make_environment
from replay_study.learner import prepare_process
from replay_study.settings import Settings
from replay_study.training.agent import Agent


class Ours:
    """Starts with its buffer full and its update compiled."""

    def __init__(self, env: str, settings: Settings, seeds: int = 1) -> None:
        prepare_process(settings)
        environment = make_environment(env, settings, seeds, evaluation=False)
        self.agent = Agent(settings, environment, list(range(seeds)), Path())
        self.advance(max(settings.capacity, settings.warmup_steps) + 40)

    def advance(self, steps: int) -> int:
        """Returns the steps taken, summed over the population."""
        for _ in range(steps):
            self.agent.tick()
        return steps * len(self.agent.runs)
