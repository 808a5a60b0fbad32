"""Plain-text tables, which read the same on a terminal, in a log and through a pipe."""

from collections.abc import Container


def format_table(rows: list[list[str]], numeric: Container[int]) -> str:
    """The `numeric` columns are aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(width) if column in numeric else cell.ljust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * size:
            amount = seconds / size
            return f"{amount:,.{1 if amount < 10 else 0}f} {unit}"
    return f"{seconds:.0f} seconds"
