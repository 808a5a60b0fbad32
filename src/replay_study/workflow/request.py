"""What the user asked for with `--config`, and the folders that it leads to."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from replay_study.errors import UserError, unknown
from replay_study.files import PROJECT
from replay_study.settings import SCALES, Study, load_studies
from replay_study.settings.studies import parse_seeds

KEYS = ("scale", "studies", "out", "device", "environments", "seeds", "changed_code", "job_hours")
CHOICES = {"scale": SCALES, "device": ("cpu", "cuda"), "changed_code": ("stop", "continue")}
DEFAULTS = {"scale": "desk", "device": "cpu", "changed_code": "stop", "job_hours": "24"}


def _as_text(key: str, value: Any) -> str:
    """Snakemake has already read the value as YAML, so `seeds=0` arrives as a number."""
    if key not in KEYS:
        raise unknown("--config key", key, KEYS)
    if value is None or isinstance(value, dict):
        raise UserError(f"--config {key}: give a plain value, as in {key}=...")
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    if text not in CHOICES.get(key, [text]):
        raise unknown(key, text, CHOICES[key])
    return text


@dataclass(frozen=True)
class Request:
    """`environments` and `seeds` narrow the training; empty means all."""

    scale: str
    studies: tuple[Study, ...]
    out: Path | None
    device: str
    environments: tuple[str, ...]
    seeds: frozenset[int]
    accept_changed_code: bool
    job_hours: int

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        given = DEFAULTS | {key: _as_text(key, value) for key, value in config.items()}
        if not given["job_hours"].isdecimal() or not int(given["job_hours"]):
            raise UserError(f"job_hours: give a whole number above 0 (got {given['job_hours']!r})")
        environments = given.get("environments", "").split(",")
        request = cls(
            scale=given["scale"],
            studies=tuple(load_studies(given.get("studies"))),
            out=Path(given["out"]).expanduser().resolve() if "out" in given else None,
            device=given["device"],
            environments=tuple(name.strip() for name in environments if name.strip()),
            seeds=frozenset(parse_seeds(given["seeds"]) if "seeds" in given else ()),
            accept_changed_code=given["changed_code"] == "continue",
            job_hours=int(given["job_hours"]),
        )
        request._check()
        return request

    def _check(self) -> None:
        if not self.studies:
            raise UserError("studies: name at least one study")
        known = {env for study in self.studies for env in study.environments(self.scale)}
        for env in self.environments:
            if env not in known:
                raise unknown(f"environment at the {self.scale} scale", env, known)
        if self.out is None:
            return
        if next(path for path in (self.out, *self.out.parents) if path.exists()).is_file():
            raise UserError(f"out={self.out} cannot be a folder: a file is in the way")
        tracked = [PROJECT / name for name in ("results", "figures", "paper")]
        if self.scale == "quick" and (
            self.out == PROJECT or any(map(self.out.is_relative_to, tracked))
        ):
            raise UserError(
                "quick runs prove nothing and stay out of the saved results; give another out="
            )

    @property
    def reproduction(self) -> Path:
        """Where a full reproduction keeps its results/, figures/ and paper/."""
        return self.out or Path("reproduction", self.scale).resolve()

    @property
    def saved(self) -> Path:
        """The same for `update` and `figures`: the tracked folders, unless told otherwise."""
        return self.reproduction if self.out or self.scale == "quick" else PROJECT


def study_argument(study: Study) -> str:
    """How a command line names the study."""
    return study.name if study.built_in else str(study.path)
