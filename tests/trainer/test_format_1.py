"""Files that format version 1 wrote must keep opening.

If a change stops them, raise the format version and convert old files on loading. Running this
file writes the samples, which is for a new version's folder only.
"""

import shutil
import tempfile
from pathlib import Path

import pytest
from job_support import interrupt, trained
from trainer_support import HERE, experiment_on

from replay_study.results import ResultsFolder, Run, load

SAMPLES = HERE / "format_1"
# Random actions, so that the games are the same whatever the processor's rounding.
EXPERIMENT = experiment_on(sampling="twice", epsilon=1, evaluations=3, peak_checks=2)


def test_a_run_file():
    tables = load(SAMPLES)
    (run,) = tables.runs.itertuples()
    assert (run.env, run.seed, run.steps, run.precision) == ("cartpole", 0, 300, "fp32")
    assert tables.curves.step.tolist() == [50, 100, 150, 200, 250, 300]
    assert run.final_score == tables.evaluations.query("kind == 'last'").score.mean()


def test_a_checkpoint(folder, capsys):
    folder.work(EXPERIMENT).mkdir(parents=True)
    shutil.copy(SAMPLES / "checkpoint.npz", folder.checkpoint_path(EXPERIMENT, [0]))
    (run,), then = trained(EXPERIMENT, folder), Run.read(SAMPLES / "seed-0.json.gz")
    assert "Resuming from step 137" in capsys.readouterr().err
    assert run.evaluations[0] == then.evaluations[0]
    for name in ("step", "updates", "games", "mean_return"):
        assert run.curve[name] == then.curve[name]
    assert run.curve["mean_error"] == pytest.approx(then.curve["mean_error"], rel=0.01)


if __name__ == "__main__":
    SAMPLES.mkdir()
    with tempfile.TemporaryDirectory() as root:
        results = ResultsFolder(Path(root))
        shutil.copy(interrupt(EXPERIMENT, results, 137), SAMPLES / "checkpoint.npz")
        trained(EXPERIMENT, results)
        shutil.copy(results.run_path(EXPERIMENT, 0), SAMPLES)
