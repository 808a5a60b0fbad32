"""Under any order of adds, draws, rescores and evictions, the buffer returns what the actor saw."""

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from trainer_support import Replay, signals

from replay_study.replay import REFUSED, frames
from replay_study.training import checkpoints

SIDE, CAPACITY, GAMMA = 16, 6, 0.5
SCORES = st.sampled_from([0, 0.1, 1, 7])


class Machine(RuleBasedStateMachine):
    """The model keeps every step whole, and works each target out from the definition."""

    def __init__(self, storage):
        super().__init__()
        self.storage = storage

    @initialize(
        n_step=st.integers(1, 6),
        eviction=st.sampled_from(["fifo", "surprise_on_policy", "reward", "random"]),
        cap_is_terminal=st.booleans(),
        clip_rewards=st.booleans(),
        discount_frames=st.sampled_from([None, 4]),
    )
    def start(self, **options):
        self.options = options | {"capacity": CAPACITY, "gamma": GAMMA, "batch_size": 2}
        self.options |= {"sampling": "per", "compress_frames": self.storage == "compressed"}
        self.replay = self.empty()
        self.rng, self.steps, self.slots, self.done = np.random.default_rng(0), [], {}, 0
        self.begin()

    def empty(self):
        vector = self.storage == "vector"
        blank = np.zeros(3, np.float32) if vector else np.zeros((SIDE, SIDE, 4), np.uint8)
        return Replay(blank, **self.options)

    def look(self, before):
        if self.storage == "vector":
            return self.rng.random(3, np.float32)
        return np.dstack([before[..., 1:], self.rng.integers(1, 5, (SIDE, SIDE), np.uint8)])

    def begin(self):
        self.seen = self.look(self.replay.blank)
        self.replay.begin(self.seen)

    @rule(
        count=st.integers(1, 7),
        end=st.sampled_from(["", "", "terminated", "truncated"]),
        score=SCORES,
    )
    def play(self, count, end, score):
        for ending in [""] * (count - 1) + [end]:
            before, self.seen = self.seen, self.look(self.seen)
            reward, action, played = self.rng.integers([-3, 0, 1], [4, 18, 22]).tolist()
            self.steps.append((before, action, reward, played, ending, self.seen))
            step = (self.seen, reward, ending, action, 21, played)
            for slot in self.replay.step(*step, scored=signals([score])):
                if slot != REFUSED:
                    self.slots[slot] = self.done
                self.done += 1
            waiting = len(self.steps) - self.done
            assert waiting == 0 if ending else waiting < self.options["n_step"]
            if ending:
                self.begin()

    @precondition(lambda self: len(self.slots) >= 2)
    @rule(scores=st.tuples(SCORES, SCORES))
    def draw_and_rescore(self, scores):
        slots, weights = self.replay.draw()
        assert set(slots) <= set(self.slots) and ((weights > 0) & (weights <= 1)).all()
        self.replay.replayed(slots, signals(scores))

    @rule()
    def save_and_load(self):
        saved, self.replay = self.replay, self.empty()
        for part in ("buffer", "sampler", "evictor"):
            arrays = {}
            state = checkpoints.encode(getattr(saved, part), arrays)
            checkpoints._decode(state, getattr(self.replay, part), arrays)

    def expected(self, born):
        options, total, discount = self.options, 0, 1
        window = self.steps[born : born + options["n_step"]]
        for _, _, reward, played, ending, after in window:  # noqa: B007
            total += discount * (np.sign(reward) if options["clip_rewards"] else reward)
            discount *= GAMMA ** (played / 4 if options["discount_frames"] else 1)
            if ending:
                discount *= ending == "truncated" and not options["cap_is_terminal"]
                break
        else:
            assert len(window) == options["n_step"]
        return window[0][0], after, window[0][1], total, discount

    @invariant()
    def every_slot_holds_what_the_actor_saw(self):
        assert self.replay.buffer.size[0] == len(self.slots)
        for slot, born in self.slots.items():
            found, expected = [part[0] for part in self.replay.read([slot])], self.expected(born)
            assert all(map(np.array_equal, found[:3], expected[:3], strict=True))
            assert np.allclose(found[3:], expected[3:], rtol=1e-5, atol=1e-6)

    @invariant()
    def no_frame_leaks(self):
        for store in self.replay.buffer.frames:
            stacks = [stack for born in self.slots.values() for stack in self.expected(born)[:2]]
            needed = {frame.tobytes() for stack in stacks for frame in stack.T if frame.any()}
            assert len(store.held()) == len(needed)
            recent = 4 + self.options["n_step"]
            assert np.count_nonzero(store.references) <= len(needed) + recent
            assert store._high <= 8 * CAPACITY + recent + 2  # freed ids are used again


@pytest.mark.parametrize("storage", ["vector", "raw", "compressed"])
def test_the_buffer_against_its_model(storage, monkeypatch):
    monkeypatch.setattr(frames, "DICTIONARY_FRAMES", 25)  # most examples pass the switch-over
    quick = settings(max_examples=40, stateful_step_count=25, deadline=None, database=None)
    seeded = settings(quick, derandomize=True, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Machine(storage), settings=seeded)
