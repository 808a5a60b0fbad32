"""The progress files that running jobs keep, as a table."""

import json
import time
from pathlib import Path

from replay_study.errors import UserError
from replay_study.workflow.tables import duration, format_table

# Jobs rewrite their file every few seconds, but not while they compile or save a large buffer.
SILENT_SECONDS = 300


def job_rows(folder: Path) -> list[list[str]]:
    rows = []
    for path in sorted(folder.rglob("work/*/*/progress-*.json")):
        try:
            job = json.loads(path.read_bytes())
        except FileNotFoundError, ValueError:  # it ended, or was killed while writing
            continue
        silence = time.time() - job["updated"]
        if silence > SILENT_SECONDS:
            left = f"silent for {duration(silence)}"
        else:
            left = "unknown" if job["seconds_left"] is None else duration(job["seconds_left"])
        names = [job[column] for column in ("study", "arm", "env", "seeds")]
        rows.append([*names, f"{job['share']:.0%}", left, f"{job['host']}:{job['pid']}"])
    return rows


def describe_jobs(folder: Path) -> str:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder")
    rows = job_rows(folder)
    if not rows:
        return f"No job is running under {folder.resolve()}."
    header = ["study", "arm", "env", "seeds", "done", "time left", "process"]
    return format_table([header, *rows], numeric=range(4, 6))
