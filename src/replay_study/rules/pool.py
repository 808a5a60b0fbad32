"""Draws by priority from a pool of episodes, without copying the pool.

Picking an episode by its summed priority, then a block of 16 of its transitions, then one of
those, is the same as drawing from all the pool's transitions at once. An episode's priorities lie
unwrapped from its first slot on, and its block sums likewise in a second array.
"""

import numpy as np

from replay_study.kernels import inline, kernel, prefetch, uniform
from replay_study.rules.episodes import LEAST, LENGTH, MASS, START
from replay_study.rules.trees import FANOUT, add_up, least_positive, pick


@inline
def _blocks(length: int) -> int:
    return (length + FANOUT - 1) // FANOUT


@inline
def _add_block(values: np.ndarray, run: int, start: int, count: int) -> np.float32:
    """Most blocks are whole, and a loop of known length is unrolled."""
    if count >= FANOUT:
        return add_up(values, run, start, FANOUT)
    return add_up(values, run, start, count)


@kernel
def insert(
    run: int,
    row: int,
    priorities: np.ndarray,
    table: np.ndarray,
    leaves: np.ndarray,
    blocks: np.ndarray,
) -> None:
    start, length = int(table[run, row, START]), len(priorities)
    for index in range(length):
        leaves[run, start + index] = priorities[index]
    for first in range(0, length, FANOUT):
        total = _add_block(leaves, run, start + first, length - first)
        blocks[run, start + first // FANOUT] = total
    table[run, row, MASS] = add_up(blocks, run, start, _blocks(length))
    table[run, row, LEAST] = least_positive(leaves, run, start, length)


@kernel
def update(
    runs: np.ndarray,
    slots: np.ndarray,
    values: np.ndarray,
    episode: np.ndarray,
    oldest: np.ndarray,
    table: np.ndarray,
    leaves: np.ndarray,
    blocks: np.ndarray,
) -> None:
    capacity = episode.shape[1]
    for place, run in enumerate(runs):
        near, far = runs[min(place + 1, len(runs) - 1)], runs[min(place + 2, len(runs) - 1)]
        for index in range(slots.shape[1]):
            prefetch(episode, far, slots[far, index])
            prefetch(leaves, near, slots[near, index])
            prefetch(table, near, episode[near, slots[near, index]] - oldest[near])
        for slot in slots[run]:
            prefetch(blocks, run, int(table[run, episode[run, slot] - oldest[run], START]))
        for index in range(slots.shape[1]):
            slot, new = slots[run, index], values[run, index]
            row = episode[run, slot] - oldest[run]
            start, length = int(table[run, row, START]), int(table[run, row, LENGTH])
            offset = slot - start + capacity * (slot < start)
            old = leaves[run, start + offset]
            leaves[run, start + offset] = new
            first = offset - offset % FANOUT
            total = _add_block(leaves, run, start + first, length - first)
            blocks[run, start + first // FANOUT] = total
            table[run, row, MASS] = add_up(blocks, run, start, _blocks(length))
            if new <= table[run, row, LEAST]:
                table[run, row, LEAST] = new
            elif old == table[run, row, LEAST]:
                table[run, row, LEAST] = least_positive(leaves, run, start, length)


@kernel
def draw(
    runs: np.ndarray,
    streams: np.ndarray,
    pool: np.ndarray,
    merge_repeats: bool,
    capacity: int,
    table: np.ndarray,
    leaves: np.ndarray,
    blocks: np.ndarray,
    slots: np.ndarray,
    ratios: np.ndarray,
) -> None:
    """From the table rows in `pool` [R, N], fill `slots` and `ratios` [R, B]."""
    members, batch_size = pool.shape[1], slots.shape[1]
    pooled = np.empty((1, members), np.float32)
    masses = np.empty(batch_size, np.float32)
    starts, ends = np.empty(batch_size, np.int64), np.empty(batch_size, np.int64)
    seen_by = np.full(table.shape[1] if merge_repeats else 0, -1)
    for place, run in enumerate(runs):
        least, ahead = np.inf, runs[min(place + 1, len(runs) - 1)]
        for member in range(members):
            prefetch(table, ahead, pool[ahead, member])
            row = pool[run, member]
            pooled[0, member] = table[run, row, MASS]
            least = min(least, table[run, row, LEAST])
            if merge_repeats:
                pooled[0, member] *= seen_by[row] != run
                seen_by[row] = run
        total = add_up(pooled, 0, 0, members)
        # One stage at a time for the whole batch, so that its cache misses overlap.
        for index in range(batch_size):
            mass = np.float32(total * uniform(streams, run))
            member, masses[index] = pick(pooled, 0, 0, members, mass)
            row = pool[run, member]
            starts[index] = int(table[run, row, START])
            ends[index] = starts[index] + int(table[run, row, LENGTH])
            prefetch(blocks, run, starts[index])
            prefetch(blocks, run, starts[index] + _blocks(ends[index] - starts[index]) - 1)
        for index in range(batch_size):
            count = _blocks(ends[index] - starts[index])
            block, masses[index] = pick(blocks, run, starts[index], count, masses[index])
            starts[index] += block * FANOUT
            prefetch(leaves, run, starts[index])
            prefetch(leaves, run, starts[index] + FANOUT - 1)
        for index in range(batch_size):
            leaf, count = starts[index], ends[index] - starts[index]
            if count >= FANOUT:  # unrolled, as in `_add_block`
                leaf += pick(leaves, run, leaf, FANOUT, masses[index])[0]
            else:
                leaf += pick(leaves, run, leaf, count, masses[index])[0]
            slots[run, index] = leaf - capacity * (leaf >= capacity)
            ratios[run, index] = least / leaves[run, leaf]
