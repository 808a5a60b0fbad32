"""Users' rules that keep unusual state, or that break the interface."""

from collections import deque

import numpy as np

from replay_study.rules.user import EvictionRule, SamplingRule, SkipRule


class Restless(SkipRule):
    """Its skip depends on every kind of state that a checkpoint promises to keep."""

    def setup(self):
        self.recent, self.counts, self.seen = deque(maxlen=3), {}, set()
        self.total, self.last = np.float32(0), ("nothing", None)

    def decode(self, choice, q):
        self.recent.append(choice)
        key = tuple(self.recent)
        self.counts[key] = self.counts.get(key, 0) + 1
        self.seen.add(int(self.rng.integers(500)))
        self.total += q[choice]
        mixed = self.counts[key] + len(self.seen) + int(self.total * 100) + (self.last[1] or 0)
        self.last = ("chose", choice)
        return choice, 1 + mixed % 2


class Answering(SamplingRule, EvictionRule):
    """Gives the wrong answer that `rule_options` names."""

    def draw(self, batch_size, progress):
        slots, weights = np.zeros(batch_size, int), np.ones(batch_size)
        return {
            "short": (slots[1:], weights[1:]),
            "no weights": slots,
            "nothing": None,
            "fractions": (slots + 0.5, weights),
            "empty slot": (slots + self.buffer.size, weights),
            "negative slot": (slots - 1, weights),
            "nan weight": (slots, weights * np.nan),
        }[self.options["answer"]]

    def victim(self, newcomer):
        return {"beyond": self.buffer.capacity, "negative": -1, "fraction": 1.0}[
            self.options["answer"]
        ]


class AnsweringSkip(SkipRule):
    def decode(self, choice, q):
        answers = {"no frames": (0, 0), "no such action": (self.actions, 1), "half": (0, 1.5)}
        return (answers | {"no skip": choice})[self.options["answer"]]


class Unfinished(SamplingRule):
    pass


class KeepsAFunction(SkipRule):
    def setup(self):
        self.skip = lambda: 1

    def decode(self, choice, q):
        return choice, self.skip()


class KeepsAColumn(EvictionRule):
    """Holds on to one of the buffer's live columns under a name of its own."""

    def setup(self):
        self.born = self.buffer.born

    def victim(self, newcomer):
        return int(self.born.argmin())


class WritesToTheBuffer(EvictionRule):
    def victim(self, newcomer):
        self.buffer.reward[0] = 5
