"""The shape of `experiments/claims.yaml`."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from replay_study.analysis.measures import MEASURES
from replay_study.analysis.statistics import ALPHA, FEWEST_UNITS
from replay_study.errors import UserError, unknown
from replay_study.files import EXPERIMENTS
from replay_study.settings.model import explain
from replay_study.settings.studies import parse_yaml

PAPERS = {"zhao": "Zhao et al.", "chen": "Chen et al.", "unno": "Unno and Tsuruoka"}


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Rules(_Section):
    alpha: float
    fewest_units: int
    fewest_games_share: float
    readings: dict[str, str]  # an arm's suffix to the reading's name


class Gate(_Section):
    kind: Literal["beats_random", "falls_below"]
    arm: str
    control: str = ""
    share: float


class Claim(_Section):
    """A statement and the one comparison that decides it."""

    id: int
    paper: Literal["zhao", "chen", "unno"]
    where: str = ""
    text: str
    study: str
    untested: str | None = None
    family: str = ""
    arm: str = ""
    control: str | None = None
    control_study: str | None = None
    environments: list[str] = []
    measure: str = "last_score"
    statistic: Literal["mean", "iqm", "share"] = "mean"
    direction: Literal["higher", "lower"] = "higher"
    rule: Literal["difference", "no_loss"] = "difference"
    margin: float = 0
    relative_margin: float = 0
    gate: str | None = None

    @property
    def unit(self) -> str:
        return "% of games" if self.statistic == "share" else MEASURES[self.measure].unit

    @property
    def sign(self) -> int:
        return 1 if self.direction == "higher" else -1


class Claims(_Section):
    rules: Rules
    gates: dict[str, Gate]
    claims: list[Claim]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.rules.alpha, self.rules.fewest_units) != (ALPHA, FEWEST_UNITS):
            raise ValueError(f"every interval assumes alpha {ALPHA} and {FEWEST_UNITS} units")
        for claim in self.claims:
            if claim.measure not in MEASURES:
                raise ValueError(unknown("measure", claim.measure, MEASURES))
            if claim.gate and claim.gate not in self.gates:
                raise ValueError(unknown("gate", claim.gate, self.gates))
        return self


def load_claims(path: Path = EXPERIMENTS / "claims.yaml") -> Claims:
    try:
        return Claims.model_validate(parse_yaml(path.read_bytes(), path))
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except ValidationError as error:
        raise UserError(f"{path}: {explain(error, list(Claim.model_fields))}") from None
