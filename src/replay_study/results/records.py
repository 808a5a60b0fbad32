"""What a saved file holds. Each is gzipped JSON with a format version."""

import gzip
import json
import zlib
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, Self

from pydantic import BaseModel

from replay_study.errors import UserError
from replay_study.files import replacing

FORMAT_VERSION = 1


class Record(BaseModel):
    """A file in a results folder."""

    format_version: int = FORMAT_VERSION

    def write(self, path: Path) -> None:
        with replacing(path) as stream:
            stream.write(gzip.compress(self.model_dump_json().encode(), mtime=0))

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = json.loads(gzip.decompress(path.read_bytes()))
            if content["format_version"] > FORMAT_VERSION:
                raise UserError(f"{path} was written by a newer replay-study; upgrade to read it")
            return cls.model_validate(content)
        except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError) as error:
            raise UserError(
                f"{path} is damaged ({type(error).__name__}); restore it from git, or delete it "
                "and it will be made again"
            ) from error


class Evaluation(BaseModel):
    """Whole games played apart from training, in raw score."""

    kind: Literal["periodic", "last", "peak"]
    step: int  # of training, when this network was taken
    frames: int
    scores: list[float]
    wrapped_scores: list[float] = []  # games whose score counter wrapped; in no mean
    mean_q: float  # of the best output, over the states visited

    @property
    def mean_score(self) -> float | None:
        return fmean(self.scores) if self.scores else None


class Screenshot(BaseModel):
    """The screen of the training game."""

    step: int
    score: float  # of that game so far
    png_base64: str


class TopErrors(BaseModel):
    """The 30% of the buffer with the largest TD errors, counted by their episode's return."""

    step: int
    episode_returns: list[float]  # undiscounted, in the rewards that the learner sees
    transitions: list[int]


class Provenance(BaseModel):
    """What rounding and cost depend on."""

    commit: str
    versions: dict[str, str]
    processor: str
    device: str  # "cpu", or the GPU's name
    precision: Literal["fp32", "bf16"]
    compiled: bool
    population_width: int
    train_seconds: float  # the job's wall time divided by the runs that it trained
    peak_mb: float  # of the whole job


class Run(Record):
    """One finished run. `study` and `arm` are those it was first trained for."""

    study: str
    arm: str
    env: str
    seed: int
    key: str
    settings: dict[str, Any]
    steps: int
    frames: int
    updates: int
    converged_step: int | None
    curve: dict[str, list[float | None]]  # columns of equal length: docs/results.md
    evaluations: list[Evaluation]
    skip_counts: dict[int, int]  # training decisions by intended skip, in frames
    screenshots: list[Screenshot] = []
    top_errors: list[TopErrors] = []
    compressed_bytes: int | None = None  # of the final buffer, with its frames in zstd
    provenance: Provenance

    def score(self, kind: str) -> float | None:
        """The mean score of the `last` or the `peak` network."""
        return next((e.mean_score for e in self.evaluations if e.kind == kind), None)

    @property
    def best_score(self) -> float | None:
        """The highest mean of any evaluation."""
        means = [e.mean_score for e in self.evaluations]
        return max((mean for mean in means if mean is not None), default=None)


class Failure(Record):
    """A run that diverged. It has no run file and counts in no statistic."""

    study: str
    arm: str
    env: str
    seed: int
    step: int
    reason: str


class Derived(Record):
    """The table that a derived job made."""

    kind: str
    env: str
    key: str
    commit: str
    columns: dict[str, list[Any]]
