"""The time left that a job reports."""

import json

import pytest
from trainer_support import experiment_on

from replay_study.training.progress import Display


@pytest.mark.parametrize("first_share", [0.001, 0.5], ids=["new", "resumed"])
def test_compiling_does_not_count_as_the_pace_of_training(first_share, tmp_path, monkeypatch):
    now = 0
    monkeypatch.setattr("rich.console.monotonic", lambda: now)
    display = Display(experiment_on(), [0], tmp_path, tensorboard=False)

    def seconds_left_after(seconds, gained):
        nonlocal now
        now += seconds
        display.show(first_share + gained, [])
        return json.loads((tmp_path / "progress-0.json").read_text())["seconds_left"]

    try:
        assert seconds_left_after(0, 0) is None
        assert seconds_left_after(25, 0.00001) is None
        # A hundredth of the run every two seconds.
        assert seconds_left_after(2, 0.01001) == pytest.approx((0.99 - first_share) * 200, abs=1)
    finally:
        display.close()
