"""Derived jobs, recomputed plainly from the files that training left."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from trainer_support import RAINBOW, experiment_on

from replay_study.errors import UserError
from replay_study.settings import Derivation
from replay_study.training import derived, job


def table(kind, experiments, folder):
    derivation = Derivation(kind, "tiny", experiments[0].env, tuple(experiments))
    derived.derive(derivation, folder)
    return pd.DataFrame(folder.derived(derivation).columns)


def test_episodes_are_split_at_their_groups_median():
    episode = np.array([0, 0, 0, 0, 1, 2, 3, 3, 4])
    returns = np.array([1, 2, 3, 20, 10])[episode]
    overall = derived.split_at_median(episode, returns, np.zeros(9))
    windowed = derived.split_at_median(episode, returns, np.array([0] * 6 + [1] * 3))
    assert overall.tolist() == [-1, -1, -1, -1, -1, 0, 1, 1, 1]
    assert windowed.tolist() == [-1, -1, -1, -1, 0, 1, 1, 1, -1]


def test_effective_actions_count_agreement_with_another_runs_network(folder):
    experiment = experiment_on(steps=400, capacity=400, epsilon=1, snapshot_at=[1], solved_return=1)
    with pytest.raises(UserError, match="on the machine that trained the runs"):
        table("effective_actions", [experiment], folder)
    job.train(experiment, experiment.seeds, folder)
    rows = table("effective_actions", [experiment], folder).query("split == 'overall'")
    assert len(rows) == 6 and (rows.reference_seed != rows.buffer_seed).all()
    for row in rows.itertuples():
        w = dict(np.load(folder.weights_path(experiment, row.reference_seed)))
        saved = dict(np.load(folder.snapshot_path(experiment, row.buffer_seed, 0)))
        hidden = np.maximum(0, saved["observation"] @ w["hidden1.weight"] + w["hidden1.bias"])
        agree = (hidden @ w["output.weight"].T + w["output.bias"]).argmax(1) == saved["action"]
        finished = int(folder.runs(experiment)[row.buffer_seed].curve["games"][-1])
        lengths = np.bincount(saved["episode"])[:finished]
        above = np.flatnonzero(lengths > np.median(lengths))
        below = np.flatnonzero(lengths < np.median(lengths))
        upper, lower = (agree[np.isin(saved["episode"], half)] for half in (above, below))
        assert (row.upper_agree, row.upper_total) == (upper.sum(), len(upper))
        assert (row.lower_agree, row.lower_total) == (lower.sum(), len(lower))


def test_tsne_places_every_snapshot_of_every_arm(folder):
    options = RAINBOW | {"steps": 60, "snapshot_at": [0.5, 1], "snapshot_transitions": 10}
    arms = [
        replace(experiment_on("pong", **options, capacity=20, eviction=name), arm=name)
        for name in ("fifo", "reward")
    ]
    for arm in arms:
        job.train(arm, [0], folder)
    points = table("tsne", arms, folder)
    sizes = points.groupby(["arm", "step"]).size().to_dict()
    assert sizes == {(arm, step): 10 for arm in ("fifo", "reward") for step in (30, 60)}
    assert np.isfinite(points[["x", "y"]]).all(axis=None) and points.x.nunique() > 10


def test_random_play_needs_no_runs_and_repeats(folder, other_folder):
    first, second = (table("random_play", [experiment_on()], f) for f in (folder, other_folder))
    assert first.equals(second) and len(first) == derived.RANDOM_GAMES
    assert 15 < first.score.mean() < 32  # a random cart lasts about 22 steps
