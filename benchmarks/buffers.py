"""What a rule costs as the buffer grows, and what a million Atari transitions take.

python benchmarks/buffers.py rules
python benchmarks/buffers.py memory [GAME] [TRANSITIONS]
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from ours import Ours
from pages import publish

from replay_study.batch import Signals
from replay_study.environments import make_environment
from replay_study.learner import prepare_process
from replay_study.processor import processor
from replay_study.replay import ReplayBuffer
from replay_study.replay.frames import DICTIONARY_FRAMES, CompressedFrames
from replay_study.rules import EVICTORS, SAMPLERS, Context
from replay_study.settings import Settings, load_study
from replay_study.settings.sizes import FRAME_BYTES
from replay_study.training import checkpoints, diagnostics
from replay_study.training.agent import Agent
from replay_study.training.provenance import peak_mb

CAPACITIES = (1_000, 10_000, 1_000_000)
EPISODE_STEPS = 150
RANKING_STEPS = 3_000
SMALL = {"network": "small", "hidden_units": [256]}


def _rainbow(**changes: object) -> Settings:
    return load_study("atari_pruning").experiment("fifo", "seaquest", "paper", changes).settings


def _microseconds(work, calls: int) -> float:
    times = []
    for _ in range(5):
        start = time.process_time()
        for _ in range(calls):
            work()
        times.append((time.process_time() - start) / calls)
    return median(times) * 1e6


def _bookkeeping(sampling: str, eviction: str, capacity: int) -> float:
    """Microseconds per step in the buffer and the two rules, on made-up errors and no frames."""
    draws = "distinct" if sampling == "per" else "independent"
    settings = _rainbow(sampling=sampling, eviction=eviction, capacity=capacity, draws=draws)
    rng, runs, one = np.random.default_rng(0), np.arange(1), np.ones(1, np.int64)
    observation, never, half = np.zeros((1, 4), np.float32), np.zeros(1, bool), np.full(1, 0.5, "f")
    buffer = ReplayBuffer(settings, observation)
    context = Context(settings, [0], buffer, half, half, half)
    sampler, evictor = SAMPLERS[sampling](context), EVICTORS[eviction](context)

    def signals(count: int) -> Signals:
        error, q = rng.random((1, count), "f"), rng.random((1, count, 18), "f")
        return Signals(error, error, q, np.zeros((1, count), np.int32))

    newcomers, batches = [signals(1) for _ in range(997)], [signals(32) for _ in range(997)]
    rewards, ends = rng.random((997, 1)).round(), rng.random((9_973, 1)) < 1 / EPISODE_STEPS

    def step(learning: bool = True) -> None:
        now = int(buffer.window.steps[0])
        outcome = (observation, rewards[now % 997], one, ends[now % 9_973], never)
        for _ in range(buffer.record(runs, one, one, *outcome)):
            due = buffer.window.pop(runs)
            admitted = buffer.add(due, evictor.victim(due, newcomers[now % 997]))
            sampler.added(admitted, buffer.slots)
            evictor.added(admitted, buffer.slots)
        if learning and len(sampler.ready(runs)):
            slots, _ = sampler.draw(runs)
            sampler.update(runs, slots, batches[now % 997])
            evictor.update(runs, slots, batches[now % 997])

    while buffer.size[0] < capacity:
        step(learning=False)
    return _microseconds(step, 1_000)


def rules() -> None:
    ours = Ours("seaquest", _rainbow(capacity=1_000, **SMALL))
    learner, runs = ours.agent.learner, np.arange(1)
    step_us = _microseconds(lambda: ours.advance(1), 100)
    learner.score_newcomers(runs)
    # FIFO embeds its newcomers for the target cache; a scoring pass does that as well.
    scoring_us = _microseconds(lambda: learner.score_newcomers(runs), 100)
    scoring_us -= _microseconds(learner.embed_newcomers, 100)
    base = {capacity: _bookkeeping("per", "fifo", capacity) for capacity in CAPACITIES}
    pairs = [(rule, "fifo") for rule in SAMPLERS if rule != "per"]
    pairs += [("per", rule) for rule in EVICTORS if rule != "fifo"]
    rows = [["Sampling", "Eviction", *(f"{capacity:,}" for capacity in CAPACITIES)]]
    for sampling, eviction in pairs:
        extra_us = scoring_us * EVICTORS[eviction].scores_newcomers
        costs = [_bookkeeping(sampling, eviction, c) - base[c] + extra_us for c in CAPACITIES]
        rows.append([f"`{sampling}`", f"`{eviction}`", *(f"{c / step_us:+.1%}" for c in costs)])
    note = (
        f"A step of the small Rainbow with PER and FIFO took {step_us:,.0f} µs, and a newcomer's "
        f"scoring pass {scoring_us:,.0f} µs more, on an {processor()}."
    )
    publish("rules", rows, note, write=True)


def _bytes_per_frame(game: str) -> float:
    """Compressed, over a short spell of random play."""
    world = make_environment(game, _rainbow(), 1, False)
    runs, rng = np.arange(1), np.random.default_rng(0)
    frames = CompressedFrames(FRAME_BYTES)
    world.seed(runs, [0], "ranking")
    world.reset(runs)
    for frame_id in range(1, RANKING_STEPS + 1):
        if world.step(runs, rng.integers(world.actions, size=1), np.full(1, 4)):
            world.reset(runs)
        frames.put(frame_id, world.observation[0, ..., -1])
    # The frames that trained the dictionary shrink more than later ones.
    return frames.packed["lengths"][DICTIONARY_FRAMES + 1 :].mean()


def _median_game() -> tuple[str, str]:
    """Of all the studies' games, by compressed size; and a sentence on the spread."""
    studies = map(load_study, ("atari_pruning", "atari_twice", "atari_frame_skip"))
    games = sorted({game for study in studies for game in study.environments("paper")})
    ranked = sorted((_bytes_per_frame(game), game) for game in games)
    ends = ranked[0], ranked[len(ranked) // 2], ranked[-1]
    least, middle, most = (f"{size:,.0f} bytes on {game}" for size, game in ends)
    return ends[1][1], (
        f" Over {RANKING_STEPS:,} steps of each of the {len(games)} games, a compressed frame took "
        f"from {least} to {most}; the median was {middle}."
    )


def memory(game: str = "median", transitions: str = "1000000") -> None:
    """Fills the buffer by random play, then turns a tenth of it over."""
    game, spread = _median_game() if game == "median" else (game, "")
    capacity = int(transitions)
    changes = {"capacity": capacity, "warmup_steps": capacity, "compress_frames": True} | SMALL
    settings = load_study("atari_twice").experiment("per", game, "paper", changes).settings
    settings = settings.model_copy(update={"warmup_steps": 2 * capacity, "epsilon": ((0, 1),)})
    prepare_process(settings)
    agent = Agent(settings, make_environment(game, settings, 1, False), [0], Path())

    def resident_mb(steps: int) -> float:
        for _ in range(steps):
            agent.tick()
        return psutil.Process().memory_info().rss / 1e6

    empty, full, later = resident_mb(1), resident_mb(capacity), resident_mb(capacity // 10)
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        checkpoints.save(Path(folder, "checkpoint.npz"), agent, {})
        seconds = time.perf_counter() - start
    raw_mb = diagnostics.curve_row(agent, 0)["bytes_held"] / 1e6
    share = seconds / settings.checkpoint_seconds
    figures = {
        "Frames and rows uncompressed": f"{raw_mb:,.0f} MB",
        "Growth of the process while filling": f"{full - empty:,.0f} MB",
        f"Growth over {capacity // 10:,} further steps": f"{later - full:,.0f} MB",
        "Peak of the process, checkpoint included": f"{peak_mb():,.0f} MB",
        "One checkpoint": f"{seconds:.1f} s, {share:.1%} of the time",
    }
    rows = [[f"{capacity:,} transitions of {game}", ""], *map(list, figures.items())]
    publish("memory", rows, f"Random play, on an {processor()}.{spread}", write=True)


if __name__ == "__main__":
    {"rules": rules, "memory": memory}[sys.argv[1]](*sys.argv[2:])
