"""What the workflow trains, in which order, and what it leaves alone. The trainer is a stand-in."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock
from workflow_support import (
    HANG_SECONDS,
    SNAKEMAKE,
    TINY,
    Checkout,
    files_under,
    refusal,
    run,
    succeeded,
    wait_until,
)

from replay_study.files import PROJECT
from replay_study.results import ResultsFolder
from replay_study.settings import load_study
from replay_study.training.preflight import memory_mb

ATARI = """
seeds: 2
base: {network: small, steps: 300, warmup_steps: 100, capacity: 300, skip_frames: 4}
"""


def trained(checkout):
    return sorted((call["arm"], call["seeds"]) for call in checkout.take_calls())


def test_each_target_writes_to_its_own_folders(checkout):
    succeeded(checkout.snakemake())
    assert trained(checkout) == [("plain", [0, 1]), ("prioritized", [0, 1])]
    assert checkout.report("reproduction/desk") == "4 runs"

    succeeded(checkout.snakemake("update", "figures", "--config", "scale=quick", cores=1))
    assert len(list(checkout.root.glob("reproduction/quick/results/runs/*/*/seed-*"))) == 4
    assert checkout.report("reproduction/quick")
    assert not any((checkout.root / name).exists() for name in ("results", "figures", "paper"))


def test_figures_redraws_every_time_and_cannot_train(checkout):
    succeeded(checkout.snakemake("figures", "--forceall"))
    (checkout.root / "paper" / "report.txt").write_text("stale")
    succeeded(checkout.snakemake("figures"))
    assert checkout.report(".") == "0 runs"
    assert trained(checkout) == []


def test_a_clone_trains_only_what_was_added_or_changed(checkout, tmp_path):
    succeeded(checkout.snakemake("update"))
    clone = Checkout(tmp_path / "clone")
    shutil.copytree(checkout.root / "results/runs", clone.root / "results/runs")
    for path in clone.root.glob("results/runs/*/*/*"):
        os.utime(path, (0, 0))
    saved = files_under(clone.root / "results/runs")

    succeeded(clone.snakemake("update", "--forceall"))
    assert trained(clone) == []

    changed = TINY.replace("plain: {}", "plain: {learning_rate: 1e-4}\n  twin: {seeds: 3}")
    clone.write_study(changed)
    succeeded(clone.snakemake("update"))
    # `twin` has the old `plain` settings: it lacks one seed, and gets its whole population.
    assert trained(clone) == [("plain", [0, 1]), ("twin", [0, 1, 2])]
    assert saved.items() < files_under(clone.root / "results/runs").items()


def test_a_failed_job_costs_neither_the_report_nor_its_checkpoint(checkout):
    checkout.write_study(TINY + "  fragile: {rule_options: {crash_once: true}}")
    result = checkout.snakemake()
    assert result.returncode != 0
    assert checkout.report("reproduction/desk") == "4 runs"
    (log,) = re.findall(r"^failed: tiny fragile cartpole 0-1: see (.*)", result.stdout, re.M)
    assert "the scripted crash" in (checkout.root / log).read_text()
    checkout.take_calls()

    succeeded(checkout.snakemake())
    assert [(c["arm"], c["from_step"]) for c in checkout.take_calls()] == [("fragile", 100)]
    assert checkout.report("reproduction/desk") == "6 runs"


def test_a_restart_waits_for_a_job_that_outlived_its_workflow(checkout):
    (job, _) = load_study(str(checkout.root / "experiments/tiny.yaml")).experiments("desk")
    results = ResultsFolder(checkout.root / "results")

    def waiting():
        return any("Waiting" in log.read_text() for log in results.root.glob("work/logs/*"))

    with FileLock(results.work(job) / "queue-0"):
        workflow = subprocess.Popen([*SNAKEMAKE, "update", "--cores=2"], cwd=checkout.root)
        wait_until(waiting, workflow)
        assert results.missing_seeds(job) == [0, 1]
    assert workflow.wait(HANG_SECONDS) == 0
    assert results.missing_seeds(job) == []


def test_a_diverged_run_stays_loud_and_spares_its_neighbours(checkout):
    checkout.write_study(TINY + "  wild: {rule_options: {diverging_seed: 1}}")
    assert "tiny wild cartpole 0-1: seed 1 diverged" in checkout.snakemake("update").stdout
    saved = files_under(checkout.root / "results/runs")
    assert len([name for name in saved if "seed-" in name]) == 5
    checkout.take_calls()

    again = checkout.snakemake("update", "--forceall")
    assert again.returncode != 0
    assert "seed 1 diverged" in again.stdout
    assert trained(checkout) == []
    assert files_under(checkout.root / "results/runs") == saved


def test_changed_training_code_stops_a_reproduction_until_told(checkout):
    succeeded(checkout.snakemake())
    checkout.take_calls()
    checkout.write_study(TINY + "  added: {gamma: 0.9}")
    trainer = checkout.root / "src/replay_study/training/job.py"
    code = trainer.read_text()

    trainer.write_text(code + "# only a comment\n")
    succeeded(checkout.snakemake("--dry-run"))

    trainer.write_text(code + "CHANGED = True\n")
    assert "changed_code=continue" in refusal(checkout.snakemake())
    assert trained(checkout) == []

    succeeded(checkout.snakemake("--config", "changed_code=continue"))
    assert trained(checkout) == [("added", [0, 1])]
    succeeded(checkout.snakemake("--dry-run"))


def test_the_papers_thousands_of_runs_get_going(checkout):
    shutil.copytree(PROJECT / "experiments", checkout.root / "experiments", dirs_exist_ok=True)
    (checkout.root / "experiments/tiny.yaml").unlink()
    command = [*SNAKEMAKE, "update", "--cores=1", "--config", "scale=paper"]
    command += ["studies=atari_pruning,atari_pruning_rules,atari_twice"]
    log = checkout.root / "log"
    with (
        log.open("w") as stream,
        subprocess.Popen(command, cwd=checkout.root, stderr=stream) as workflow,
    ):
        try:
            wait_until((checkout.root / "calls.jsonl").exists, workflow)
        finally:
            workflow.terminate()
    # Five seeds of 52 games x 3 arms, 6 games x 8 further arms, and 12 games x 3 arms.
    assert re.search(r"^train +1200$", log.read_text(), re.M)
    assert checkout.take_calls()[0]["env"] == "alien"


def test_first_seeds_go_first_study_by_study_and_game_by_game(checkout):
    checkout.write_study(ATARI + "environments: [pong]\narms: {c: {gamma: 0.5}}", "atari_pruning")
    checkout.write_study(ATARI + "environments: [qbert, alien]\narms: {a: {}}", "atari_twice")
    succeeded(
        checkout.snakemake("update", "--config", "studies=atari_pruning,atari_twice", cores=1)
    )
    order = [(call["env"], *call["seeds"]) for call in checkout.take_calls()]
    assert order == [(env, seed) for seed in (0, 1) for env in ("qbert", "alien", "pong")]


def test_a_game_begun_in_fp32_stays_in_fp32(checkout):
    begun = "environments: [pong]\narms: {a: {precision: fp32}}"
    checkout.write_study(ATARI.replace("seeds: 2", "seeds: 1") + begun)
    succeeded(checkout.snakemake("update"))
    checkout.take_calls()

    arms = "arms: {a: {}, b: {gamma: 0.5}, chosen: {gamma: 0.6, precision: bf16}}"
    checkout.write_study(f"{ATARI}environments: [pong, alien]\n{arms}")
    succeeded(checkout.snakemake("update"))
    assert {(c["env"], c["arm"], c["precision"]) for c in checkout.take_calls()} == {
        *[("pong", "a", "fp32"), ("pong", "b", "fp32"), ("pong", "chosen", "bf16")],
        *[("alien", "a", "auto"), ("alien", "b", "auto"), ("alien", "chosen", "bf16")],
    }


def test_plan_sets_the_finished_cpu_runs_of_a_study_beside_their_forecast(checkout):
    checkout.write_study(ATARI + "environments: [pong]\narms: {a: {steps: 2_000_000}}")
    succeeded(checkout.snakemake("update", "--config", "seeds=0"))
    succeeded(checkout.snakemake("update", "--config", "device=cuda"))
    assert len(list(checkout.root.glob("results/runs/pong/*/seed-*"))) == 2
    plan = [sys.executable, "-m", "replay_study", "plan"]
    output = succeeded(run(plan, checkout.root, PYTHONPATH=str(checkout.root / "src")))
    (row,) = re.findall(r"^tiny .*", output, re.MULTILINE)
    _, runs, _, whole_hours, _, _, finished, took_hours, forecast_hours = row.split()
    assert (runs, finished, took_hours) == ("2", "1", "0.50")
    assert 0 < float(forecast_hours) == pytest.approx(float(whole_hours) / 2, abs=0.01)


def test_a_derived_job_follows_its_runs_and_never_blocks_a_clone(checkout):
    study = TINY.replace("plain: {}", "plain: {snapshot_at: [0.5]}")
    checkout.write_study(study + "derived: [{kind: effective_actions, arms: [plain]}]")
    succeeded(checkout.snakemake("update"))
    (derived,) = (checkout.root / "results/derived").iterdir()

    derived.write_text("saved")
    succeeded(checkout.snakemake("update", "--forceall"))
    assert derived.read_text() == "saved"

    derived.unlink()
    shutil.rmtree(checkout.root / "results/work")
    succeeded(checkout.snakemake("update"))
    assert not derived.exists()


def test_names_and_paths_stay_text(checkout, tmp_path):
    arm = "-$(touch ran); `touch ran` 'a' {b}"
    study = tmp_path / "my study's.yaml"
    study.write_bytes(f'{TINY}  "{arm}": {{gamma: 0.5}}'.replace("\n", "\r\n").encode("utf-8-sig"))
    out = tmp_path / "out {x} $HOME"
    succeeded(checkout.snakemake("--config", f"studies={study}", f"out={out}"))
    assert (arm, [0, 1]) in trained(checkout)
    assert (out / "paper/report.txt").read_text() == "6 runs"
    assert not list(tmp_path.rglob("ran"))


def test_many_cores_do_not_overcommit_memory(checkout):
    checkout.write_study(ATARI + "environments: [pong]\narms: {a: {}}")
    assert "Execute 2 jobs" in succeeded(checkout.snakemake("update", cores=8))

    settings = (
        load_study(str(checkout.root / "experiments/tiny.yaml")).experiments("desk")[0].settings
    )
    room = memory_mb(settings, "pong", 1) * 1_500_000
    (checkout.root / "src/replay_study/workflow/__init__.py").write_text(
        "import psutil\n"
        f"memory = psutil.virtual_memory()._replace(total={room}, available={room})\n"
        "psutil.virtual_memory = lambda: memory\n"
    )
    output = succeeded(checkout.snakemake("update", "--config", "out=small", cores=8))
    assert "Execute 2 jobs" not in output
    assert len(trained(checkout)) == 4


@pytest.mark.parametrize(
    ("study", "config", "expected"),
    [
        (TINY, "scael=quick", "did you mean 'scale'"),
        (ATARI + "environments: [pong, breakoot]\narms: {a: {}}", "scale=desk", "'breakout'"),
        (
            ATARI + "environments: [pong]\narms:\n  a: {}\n  huge: "
            "{steps: 100_000_000, capacity: 100_000_000, compress_frames: false}",
            "scale=desk",
            "arm 'huge'",
        ),
    ],
    ids=["config key", "game", "memory"],
)
def test_bad_input_is_refused_before_any_training(checkout, study, config, expected):
    checkout.write_study(study)
    assert expected in refusal(checkout.snakemake("--config", config))
    assert trained(checkout) == []
