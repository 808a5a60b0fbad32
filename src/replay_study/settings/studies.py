"""Study files, and how study + arm + environment + scale resolve into an experiment."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from ruamel.yaml import YAML, YAMLError

from replay_study.errors import UserError, unknown
from replay_study.files import EXPERIMENTS
from replay_study.settings.model import (
    Positive,
    Settings,
    environment_kind,
    explain,
    make_settings,
)
from replay_study.settings.naming import digest, run_key

SCALES = ("quick", "desk", "paper")
MOST_SEEDS = 10_000
WIDEST_POPULATION = 100  # seeds trained in lockstep
# Only the first seeds of an arm keep buffer snapshots, which are large.
SNAPSHOT_SEEDS = 10

SeedCount = Annotated[Positive, Field(le=MOST_SEEDS)]
Values = Annotated[dict[str, Any], BeforeValidator(lambda values: values or {})]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class _Arm(_Section):
    """Any key other than these is a setting."""

    model_config = ConfigDict(extra="allow")

    label: str | None = None
    environments: list[str] | None = None
    seeds: SeedCount | None = None
    only_at: list[str] = list(SCALES)


Arms = dict[str, Annotated[_Arm, BeforeValidator(lambda arm: arm or {})]]


class _Scale(_Section):
    environments: list[str] | None = None
    seeds: SeedCount | None = None
    settings: Values = {}
    arms: Arms = {}


class _Derived(_Section):
    kind: Literal["effective_actions", "tsne", "random_play"]
    arms: list[str]
    environments: list[str] | None = None


class _StudyFile(_Section):
    title: str | None = None
    extends: str | None = None
    baselines: list[str] = []
    environments: list[str] | None = None
    seeds: SeedCount | None = None
    base: Values = {}
    per_environment: dict[str, Values] = {}
    arms: Arms = Field(min_length=1)
    readings: dict[str, Values] = {}
    scales: dict[str, Annotated[_Scale, BeforeValidator(lambda scale: scale or {})]] = {}
    derived: list[_Derived] = []


@dataclass(frozen=True)
class Experiment:
    """One arm on one environment: a run for each seed."""

    study: str
    arm: str
    label: str
    env: str
    seeds: tuple[int, ...]
    settings: Settings
    study_file: Path
    baseline: bool = False  # borrowed from the study extended, so saved runs may stand in

    @cached_property
    def key(self) -> str:
        return run_key(self.settings, self.study_file.parent)


@dataclass(frozen=True)
class Derivation:
    """A small result computed after training, from `experiments` on one environment."""

    kind: str
    study: str
    env: str
    experiments: tuple[Experiment, ...]

    @property
    def needs_runs(self) -> bool:
        return self.kind != "random_play"

    @property
    def key(self) -> str:
        if self.needs_runs:
            # Seed counts stay out: a seed added in a clone lacks the others' snapshots.
            return digest([self.kind, [experiment.key for experiment in self.experiments]])
        settings = self.experiments[0].settings
        cap_frames = settings.evaluation_cap_frames
        start = [settings.max_noops, settings.fire_on_reset, settings.sticky_probability]
        start += [True] * settings.fires_every_life
        return digest([self.kind, cap_frames, settings.skip_frames, start])


def parse_yaml(source: bytes | str, origin: object) -> Any:
    """YAML 1.2, in which `1e-4` is a number and a repeated key is an error."""
    try:
        return YAML(typ="safe", pure=True).load(source)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{origin}, line {mark.line + 1}" if mark else origin
        problem = getattr(error, "problem", None) or "not UTF-8 text; save it as UTF-8"
        raise UserError(f"{place}: {' '.join(problem.split())}") from None


def parse_seeds(text: str) -> tuple[int, ...]:
    """`0-3,7` is seeds 0, 1, 2, 3 and 7."""
    seeds: set[int] = set()
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span or len(seeds) + len(span) > MOST_SEEDS:
            raise UserError(f"seeds {text!r}: give at most {MOST_SEEDS:,}, as in 0-9 or 1,4,7")
        seeds.update(span)
    return tuple(sorted(seeds))


def format_seeds(seeds: Iterable[int]) -> str:
    """The inverse of `parse_seeds`."""
    spans: list[list[int]] = []
    for seed in sorted(seeds):
        if spans and spans[-1][1] == seed - 1:
            spans[-1][1] = seed
        else:
            spans.append([seed, seed])
    return ",".join(str(low) if low == high else f"{low}-{high}" for low, high in spans)


class Study:
    """A study file. Later layers win: base, scale, environment, arm, reading, the scale's arm."""

    def __init__(self, path: Path, _extended_by: Sequence[Path] = ()) -> None:
        self.path = path.resolve()
        self.name = path.stem
        if self.path in _extended_by:
            raise UserError(f"{path}: a study cannot extend itself")
        try:
            # Text pasted from a web page often has no-break spaces, which YAML takes for letters.
            content = parse_yaml(
                path.read_bytes().replace("\N{NO-BREAK SPACE}".encode(), b" "), path
            )
        except OSError as error:
            raise UserError(f"cannot read {path}: {error.strerror}") from None
        if not isinstance(content, dict):
            raise UserError(f"{path}: a study file holds keys such as 'base' and 'arms'")
        try:
            self._file = _StudyFile.model_validate(content)
        except ValidationError as error:
            known = [*_StudyFile.model_fields, *_Scale.model_fields]
            raise UserError(f"{path}: {explain(error, known)}") from None
        self.title = self._file.title or self.name
        self._parent = None
        if self._file.extends:
            self._parent = Study(
                _locate(self._file.extends, path.parent), [*_extended_by, self.path]
            )
        self._lineage: list[_StudyFile] = [
            *(self._parent._lineage if self._parent else []),
            self._file,
        ]
        # Full name to arm and reading; each reading adds a copy of every arm under its suffix.
        self._arms: dict[str, tuple[str, str | None]] = {
            arm + (f"_{reading}" if reading else ""): (arm, reading)
            for reading in (None, *self._file.readings)
            for arm in self._file.arms
        }
        self._check_names()

    def _check_names(self) -> None:
        file = self._file
        scales = [*file.scales, *(scale for arm in file.arms.values() for scale in arm.only_at)]
        arms = [arm for scale in file.scales.values() for arm in scale.arms]
        arms += [arm for derived in file.derived for arm in derived.arms]
        inherited = self._parent._arms if self._parent else {}
        for kind, names, known in (
            ("scale", scales, SCALES),
            ("arm", arms, self._arms),
            ("baseline arm", file.baselines, inherited),
        ):
            for name in names:
                if name not in known:
                    raise UserError(f"{self.path}: {unknown(kind, name, known)}")
        if both := set(file.baselines) & set(self._arms):
            raise UserError(f"{self.path}: {min(both)!r} is both an arm and a baseline; rename it")

    @property
    def built_in(self) -> bool:
        return self.path.parent == EXPERIMENTS

    def arms(self, scale: str) -> list[str]:
        """The arms that run at `scale`, baselines first."""
        own = [n for n, (arm, _) in self._arms.items() if scale in self._file.arms[arm].only_at]
        return [*self._file.baselines, *own]

    def _scale_layers(self, scale: str) -> list[_Scale]:
        if scale not in SCALES:
            raise unknown("scale", scale, SCALES)
        return [file.scales[scale] for file in self._lineage if scale in file.scales]

    def _arm_layers(self, arm: str, scale: str) -> list[_Arm]:
        plain, reading = self._arms[arm]
        layers = [self._file.arms[plain]]
        if reading:
            layers.append(_Arm.model_validate(self._file.readings[reading]))
        at_scale = self._file.scales.get(scale, _Scale()).arms
        return layers + ([at_scale[arm]] if arm in at_scale else [])

    def _latest(self, field: str, scale: str) -> Any:
        """`seeds` or `environments`: a file's scale beats the file, which beats its parent."""
        layers = [
            layer for file in self._lineage for layer in (file, file.scales.get(scale, _Scale()))
        ]
        if scale == "quick":  # a child's own lists must not lengthen an inherited quick run
            layers += self._scale_layers(scale)
        return next((v for layer in reversed(layers) if (v := getattr(layer, field))), None)

    def environments(self, scale: str) -> list[str]:
        self._scale_layers(scale)
        if names := self._latest("environments", scale):
            return list(dict.fromkeys(names))
        raise UserError(f"{self.path}: list the study's environments")

    def experiment(
        self, arm: str, env: str, scale: str, overrides: Mapping[str, Any] | None = None
    ) -> Experiment:
        """Resolve one arm on `env`, which need not be among the study's own."""
        seed_count = self._latest("seeds", scale) or 1
        if self._parent and arm in self._file.baselines:
            lent = self._parent.experiment(arm, env, scale, overrides)
            seeds = lent.seeds if scale == "quick" else tuple(range(seed_count))
            return Experiment(
                self.name, arm, lent.label, env, seeds, lent.settings, self.path, True
            )
        if arm not in self._arms:
            raise unknown(f"arm of {self.name}", arm, self.arms(scale))
        values: dict[str, Any] = {}
        for file in self._lineage:
            values |= file.base | file.scales.get(scale, _Scale()).settings
            values |= file.per_environment.get(env, {})
        self._scale_layers(scale)
        label = arm
        for layer in self._arm_layers(arm, scale):
            values |= layer.model_extra or {}
            label = layer.label or label
            if layer.seeds:
                seed_count = layer.seeds
        try:
            settings = make_settings(values | dict(overrides or {}))
            pixels = environment_kind(env) == "atari"
            if pixels == (settings.network == "mlp"):
                raise _network_mismatch(env, settings.network)
        except UserError as error:
            raise UserError(f"{self.name}, arm {arm!r}: {error}") from None
        return Experiment(self.name, arm, label, env, tuple(range(seed_count)), settings, self.path)

    def experiments(
        self, scale: str, overrides: Mapping[str, Any] | None = None
    ) -> list[Experiment]:
        """Every arm on every environment, game by game."""
        found = []
        for env in self.environments(scale):
            for arm in self.arms(scale):
                layers = self._arm_layers(arm, scale) if arm in self._arms else []
                limits = [layer.environments for layer in layers if layer.environments]
                if not limits or env in limits[-1]:
                    found.append(self.experiment(arm, env, scale, overrides))
        return found

    def derivations(self, scale: str) -> list[Derivation]:
        return [
            Derivation(
                derived.kind,
                self.name,
                env,
                tuple(self.experiment(arm, env, scale) for arm in derived.arms),
            )
            for derived in self._file.derived
            for env in self.environments(scale)
            if env in (derived.environments or [env])
        ]


def _network_mismatch(env: str, network: str) -> UserError:
    if network == "mlp":
        return UserError(
            f"{env!r} reads as a ROM name, but network 'mlp' takes vectors; give 'cartpole' or a "
            "Gymnasium id such as 'Acrobot-v1', or use an Atari study"
        )
    return UserError(f"network {network!r} takes Atari pixels, and {env!r} is not a ROM name")


def study_names() -> list[str]:
    """The studies in `experiments/`."""
    return sorted(path.stem for path in EXPERIMENTS.glob("*.yaml") if path.stem != "claims")


def _locate(name: str, folder: Path) -> Path:
    if name.lower().endswith((".yaml", ".yml")):
        return folder / name
    if name not in study_names():
        raise unknown("study", name, study_names())
    return EXPERIMENTS / f"{name}.yaml"


def load_study(name: str) -> Study:
    """A study by its name in `experiments/`, or by the path of its file."""
    return Study(_locate(name, Path()))


def load_studies(names: str | None = None) -> list[Study]:
    """The studies in a comma-separated list; all of `experiments/` for none."""
    listed = [name.strip() for name in names.split(",")] if names else study_names()
    return [load_study(name) for name in dict.fromkeys(listed) if name]
