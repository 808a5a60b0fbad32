"""Made-up runs in the real file format, with effects that a test chooses."""

import base64
import io
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from PIL import Image

from replay_study.analysis.published import score_range
from replay_study.results import Derived, Evaluation, Provenance, ResultsFolder, Run
from replay_study.results.records import Screenshot, TopErrors
from replay_study.settings import Derivation, Experiment, Study

PROVENANCE = Provenance(
    commit="0" * 40,
    versions={"torch": "2.13.0"},
    processor="A test processor",
    device="cpu",
    precision="fp32",
    compiled=False,
    population_width=1,
    train_seconds=36,
    peak_mb=100,
)
TYPICAL_STEPS = 70_000
TYPICAL_PERCENT = 20


def _generator(*names: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def _png() -> str:
    stream = io.BytesIO()
    Image.linear_gradient("L").resize((160, 210)).save(stream, "png")
    return base64.b64encode(stream.getvalue()).decode()


def _run(experiment: Experiment, seed: int, curve: dict, **fields: object) -> Run:
    steps = int(curve["step"][-1])
    identity = {name: getattr(experiment, name) for name in ("study", "arm", "env", "key")}
    return Run.model_validate(
        identity
        | {"seed": seed, "settings": experiment.settings.model_dump(mode="json")}
        | {"steps": steps, "frames": int(curve["frames"][-1]), "updates": steps}
        | {"curve": {name: list(values) for name, values in curve.items()}}
        | {"converged_step": None, "skip_counts": {1: steps}, "provenance": PROVENANCE}
        | fields
    )


def _cartpole(experiment: Experiment, seed: int, lead_steps: float) -> Run:
    generator, settings = _generator(experiment.key, seed), experiment.settings
    needed = int(max(20_000, generator.normal(TYPICAL_STEPS - lead_steps, 15_000)))
    end = min(needed, settings.budget)
    steps = np.linspace(0, settings.budget, settings.curve_points + 1)[1:]
    steps = np.append(steps[steps < end], end)
    returns = np.minimum(199 * steps / needed + generator.normal(0, 5, len(steps)), 199)
    curve = {"step": steps, "frames": steps, "mean_return": returns}
    last = Evaluation(kind="last", step=end, frames=end, scores=[returns[-1]], mean_q=1)
    converged = needed if needed <= settings.budget else None
    return _run(experiment, seed, curve, evaluations=[last], converged_step=converged)


def _atari(experiment: Experiment, seed: int, lead_percent: float) -> Run:
    generator, settings = _generator(experiment.key, experiment.env, seed), experiment.settings
    random, span = score_range(experiment.study, experiment.env) or (0, 100)
    percent = TYPICAL_PERCENT + lead_percent + generator.normal(0, 2)
    skip = 4 if settings.skip == "fixed" else 20
    total = settings.steps or settings.budget // skip

    def scores(share: float, games: int) -> list[float]:
        return list(random + span * (share * percent + generator.normal(0, 2, games)) / 100)

    def evaluation(kind: str, share: float, games: int) -> dict:
        step = int(share * total)
        moment = {"kind": kind, "step": step, "frames": step * skip}
        return moment | {"scores": scores(share, games), "mean_q": share * skip}

    shares = np.linspace(0, 1, settings.curve_points + 1)[1:]
    held = np.minimum(shares * total, settings.capacity)
    frames_held = held * (1 if settings.eviction == "fifo" else 4)
    curve = {
        "step": shares * total,
        "frames": shares * total * skip,
        "mean_return": [None, *(scores(share, 1)[0] for share in shares[1:])],
        "mean_error": [None, *generator.uniform(0.4, 0.6, len(shares) - 1)],
        "transitions_held": held,
        "frames_held": frames_held,
        "bytes_held": frames_held * 84 * 84,
        "mean_age_steps": held / 2,
    } | dict.fromkeys(["refused_share", "w_mean", "w_sd", "clipped_share"], shares / 10)
    periodic = np.linspace(0, 1, settings.evaluations + 1)[1:]
    kinds = ["last", "peak"] if settings.peak_checks else ["last"]
    return _run(
        experiment,
        seed,
        curve | ({"effective_episodes": held / 50} if settings.sampling == "twice" else {}),
        evaluations=[evaluation("periodic", share, 3) for share in periodic]
        + [evaluation(kind, 1, 10) for kind in kinds],
        skip_counts={4: total // 10, skip: total},
        screenshots=[
            Screenshot(step=int(share * total), score=100, png_base64=_png())
            for share in settings.screenshot_at
        ],
        top_errors=[
            TopErrors(step=int(share * total), episode_returns=[0, 2, 9], transitions=[60, 30, 10])
            for share in settings.top_errors_at
        ],
        compressed_bytes=int(frames_held[-1] * 700),
    )


def _derived_rows(derivation: Derivation) -> list[dict]:
    generator = _generator(derivation.key, derivation.env)
    if derivation.kind == "random_play":
        random, span = score_range(derivation.study, derivation.env) or (0, 100)
        return [{"score": score} for score in generator.normal(random, span / 50, 30)]
    if derivation.kind == "tsne":
        return [
            {"arm": experiment.arm, "step": step, "x": x, "y": y, "reward": float(x > 12)}
            for experiment in derivation.experiments
            for step in range(10_000, 100_001, 10_000)
            for x, y in generator.normal(0, 10, (50, 2))
        ]
    return [
        {"reference_seed": 0, "reference_converged": True, "buffer_seed": seed, "step": 1}
        | {"split": split, "upper_total": 1000, "lower_total": 1000}
        | {"upper_agree": int(generator.normal(600, 20)), "lower_agree": 500}
        for seed in range(1, 10)
        for split in ("overall", "windowed")
    ]


def write_study(
    results: Path,
    study: Study,
    scale: str = "desk",
    leads: Mapping[str, float] | None = None,
    seeds: int = 100,
    games: int | None = None,
    arms: Iterable[str] = (),
) -> None:
    """Write runs. An arm's lead is in steps saved on CartPole, and in percent of human on Atari."""
    folder, envs = ResultsFolder(results), study.environments(scale)[:games]
    records: list[tuple[Run | Derived, Path]] = []
    for experiment in study.experiments(scale):
        if experiment.env in envs and experiment.arm in (arms or [experiment.arm]):
            make = _cartpole if experiment.env == "cartpole" else _atari
            lead = (leads or {}).get(experiment.arm, 0)
            records += [
                (make(experiment, seed, lead), folder.run_path(experiment, seed))
                for seed in experiment.seeds[:seeds]
            ]
    for derivation in study.derivations(scale):
        if derivation.env in envs:
            rows = _derived_rows(derivation)
            columns = {name: [row[name] for row in rows] for name in rows[0]}
            names = {"kind": derivation.kind, "env": derivation.env, "key": derivation.key}
            record = Derived(**names, commit="0", columns=columns)
            records.append((record, folder.derived_path(derivation)))
    for record, path in records:
        record.write(path)
