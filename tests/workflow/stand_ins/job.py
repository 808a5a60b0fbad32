"""Takes the trainer's place in a test's copy of the project. `rule_options` script its faults."""

import json
from pathlib import Path

from replay_study.errors import UserError
from replay_study.files import PROJECT
from replay_study.results import Provenance, Run


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _run(experiment, seed):
    asked = experiment.settings.precision
    provenance = Provenance(
        commit="", versions={}, processor="", device=experiment.settings.device, compiled=False,
        precision="bf16" if asked == "auto" else asked, population_width=1, train_seconds=1_800,
        peak_mb=1,
    )  # fmt: skip
    return Run(
        study=experiment.study, arm=experiment.arm, env=experiment.env, seed=seed,
        key=experiment.key, settings={}, steps=1, frames=1, updates=1, converged_step=None,
        curve={}, evaluations=[], skip_counts={}, provenance=provenance,
    )  # fmt: skip


def train(experiment, seeds, folder, tensorboard=False):
    settings = experiment.settings
    call = {"arm": experiment.arm, "env": experiment.env, "seeds": list(seeds)}
    call["precision"] = settings.precision
    checkpoint = folder.work(experiment) / f"checkpoint-{seeds[0]}"
    call["from_step"] = int(checkpoint.read_text()) if checkpoint.exists() else 0
    with (PROJECT / "calls.jsonl").open("a") as calls:
        print(json.dumps(call), file=calls)
    if settings.rule_options.get("crash_once") and not checkpoint.exists():
        _write(checkpoint, "100")
        raise RuntimeError("the scripted crash")
    diverging = settings.rule_options.get("diverging_seed")
    for seed in seeds:
        if seed == diverging:
            _write(folder.failure_path(experiment, seed), "NaN")
        elif not folder.run_path(experiment, seed).exists():
            _run(experiment, seed).write(folder.run_path(experiment, seed))
            _write(folder.weights_path(experiment, seed), "")
            for index in range(len(settings.snapshot_at)):
                _write(folder.snapshot_path(experiment, seed, index), "")
    if diverging in seeds:
        raise UserError("the scripted divergence")
