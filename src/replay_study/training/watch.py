"""A GIF of a trained agent."""

from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from replay_study.environments import make_environment
from replay_study.files import replacing
from replay_study.results import ResultsFolder
from replay_study.settings import Experiment
from replay_study.training import preflight
from replay_study.training.evaluation import play
from replay_study.training.trained import load_learner

MOST_PICTURES = 600
FRAME_MILLISECONDS = 1000 / 60


def record_gif(experiment: Experiment, seed: int, folder: ResultsFolder, gif: Path) -> float:
    """Play one evaluation game, save its start as a GIF, and return the whole game's score."""
    preflight.check_environment(experiment.env, experiment.settings)
    pictures: list[Image.Image] = []
    milliseconds: list[int] = []
    with closing(make_environment(experiment.env, experiment.settings, 1, True)) as environment:
        learner = load_learner(experiment, [seed], folder, environment)

        def take_picture() -> None:
            if len(pictures) < MOST_PICTURES:
                pictures.append(Image.fromarray(environment.screen(0)).quantize())
                # Browsers slow down anything shorter than 20 ms.
                milliseconds.append(max(20, round(environment.frames[0] * FRAME_MILLISECONDS)))

        games = play(
            experiment, environment, learner, [seed], np.arange(1), "watch", 1, 0, take_picture
        )
    with replacing(gif) as stream:
        options = {"append_images": pictures[1:], "duration": milliseconds, "loop": 0}
        pictures[0].save(stream, "gif", save_all=True, **options)
    return (games[0].scores + games[0].wrapped_scores)[0]
