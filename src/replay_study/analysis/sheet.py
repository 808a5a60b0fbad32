"""A folder of tables and figures, with the captions that the report prints."""

import csv
import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from replay_study.analysis.statistics import Estimate
from replay_study.analysis.wording import Cell, plain, show

Row = dict[str, Cell]
RASTER_DPI = 130


def _csv_text(text: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    text = plain(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _csv_fields(cell: Cell, with_bounds: bool) -> list[str]:
    if isinstance(cell, str):
        return [_csv_text(cell)] + [""] * 2 * with_bounds
    estimate = cell if isinstance(cell, Estimate) else Estimate(math.nan if cell is None else cell)
    numbers = [estimate.value] + [estimate.low, estimate.high] * with_bounds
    return [f"{number:z.10g}" if math.isfinite(number) else "" for number in numbers]


def write_csv(path: Path, columns: Sequence[str], rows: Sequence[Mapping[str, Cell]]) -> None:
    """An estimate takes three columns, so that every number stays a number."""
    bounded = {c: any(isinstance(row.get(c), Estimate) for row in rows) for c in columns}
    header = [c + end for c in columns for end in ("", *(" low", " high") * bounded[c])]
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(map(_csv_text, header))
        for row in rows:
            writer.writerow(f for c in columns for f in _csv_fields(row.get(c), bounded[c]))


class Sheet:
    """Collects one study's exhibits under `root / folder`, in the order that they are shown."""

    def __init__(self, root: Path, folder: str) -> None:
        self.folder, self.path = folder, root / folder
        self.path.mkdir(parents=True)
        self.exhibits: list[dict[str, Any]] = []

    def _add(self, name: str, suffix: str, title: str, caption: str, **content: Any) -> None:
        file = f"{self.folder}/{name}{suffix}"
        title += "" if title.endswith((".", "?")) else "."
        entry = {"name": name, "file": file, "title": plain(title), "caption": plain(caption)}
        self.exhibits.append(entry | content)
        with (self.path / "captions.txt").open("a", encoding="utf-8", newline="\n") as stream:
            stream.write(f"{name}{suffix}\n{entry['title']} {entry['caption']}\n\n")

    def table(
        self, name: str, title: str, caption: str, rows: Sequence[Row], printed: bool = True
    ) -> None:
        """Nothing is made of no rows. A table that is not `printed` is only a CSV file."""
        if not rows:
            return
        columns = list(dict.fromkeys(column for row in rows for column in row))
        write_csv(self.path / f"{name}.csv", columns, rows)
        self._add(
            name,
            ".csv",
            title,
            caption,
            kind="table" if printed else "file",
            columns=[plain(column) for column in columns],
            numeric=[not any(isinstance(row.get(c), str) for row in rows) for c in columns],
            rows=[[show(row.get(column)) for column in columns] for row in rows],
        )

    def figure(self, name: str, title: str, caption: str, figure: Figure) -> None:
        with warnings.catch_warnings():
            # Text stays text in the SVG, so the viewer's fonts draw what ours lack.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            figure.savefig(
                self.path / f"{name}.svg", dpi=RASTER_DPI, metadata={"Date": None, "Creator": None}
            )
        self._add(name, ".svg", title, caption, kind="figure")
