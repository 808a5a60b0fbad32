"""Writes a measured table into a page of the docs, between its two markers."""

import re
from collections.abc import Sequence
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def publish(
    name: str, rows: Sequence[Sequence[str]], note: str, write: bool, page: str = "performance.md"
) -> None:
    """Print the table, whose first row is its header, and put it on the page if `write`."""
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines) + f"\n\n{note}"
    print(table, flush=True)
    if write:
        block = f"<!-- {name} -->\n{table}\n<!-- end -->"
        pattern = f"<!-- {name} -->.*?<!-- end -->"
        path = DOCS / page
        path.write_text(re.sub(pattern, lambda _: block, path.read_text(), flags=re.DOTALL))
