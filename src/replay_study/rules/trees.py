"""Trees over each run's slots, so that no rule scans the buffer."""

import numpy as np

from replay_study.kernels import aligned_zeros, inline, kernel, prefetch, uniform

# A node's 16 float32 children fill one cache line, so a walk misses the cache about once.
FANOUT = 16


@inline
def add_up(values: np.ndarray, run: int, start: int, count: int) -> np.float32:
    """The sum of `count` values from `values[run, start]`."""
    total = np.float32(0)
    for index in range(count):
        total += values[run, np.uint64(start + index)]
    return total


@inline
def least_positive(values: np.ndarray, run: int, start: int, count: int) -> np.float32:
    least = np.float32(np.inf)
    for index in range(count):
        value = values[run, np.uint64(start + index)]
        least = value if 0 < value < least else least
    return least


@inline
def pick(
    values: np.ndarray, run: int, start: int, count: int, mass: np.float32
) -> tuple[int, np.float32]:
    """Which of `count` values `mass` falls in, and how far into it. Never a zero value."""
    # No branches, as none could be predicted. Read as unsigned integers, negative floats are the
    # largest, so the minimum is the last remainder that was not negative.
    overshot, rest = 0, np.float32(mass).view(np.uint32)
    for index in range(count):
        mass -= values[run, np.uint64(start + index)]
        bits = np.float32(mass).view(np.uint32)
        overshot += int(bits >> np.uint32(31))
        rest = np.uint32(min(rest, bits))
    if overshot:
        return count - overshot, np.uint32(rest).view(np.float32)
    passed = count - 1  # rounding took `mass` past the end
    while passed > 0 and values[run, start + passed] == 0:
        passed -= 1
    return passed, np.float32(np.inf)


@inline
def descend(
    sums: np.ndarray, levels: np.ndarray, run: int, masses: np.ndarray, slots: np.ndarray
) -> None:
    """Find the leaf of each of `masses` [N], a level at a time so that their misses overlap."""
    slots[:] = 0
    for level in levels:
        for slot in slots:
            prefetch(sums, run, level + slot * FANOUT)
        for index in range(len(slots)):
            first = slots[index] * FANOUT
            child, masses[index] = pick(sums, run, level + first, FANOUT, masses[index])
            slots[index] = first + child


