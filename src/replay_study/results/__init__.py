"""The run files: all that training and analysis share."""

from replay_study.results.folder import ResultsFolder
from replay_study.results.records import Derived, Evaluation, Failure, Provenance, Run
from replay_study.results.tidy import Results, load, tidy

__all__ = [
    "Derived",
    "Evaluation",
    "Failure",
    "Provenance",
    "Results",
    "ResultsFolder",
    "Run",
    "load",
    "tidy",
]
