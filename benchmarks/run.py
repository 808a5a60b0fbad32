"""Steps per second beside PFRL and Stable-Baselines3, end to end, in turns.

python benchmarks/run.py [--device cuda] [--only TEXT]
"""

import argparse
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from pages import publish

from replay_study.processor import processor
from replay_study.settings import Settings, load_study
from replay_study.training.provenance import versions

TURNS = 5
TURN_SECONDS = 1.5
GAME = "seaquest"


class Work(NamedTuple):
    name: str
    study: str
    arm: str
    peers: tuple[str, ...]
    target: float
    seeds: int = 1
    changes: dict[str, Any] = {}  # noqa: RUF012


def _cpu_work() -> list[Work]:
    cartpole = partial(Work, peers=("Stable-Baselines3",), target=80, seeds=100)
    both = ("PFRL", "Stable-Baselines3")
    # Filling a million transitions takes minutes; `buffers.py` shows what that size adds.
    smaller = {"capacity": 20_000, "warmup_steps": 20_000, "compress_frames": True}
    filled = {"warmup_steps": 10_000}
    small = filled | {"network": "small", "hidden_units": [256]}
    rainbow = ("atari_pruning", "surprise_on_policy", ("PFRL",))
    atari = [
        Work("DDQN+PER, Nature network", "atari_twice", "per", both, 3, 1, smaller),
        Work("Twice sampling, Nature network", "atari_twice", "twice", both, 3, 1, smaller),
        Work("Rainbow with pruning, Nature network", *rainbow, 4, 1, filled),
        Work("Rainbow with pruning, small network", *rainbow, 5, 1, small),
    ]
    rules = {
        "cartpole_dqn": ["per"],
        "cartpole_cases": ["case_a", "case_b", "case_c", "uniform_episodes"],
        "cartpole_order": ["return_then_td", "td_then_return"],
    }
    return [
        cartpole("CartPole, 100 seeds, `dqn`", "cartpole_dqn", "dqn", target=200),
        *(
            cartpole(f"CartPole, 100 seeds, `{arm}`", study, arm)
            for study, arms in rules.items()
            for arm in arms
        ),
        cartpole("CartPole, one seed, `dqn`", "cartpole_dqn", "dqn", target=7, seeds=1),
        *atari,
        *(
            work._replace(
                name=f"{work.name}, fp32", target=1.5, changes=work.changes | {"precision": "fp32"}
            )
            for work in atari
        ),
    ]


def _gpu_work() -> list[Work]:
    rainbow = ("atari_pruning", "surprise_on_policy", ("PFRL",), 20)
    changes = {"device": "cuda", "capacity": 2_000, "warmup_steps": 2_000}
    name = "Rainbow with pruning, Nature network"
    return [Work(f"{name}, {seeds} seeds", *rainbow, seeds, changes) for seeds in (5, 12)]


_contestant: Any = None  # each lives in its own process, so that ours tunes nothing for a peer


def _enter(name: str, env: str, settings: Settings, seeds: int) -> None:
    global _contestant
    from ours import Ours
    from peers import Pfrl, StableBaselines

    kinds = {"ours": partial(Ours, seeds=seeds), "PFRL": Pfrl, "Stable-Baselines3": StableBaselines}
    _contestant = kinds[name](env, settings)


def _turn(wall_clock: bool) -> float:
    """Steps per second. On one core it counts processor time, which other programs do not take."""
    clock = time.perf_counter if wall_clock else time.process_time
    start, steps, chunk = clock(), 0, 4
    while clock() - start < TURN_SECONDS:
        steps += _contestant.advance(chunk)
        chunk = 4 * (1 + chunk // 3)  # growing, so that a peer's cost per call stays small
    return steps / (clock() - start)


def race(work: Work) -> dict[str, float]:
    """Each contestant's median steps per second."""
    env = "cartpole" if work.study.startswith("cartpole") else GAME
    settings = load_study(work.study).experiment(work.arm, env, "paper", work.changes).settings
    speeds: dict[str, list[float]] = {name: [] for name in ("ours", *work.peers)}
    with ExitStack() as stack:
        context = multiprocessing.get_context("spawn")
        pools = {name: stack.enter_context(ProcessPoolExecutor(1, context)) for name in speeds}
        for entry in [pools[n].submit(_enter, n, env, settings, work.seeds) for n in speeds]:
            entry.result()
        for _ in range(TURNS):
            for name, pool in pools.items():
                speeds[name].append(pool.submit(_turn, settings.device == "cuda").result())
    return {name: median(turns) for name, turns in speeds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--only", default="", help="rows with this in their name; writes nothing")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    machine = f"one core of an {processor()}"
    if options.device == "cuda":
        import torch

        machine = f"an {torch.cuda.get_device_name()} with {os.cpu_count()} cores of {processor()}"
    elif hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    rows = [["Work", "Our steps/s", "Faster peer", "Its steps/s", "Ratio", "Target"]]
    for work in _gpu_work() if options.device == "cuda" else _cpu_work():
        if options.only in work.name:
            speeds = race(work)
            ours, peer = speeds["ours"], max(work.peers, key=speeds.__getitem__)
            ratio = ours / speeds[peer]
            target = f"{work.target:g}" + ("" if ratio >= work.target else ", missed")
            rows.append(
                [work.name, f"{ours:,.0f}", peer, f"{speeds[peer]:,.1f}", f"{ratio:.1f}", target]
            )
            print(*rows[-1], sep=" | ", flush=True)
    note = f"Measured on {machine}, with torch {versions()['torch']}."
    publish(options.device, rows, note, write=not options.only)


if __name__ == "__main__":
    main()
