"""Typed, validated, immutable settings, and the studies that resolve into them."""

from replay_study.settings.model import Settings, environment_kind
from replay_study.settings.studies import (
    SCALES,
    Derivation,
    Experiment,
    Study,
    load_studies,
    load_study,
    study_names,
)

__all__ = [
    "SCALES",
    "Derivation",
    "Experiment",
    "Settings",
    "Study",
    "environment_kind",
    "load_studies",
    "load_study",
    "study_names",
]
