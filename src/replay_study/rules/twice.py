"""Zhao et al.'s sampling rules: by episode return and by TD error."""

from abc import abstractmethod

import numpy as np

from replay_study.batch import Signals
from replay_study.kernels import below, inline, kernel, prefetch, uniform
from replay_study.rules import pool
from replay_study.rules.base import Context
from replay_study.rules.episodes import LENGTH, EpisodeSampler
from replay_study.rules.trees import FANOUT, SumTree, add_up, descend

EXTREME_SHARE = 0.1  # of the stored episodes form the best or the worst group
EXTREME_DRAWS = 0.8  # of the pool comes from that group


class _Ranked(EpisodeSampler):
    """Keeps a number for each drawable episode, which `rank` writes and `draw` reads."""

    STATE = (*EpisodeSampler.STATE, "ranking")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.ranking = np.zeros(self.table.shape[:2])

    def grow(self, rows: int) -> None:
        super().grow(rows)
        self.ranking = np.pad(self.ranking, [(0, 0), (0, rows)])


class _Pooled(_Ranked):
    """Chooses a pool of episodes for each update, then draws by priority within it (eq. 8)."""

    STATE = (*_Ranked.STATE, "leaves", "blocks")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        width = len(context.seeds)
        # Twice the capacity, so that an episode that wraps round the ring stays in one piece.
        self.leaves, self.blocks = np.zeros((2, width, 2 * self.buffer.capacity), np.float32)
        self.pool = np.zeros((width, context.settings.pool_episodes), np.int64)

    @abstractmethod
    def choose_pool(self, runs: np.ndarray) -> None: ...

    def offer(self, run: int, row: int, priorities: np.ndarray) -> None:
        pool.insert(run, row, priorities, self.table, self.leaves, self.blocks)

    def update(self, runs: np.ndarray, slots: np.ndarray, signals: Signals) -> None:
        values = self.priorities.of(runs, slots, signals.error)
        episodes = (self.buffer.stored.episode, self.oldest, self.table)
        pool.update(runs, slots, values, *episodes, self.leaves, self.blocks)

    def draw(self, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self.choose_pool(runs)
        pool.draw(
            *(runs, self.streams, self.pool, self.context.settings.merge_repeats),
            *(self.buffer.capacity, self.table, self.leaves, self.blocks, self.slots, self.weights),
        )
        return self.slots, self.priorities.weights(self.weights)


@kernel
def _choose_by_return(
    runs: np.ndarray,
    streams: np.ndarray,
    cumulative: np.ndarray,
    count: np.ndarray,
    chosen: np.ndarray,
) -> None:
    members = chosen.shape[1]
    masses = np.empty(members)
    for place, run in enumerate(runs):
        ahead = runs[min(place + 1, len(runs) - 1)]
        for row in range(0, min(count[ahead], 16 * members), 8):  # eight fill a cache line
            prefetch(cumulative, ahead, row)
        for member in range(members):
            masses[member] = uniform(streams, run) * cumulative[run, count[run] - 1]
            chosen[run, member] = 0
        span = count[run]
        while span > 1:  # binary searches side by side, without branches
            half = span // 2
            for member in range(members):
                edge = cumulative[run, np.uint64(chosen[run, member] + half - 1)]
                chosen[run, member] += half * (edge <= masses[member])
            span -= half


class Twice(_Pooled):
    """Twice sampling: N episodes by return (eq. 6), with replacement (Z4), then by TD error.

    With `episode_alpha` 0 the episodes are drawn uniformly: the control for the first draw.
    """

    def rank(self, run: int, returns: np.ndarray) -> None:
        self.episode_priorities(returns).cumsum(out=self.ranking[run, : len(returns)])

    def choose_pool(self, runs: np.ndarray) -> None:
        _choose_by_return(runs, self.streams, self.ranking, self.count, self.pool)


@inline
def _deal(
    streams: np.ndarray, run: int, rows: np.ndarray, start: int, count: int, chosen: np.ndarray
) -> None:
    """Fill `chosen` from `count` of `rows`, repeating none until all are used (Z13)."""
    for index in range(len(chosen)):
        here = start + index % count
        other = here + below(streams, run, start + count - here)
        rows[run, here], rows[run, other] = rows[run, other], rows[run, here]
        chosen[index] = int(rows[run, here])


@kernel
def _group_size(episodes: int) -> int:
    return max(1, int(episodes * EXTREME_SHARE))


@kernel
def _choose_extremes(
    runs: np.ndarray, streams: np.ndarray, rows: np.ndarray, count: np.ndarray, chosen: np.ndarray
) -> None:
    for run in runs:
        group = _group_size(count[run])
        rest = count[run] - group
        from_group = round(chosen.shape[1] * EXTREME_DRAWS) if rest else chosen.shape[1]
        _deal(streams, run, rows, 0, group, chosen[run, :from_group])
        _deal(streams, run, rows, group, rest, chosen[run, from_group:])


@kernel
def _group_first(merit: np.ndarray, threshold: float, group: int, rows: np.ndarray) -> None:
    """List the `group` episodes of highest `merit` [E], then the rest; newer ones win ties."""
    ties = group
    for value in merit:
        ties -= value > threshold
    inside, outside = 0, group
    for row in range(len(merit) - 1, -1, -1):
        if merit[row] > threshold or (merit[row] == threshold and ties > 0):
            ties -= merit[row] == threshold
            rows[inside] = row
            inside += 1
        else:
            rows[outside] = row
            outside += 1


class ExtremeEpisodes(_Pooled):
    """Fig. 2's cases B (`sign` 1) and C (-1): 8 in 10 episodes from the best or worst tenth."""

    def __init__(self, context: Context, sign: int) -> None:
        super().__init__(context)
        self._sign = sign

    def rank(self, run: int, returns: np.ndarray) -> None:
        merit, group = self._sign * returns, _group_size(len(returns))
        _group_first(merit, np.partition(merit, -group)[-group], group, self.ranking[run])

    def choose_pool(self, runs: np.ndarray) -> None:
        _choose_extremes(runs, self.streams, self.ranking, self.count, self.pool)

    def episode_shares(self, returns: np.ndarray) -> np.ndarray:
        group = _group_size(len(returns))
        rest = len(returns) - group
        return np.repeat([EXTREME_DRAWS / group, (1 - EXTREME_DRAWS) / max(1, rest)], [group, rest])


@kernel
def _draw_reversed(
    runs: np.ndarray,
    streams: np.ndarray,
    pool_size: np.ndarray,
    acceptance: np.ndarray,
    episode: np.ndarray,
    oldest: np.ndarray,
    sums: np.ndarray,
    levels: np.ndarray,
    members: np.ndarray,
    slots: np.ndarray,
) -> None:
    """`members` [largest pool] is scratch: the slot of each pool member, or -1 until drawn."""
    batch_size = slots.shape[1]
    room = len(members) + 2 * batch_size
    tried, found = np.empty(room, np.int64), np.empty(room, np.int64)
    masses, cumulative = np.empty(room, np.float32), np.empty(room)
    for run in runs:
        size, total = pool_size[run], add_up(sums, run, 0, FANOUT)
        accepted, tries = 0, 0
        while accepted < batch_size and tries < size:
            wanted = batch_size - accepted
            for index in range(wanted):
                tried[tries + index] = below(streams, run, size)
                masses[index] = total * uniform(streams, run)
            descend(sums, levels, run, masses[:wanted], found[:wanted])
            for index in range(wanted):
                member = tried[tries + index]
                if members[member] < 0:
                    members[member] = found[index]
                prefetch(episode, run, members[member])
            for index in range(wanted):
                found[index] = episode[run, members[tried[tries + index]]] - oldest[run]
            for index in range(wanted):
                slots[run, accepted] = members[tried[tries + index]]
                accepted += uniform(streams, run) < acceptance[run, found[index]]
                if accepted == batch_size:
                    break
            tries += wanted
        if accepted < batch_size:  # rejection has cost as much as the whole pool: draw the rest
            for member in range(size):
                masses[member] = total * uniform(streams, run)
            descend(sums, levels, run, masses[:size], found[:size])
            running = 0.0
            for member in range(size):
                if members[member] >= 0:
                    found[member] = members[member]
                running += acceptance[run, episode[run, found[member]] - oldest[run]]
                cumulative[member] = running
            for index in range(accepted, batch_size):
                mass, member = uniform(streams, run) * running, 0
                span = size
                while span > 1:
                    member += span // 2 * (cumulative[member + span // 2 - 1] <= mass)
                    span -= span // 2
                slots[run, index] = found[member]
        for index in range(tries):
            members[tried[index]] = -1


class Reversed(_Ranked):
    """Table 2's other order: a pool by TD error, then a batch from it by episode return.

    The pool holds N times the mean episode length (Z9). Its members are drawn only when tried,
    and accepted in proportion to their episode's priority. The weights are PER's.
    """

    STATE = (*_Ranked.STATE, "tree", "pool_size")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.tree = SumTree(len(context.seeds), self.buffer.capacity)
        self.pool_size = np.zeros(len(context.seeds), np.int64)
        self._members = np.empty(0, np.int64)

    def offer(self, run: int, row: int, priorities: np.ndarray) -> None:
        self.tree.set_run(run, self.slots_of(run, row), priorities)

    def withdraw(self, run: int) -> None:
        slots = self.slots_of(run, 0)
        self.tree.set_run(run, slots, np.zeros(len(slots), np.float32))

    def rank(self, run: int, returns: np.ndarray) -> None:
        priorities = self.episode_priorities(returns)
        self.ranking[run, : len(returns)] = priorities / priorities.max()
        mean_length = self.table[run, : len(returns), LENGTH].sum() / len(returns)
        self.pool_size[run] = round(self.context.settings.pool_episodes * mean_length)

    def update(self, runs: np.ndarray, slots: np.ndarray, signals: Signals) -> None:
        self.tree.set(runs, slots, self.priorities.of(runs, slots, signals.error))

    def draw(self, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if (largest := self.pool_size.max()) > len(self._members):
            self._members = np.full(2 * largest, -1)
        _draw_reversed(
            *(runs, self.streams, self.pool_size, self.ranking, self.buffer.stored.episode),
            *(self.oldest, self.tree.sums, self.tree.levels, self._members, self.slots),
        )
        self.tree.least_over(runs, self.slots, self.weights)
        return self.slots, self.priorities.weights(self.weights)