@inline
def assign(
    sums: np.ndarray,
    least: np.ndarray,
    levels: np.ndarray,
    run: int,
    slots: np.ndarray,
    values: np.ndarray,
) -> None:
    """Set leaves `slots` [N] to `values` [N]."""
    depth = len(levels)
    for slot in slots:
        prefetch(sums, run, levels[-1] + slot)
        prefetch(sums, run, levels[-2] + slot // FANOUT)
        prefetch(least, run, levels[-2] + slot // FANOUT)
    for index in range(len(slots)):
        node, new = slots[index], values[index]
        old = sums[run, levels[-1] + node]
        sums[run, levels[-1] + node] = new
        for level in range(depth - 2, -1, -1):
            node //= FANOUT
            known = least[run, levels[level] + node]
            if old != known and not (new > 0 and (new < known or known == 0)):
                break  # the usual case: the smallest leaf is elsewhere
            below = sums if level == depth - 2 else least
            new = least_positive(below, run, levels[level + 1] + node * FANOUT, FANOUT)
            least[run, levels[level] + node], old = new, known
    # Parents are summed afresh, never adjusted by a difference, so rounding cannot build up.
    for level in range(depth - 2, -1, -1):
        shift = 4 * (depth - 1 - level)
        for slot in slots:
            node = slot >> shift
            total = add_up(sums, run, levels[level + 1] + node * FANOUT, FANOUT)
            sums[run, np.uint64(levels[level] + node)] = total


@kernel
def _assign_all(
    runs: np.ndarray,
    slots: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
    least: np.ndarray,
    levels: np.ndarray,
) -> None:
    for run in runs:
        assign(sums, least, levels, run, slots[run], values[run])


@kernel
def _assign_one(
    run: int,
    slots: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
    least: np.ndarray,
    levels: np.ndarray,
) -> None:
    assign(sums, least, levels, run, slots, values)


@kernel
def _find(
    run: int, masses: np.ndarray, slots: np.ndarray, sums: np.ndarray, levels: np.ndarray
) -> None:
    descend(sums, levels, run, masses, slots)


@kernel
def _draw(
    runs: np.ndarray,
    streams: np.ndarray,
    stratified: bool,
    slots: np.ndarray,
    sums: np.ndarray,
    levels: np.ndarray,
) -> None:
    count = slots.shape[1]
    masses = np.empty(count, np.float32)
    for run in runs:
        total = add_up(sums, run, 0, FANOUT)
        for index in range(count):
            share = uniform(streams, run)
            masses[index] = total * ((index + share) / count if stratified else share)
        descend(sums, levels, run, masses, slots[run])


@kernel
def _draw_distinct(
    runs: np.ndarray,
    streams: np.ndarray,
    slots: np.ndarray,
    sums: np.ndarray,
    least: np.ndarray,
    levels: np.ndarray,
) -> None:
    mass, zero = np.empty(1, np.float32), np.zeros(1, np.float32)
    hidden = np.empty(slots.shape[1], np.float32)
    for run in runs:
        for index in range(slots.shape[1]):  # each drawn leaf is hidden until the batch is full
            slot = slots[run, index : index + 1]
            mass[0] = add_up(sums, run, 0, FANOUT) * uniform(streams, run)
            descend(sums, levels, run, mass, slot)
            hidden[index] = sums[run, levels[-1] + slot[0]]
            assign(sums, least, levels, run, slot, zero)
        assign(sums, least, levels, run, slots[run], hidden)


@kernel
def _least_over_drawn(
    runs: np.ndarray,
    slots: np.ndarray,
    ratios: np.ndarray,
    sums: np.ndarray,
    least: np.ndarray,
    levels: np.ndarray,
) -> None:
    for run in runs:
        smallest = least_positive(least, run, 0, FANOUT)
        for index in range(slots.shape[1]):
            ratios[run, index] = smallest / sums[run, np.uint64(levels[-1] + slots[run, index])]


class SumTree:
    """Draws slots in proportion to their leaves, and knows the smallest leaf above zero."""

    STATE = ("sums", "least")

    def __init__(self, width: int, capacity: int) -> None:
        sizes = [-(-capacity // FANOUT) * FANOUT]
        while sizes[0] > FANOUT or len(sizes) == 1:
            sizes.insert(0, -(-sizes[0] // FANOUT**2) * FANOUT)
        self.levels = np.cumsum([0, *sizes[:-1]])  # where each level starts, the top one first
        self.sums = aligned_zeros((width, sum(sizes)), np.float32)
        self.least = aligned_zeros((width, self.levels[-1]), np.float32)  # 0 or inf if empty
        self.leaves = self.sums[:, self.levels[-1] :]
        self._arrays = (self.sums, self.least, self.levels)

    def set(self, runs: np.ndarray, slots: np.ndarray, values: np.ndarray) -> None:
        """`slots` and float32 `values` are [R, N]."""
        _assign_all(runs, slots, values, *self._arrays)

    def set_run(self, run: int, slots: np.ndarray, values: np.ndarray) -> None:
        """`slots` and float32 `values` are [N]."""
        _assign_one(run, slots, values, *self._arrays)

    def find(self, run: int, masses: np.ndarray) -> np.ndarray:
        """The leaves [N] at which the running sum passes `masses` [N]."""
        slots = np.empty(len(masses), np.int64)
        _find(run, np.array(masses, np.float32), slots, self.sums, self.levels)
        return slots

    def draw(self, runs: np.ndarray, streams: np.ndarray, slots: np.ndarray, how: str) -> None:
        """Fill `slots` [R, N]; `how` is one of the `draws` setting's values."""
        if how == "distinct":
            _draw_distinct(runs, streams, slots, *self._arrays)
        else:
            _draw(runs, streams, how == "stratified", slots, self.sums, self.levels)

    def least_over(self, runs: np.ndarray, slots: np.ndarray, ratios: np.ndarray) -> None:
        """Fill `ratios` [R, N] with the smallest leaf divided by the leaf of each slot."""
        _least_over_drawn(runs, slots, ratios, *self._arrays)


@kernel
def _rescore(
    runs: np.ndarray,
    slots: np.ndarray,
    values: np.ndarray,
    born: np.ndarray,
    scores: np.ndarray,
    winners: np.ndarray,
) -> None:
    capacity = scores.shape[1]
    for run in runs:
        for index in range(slots.shape[1]):
            scores[run, slots[run, index]] = values[run, index]
            node = (slots[run, index] + capacity) // 2
            while node:
                left, right = winners[run, 2 * node], winners[run, 2 * node + 1]
                if scores[run, left] == scores[run, right]:
                    left_wins = born[run, left] < born[run, right]
                else:
                    left_wins = scores[run, left] < scores[run, right]
                winners[run, node] = left if left_wins else right
                node //= 2


class LowestTree:
    """A tournament for the slot with the lowest score; the oldest wins a tie."""

    STATE = ("scores", "_winners")

    def __init__(self, born: np.ndarray) -> None:
        """`born` [R, C] is a live view of each slot's time of birth."""
        width, capacity = born.shape
        self._born = born
        self.scores = np.full((width, capacity), np.inf, np.float32)
        self._winners = np.zeros((width, 2 * capacity), np.int32)
        self._winners[:, capacity:] = np.arange(capacity)
        self.lowest = self._winners[:, 1]  # [R]; right once every slot has been set

    def set(self, runs: np.ndarray, slots: np.ndarray, values: np.ndarray) -> None:
        """`slots` and float32 `values` are [R, N]."""
        _rescore(runs, slots, values, self._born, self.scores, self._winners)
