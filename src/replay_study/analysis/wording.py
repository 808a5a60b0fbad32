"""Numbers and lists as the tables and captions print them."""

import math
from collections.abc import Iterable

from replay_study.analysis.statistics import FEWEST_UNITS, Estimate

MINUS = "\N{MINUS SIGN}"
TIMES = "\N{MULTIPLICATION SIGN}"
NOTHING = "\N{EN DASH}"


class Printed(float):
    """A published number, shown with all its digits."""


Cell = str | float | Estimate | None


def _decimals(size: float) -> int:
    """Enough for three significant digits above 1, and two below."""
    magnitude = math.floor(math.log10(size)) if size else 2
    return min(max(2 - magnitude, 0) if size >= 1 or not size else 1 - magnitude, 6)


def _fixed(value: float, decimals: int) -> str:
    return f"{value:z,.{decimals}f}".replace("-", MINUS)


def show(cell: Cell) -> str:
    if isinstance(cell, str):
        return plain(cell)
    if isinstance(cell, Estimate):
        if not cell.has_interval:
            return show(cell.value)
        numbers = cell.value, cell.low, cell.high
        decimals = _decimals(max(map(abs, numbers)))
        return "{} [{},\N{NO-BREAK SPACE}{}]".format(*(_fixed(n, decimals) for n in numbers))
    if cell is None or not math.isfinite(cell):
        return NOTHING
    if isinstance(cell, Printed):
        return f"{cell:,.10g}".replace("-", MINUS)
    return _fixed(cell, 0 if isinstance(cell, int) else _decimals(abs(cell)))


def p_value(p: float) -> str:
    return "<0.0001" if p < 1e-4 else f"{p:.2g}"


def plain(text: str) -> str:
    """One line without control characters, which SVG cannot hold."""
    return "".join(c if c.isprintable() or c == "\N{NO-BREAK SPACE}" else " " for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def listed(names: Iterable[str], most: int = 60) -> str:
    """`a, b and c`, cut short after `most` names."""
    names = list(names)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def seed_range(counts: Iterable[int]) -> str:
    """`1 seed`, or `1 to 2 seeds`."""
    counts = [count for count in counts if count] or [0]
    most = counted(max(counts), "seed")
    return most if min(counts) == max(counts) else f"{min(counts)} to {most}"


def spread_note(counts: Iterable[int], mark: str) -> str:
    """What a table's brackets or a figure's bands mean, given the seeds in each cell."""
    counts = [count for count in counts if count] or [0]
    interval = "95% t intervals" if mark == "bands" else "95% bootstrap intervals"
    if max(counts) < 2:
        return "One seed, so no interval."
    if max(counts) < FEWEST_UNITS:
        meaning = "the seeds' range, not an interval"
    elif min(counts) < FEWEST_UNITS:
        meaning = f"{interval} over seeds, or their range below {FEWEST_UNITS} seeds"
    else:
        meaning = f"{interval} over seeds"
    return f"Mean of {seed_range(counts)}; {mark} are {meaning}."
