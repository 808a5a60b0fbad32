"""Derived jobs: small results that need one run's network and another's buffer, or an emulator."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np

from replay_study.environments import Environment, make_environment
from replay_study.errors import UserError
from replay_study.results import Derived, ResultsFolder
from replay_study.settings import Derivation, Experiment
from replay_study.training import preflight, provenance
from replay_study.training.evaluation import play
from replay_study.training.trained import load_learner

Rows = Iterator[dict[str, Any]]

RANDOM_GAMES = 20
REFERENCE_NETWORKS = 5
WINDOW_STEPS = 2_000  # episodes this close were played by much the same network (Z12)
POINTS_PER_SNAPSHOT = 150
CHUNK = 256


def _snapshots(experiment: Experiment, seed: int, folder: ResultsFolder) -> Rows:
    for index in range(len(experiment.settings.snapshot_at)):
        if (path := folder.snapshot_path(experiment, seed, index)).exists():  # unless it stopped
            with np.load(path, allow_pickle=False) as snapshot:
                yield dict(snapshot)


def random_play(derivation: Derivation, folder: ResultsFolder, environment: Environment) -> Rows:
    """Our own random policy, under the study's evaluation protocol."""
    played = play(
        derivation.experiments[0], environment, None, [0], np.arange(1), "random", RANDOM_GAMES
    )
    return ({"score": score} for score in played[0].scores)


def split_at_median(episode: np.ndarray, returns: np.ndarray, group: np.ndarray) -> np.ndarray:
    """For each transition [N]: 1 if its episode is above its group's median, -1 if below, else 0.

    An episode belongs to the group of its first transition.
    """
    _, first, inverse = np.unique(episode, return_index=True, return_inverse=True)
    side = np.zeros(len(first))
    for value in np.unique(group[first]):
        members = group[first] == value
        side[members] = np.sign(returns[first][members] - np.median(returns[first][members]))
    return side[inverse]


def effective_actions(
    derivation: Derivation, folder: ResultsFolder, environment: Environment
) -> Rows:
    """Zhao et al., section 2.1: how often stored actions are those of a converged network."""
    (experiment,) = derivation.experiments
    runs = [r for r in folder.runs(experiment) if folder.weights_path(experiment, r.seed).exists()]
    references = [run for run in runs if run.converged_step][:REFERENCE_NETWORKS] or runs[:1]
    seeds = [run.seed for run in references]
    learner = load_learner(experiment, seeds, folder, environment, CHUNK)
    everyone, inputs = np.arange(len(seeds)), learner.batch.observation
    for buffer_seed in preflight.snapshot_seeds(derivation, folder):
        for snapshot in _snapshots(experiment, buffer_seed, folder):
            whole = ~np.isnan(snapshot["episode_return"])
            observation, action = snapshot["observation"][whole], snapshot["action"][whole]
            agree = np.zeros((len(seeds), len(action)), bool)
            for start in range(0, len(action), CHUNK):
                part = slice(start, start + CHUNK)
                count = len(action[part])
                inputs[:, :count] = observation[part]
                q = learner.score_batch(everyone, learner.noise).q
                agree[:, part] = q[:, :count].argmax(-1) == action[part]
            windows = snapshot["born"][whole] // WINDOW_STEPS
            for split, group in (("overall", 0 * windows), ("windowed", windows)):
                side = split_at_median(
                    snapshot["episode"][whole], snapshot["episode_return"][whole], group
                )
                for reference, agrees in zip(references, agree, strict=True):
                    if reference.seed != buffer_seed:
                        yield {
                            "reference_seed": reference.seed,
                            "reference_converged": bool(reference.converged_step),
                            "buffer_seed": buffer_seed,
                            "step": int(snapshot["step"]),
                            "split": split,
                            "upper_agree": int(agrees[side > 0].sum()),
                            "upper_total": int((side > 0).sum()),
                            "lower_agree": int(agrees[side < 0].sum()),
                            "lower_total": int((side < 0).sum()),
                        }


def tsne(derivation: Derivation, folder: ResultsFolder, environment: Environment) -> Rows:
    """Unno and Tsuruoka's Fig. 4: each arm's buffers under the first arm's final encoder."""
    from sklearn.manifold import TSNE

    seed = preflight.snapshot_seeds(derivation, folder)[0]
    learner = load_learner(
        derivation.experiments[0], [seed], folder, environment, POINTS_PER_SNAPSHOT
    )
    rng = np.random.default_rng(0)
    points, features = [], []
    for experiment in derivation.experiments:
        for snapshot in _snapshots(experiment, seed, folder):
            chosen = rng.permutation(len(snapshot["action"]))[:POINTS_PER_SNAPSHOT]
            learner.batch.next_observation[0, : len(chosen)] = snapshot["observation"][chosen]
            features.append(learner.embed_batch()[0, : len(chosen)].numpy().copy())
            where = {"arm": experiment.arm, "step": int(snapshot["step"])}
            rewards = snapshot["n_step_reward"][chosen].tolist()
            points += [where | {"reward": round(reward, 2)} for reward in rewards]
    embedding = TSNE(perplexity=min(30, len(points) - 1), random_state=0)
    for point, (x, y) in zip(
        points, embedding.fit_transform(np.vstack(features)).tolist(), strict=True
    ):
        yield point | {"x": round(x, 2), "y": round(y, 2)}


def derive(derivation: Derivation, folder: ResultsFolder) -> None:
    """Make the derivation's saved result, unless it exists."""
    if folder.derived(derivation):
        return
    if not preflight.has_inputs(derivation, folder):
        raise UserError(
            f"{derivation.kind} on {derivation.env} needs the weights and snapshots under "
            f"{folder.root / 'work'}; make it on the machine that trained the runs"
        )
    job = {"random_play": random_play, "effective_actions": effective_actions, "tsne": tsne}
    settings = derivation.experiments[0].settings
    with closing(make_environment(derivation.env, settings, 1, evaluation=True)) as environment:
        rows = list(job[derivation.kind](derivation, folder, environment))
    Derived(
        kind=derivation.kind,
        env=derivation.env,
        key=derivation.key,
        commit=provenance.commit(),
        columns={name: [row[name] for row in rows] for name in (rows[0] if rows else ())},
    ).write(folder.derived_path(derivation))
