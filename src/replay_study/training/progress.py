"""Shows a job's progress: a bar, a file for `status`, and TensorBoard curves if asked."""

import json
import os
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from replay_study.errors import UserError
from replay_study.files import replacing
from replay_study.settings import Experiment
from replay_study.settings.studies import format_seeds

DISPLAY_SECONDS = 2
PAUSE_SECONDS = DISPLAY_SECONDS + 3  # a longer gap between displays went on compiling or saving


class Display:
    def __init__(
        self, experiment: Experiment, seeds: Sequence[int], work: Path, tensorboard: bool
    ) -> None:
        self._path = work / f"progress-{seeds[0]}.json"
        self._job = {
            "study": experiment.study,
            "arm": experiment.arm,
            "env": experiment.env,
            "seeds": format_seeds(seeds),
            "host": socket.gethostname(),
            "pid": os.getpid(),
        }
        self._bar = Progress(console=Console(stderr=True), auto_refresh=False)
        title = f"{experiment.arm} on {experiment.env}"
        self._task = self._bar.add_task(title.replace("[", r"\["), total=1)
        self._writers = _writers(experiment, seeds, work.parents[1]) if tensorboard else []
        self._rows_written = [0] * len(self._writers)
        self._shown_at = self._bar.get_time()
        self._bar.start()

    def show(self, share: float, curves: Sequence[list[dict[str, Any]]]) -> None:
        """`curves` holds each run's rows so far."""
        now = self._bar.get_time()
        if now - self._shown_at > PAUSE_SECONDS:
            self._bar.reset(self._task)  # or the pause would count as the pace of training
        self._shown_at = now
        self._bar.update(self._task, completed=share, refresh=True)
        seconds_left = self._bar.tasks[0].time_remaining
        status = self._job | {"share": share, "seconds_left": seconds_left, "updated": time.time()}
        # A run must not die for want of its status line; its checkpoint reports a full disk.
        with suppress(UserError), replacing(self._path, durable=False) as stream:
            stream.write(json.dumps(status).encode())
        for run, writer in enumerate(self._writers):
            for row in curves[run][self._rows_written[run] :]:
                for name, value in row.items():
                    if value is not None and name != "step":
                        writer.add_scalar(name, value, row["step"])
            self._rows_written[run] = len(curves[run])
            writer.flush()

    def close(self) -> None:
        self._bar.stop()
        self._path.unlink(missing_ok=True)
        for writer in self._writers:
            writer.close()


def _writers(experiment: Experiment, seeds: Sequence[int], work_root: Path) -> list[Any]:
    from replay_study.learner.tensorboard import open_writer

    name = f"{experiment.arm}-{experiment.env}-{experiment.key}".replace("/", "_")
    return [open_writer(work_root / "tensorboard" / name / f"seed-{seed}") for seed in seeds]
