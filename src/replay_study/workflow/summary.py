"""Finished runs as CSV."""

import csv
from pathlib import Path
from typing import Any, TextIO

from replay_study.results.tidy import SUMMARY_COLUMNS, read_runs, summary_row

FORMULA_STARTS = ("=", "+", "-", "@")


def _cell(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from evaluating a name."""
    looks_like_formula = isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS)
    return f"'{value}" if looks_like_formula else value


def write_summary(folder: Path, stream: TextIO) -> None:
    runs = read_runs(folder)
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(SUMMARY_COLUMNS)
    writer.writerows(map(_cell, summary_row(run).values()) for run in runs)
