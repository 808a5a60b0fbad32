"""Loads the final weights of finished runs, which exist only where they were trained."""

import zipfile
from collections.abc import Sequence

import numpy as np

from replay_study.environments import Environment
from replay_study.errors import UserError
from replay_study.learner import Learner, prepare_process
from replay_study.results import ResultsFolder
from replay_study.rules import make_skipper
from replay_study.settings import Experiment

# Short jobs, on any machine.
PLAIN = {"device": "cpu", "precision": "fp32", "compile": False, "cache_target": False}


def load_learner(
    experiment: Experiment,
    seeds: Sequence[int],
    folder: ResultsFolder,
    environment: Environment,
    batch_size: int = 1,
) -> Learner:
    """A learner whose online and target networks are those of `seeds`."""
    settings = experiment.settings.model_copy(update=PLAIN | {"batch_size": batch_size})
    prepare_process(settings)
    study_folder = experiment.study_file.parent
    outputs = make_skipper(settings, environment.actions, seeds, "loading", study_folder).outputs
    observation = np.stack([environment.observation[0]] * len(seeds))
    learner = Learner(settings, observation, outputs, seeds)
    for run, seed in enumerate(seeds):
        path = folder.weights_path(experiment, seed)
        try:
            with np.load(path, allow_pickle=False) as weights:
                learner.load_weights(run, weights)
        except OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile:
            raise UserError(
                f"{path} is missing or damaged. Weights are kept only where a run was trained: "
                "train it into an empty folder, and give the same --scale, --set and --out here"
            ) from None
    return learner
