"""Writes a measured table into docs/performance.md, between its two markers."""

import re
from collections.abc import Sequence
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"


def publish(name: str, rows: Sequence[Sequence[str]], note: str, write: bool) -> None:
    """Print the table, whose first row is its header, and put it on the page if `write`."""
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines) + f"\n\n{note}"
    print(table, flush=True)
    if write:
        block = f"<!-- {name} -->\n{table}\n<!-- end -->"
        pattern = f"<!-- {name} -->.*?<!-- end -->"
        PAGE.write_text(re.sub(pattern, lambda _: block, PAGE.read_text(), flags=re.DOTALL))
