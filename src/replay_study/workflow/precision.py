"""Keeps a game's runs on one precision when a study moves between machines."""

from replay_study.files import SAVED_RESULTS
from replay_study.results import ResultsFolder
from replay_study.settings import Experiment, Study, environment_kind


def _has_fp32_run(experiment: Experiment, folder: ResultsFolder) -> bool:
    homes = [folder, ResultsFolder(SAVED_RESULTS)] if experiment.baseline else [folder]
    runs = (run for home in homes for run in home.runs(experiment))
    return any(run.provenance.precision == "fp32" for run in runs)


def games_in_fp32(study: Study, scale: str, folder: ResultsFolder) -> set[str]:
    """Only fp32 is matched: without hardware for it, bf16 would take several times as long."""
    return {
        experiment.env
        for experiment in study.experiments(scale)
        if environment_kind(experiment.env) == "atari"
        and experiment.settings.precision == "auto"
        and _has_fp32_run(experiment, folder)
    }
