"""Breaks a copy of the source on purpose, one place at a time, and expects a test to fail.

Run `python tests/mutations.py`, or add words to pick breaks by name. It takes a few minutes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parents[1]
TESTS_FAILED = 1  # pytest's other codes mean that the tests did not run


class Break(NamedTuple):
    name: str
    file: str
    right: str
    wrong: str
    test: str  # a file in tests/trainer, without `test_`, and perhaps one of its tests


BREAKS = [
    Break(
        "the sign of the bootstrap",
        "learner/losses.py",
        "batch.reward + batch.discount * future",
        "batch.reward - batch.discount * future",
        "against_pfrl::losses_errors_and_gradients",
    ),
    Break(
        "the target network chooses in double DQN",
        "learner/losses.py",
        "network.q_values(chooser)",
        "network.q_values(future)",
        "against_pfrl::losses_errors_and_gradients",
    ),
    Break(
        "the target network shares the online noise",
        "learner/losses.py",
        "target_features, noise[:, 2]",
        "target_features, noise[:, 0]",
        "against_pfrl::losses_errors_and_gradients",
    ),
    Break(
        "KL adds the entropy",
        "learner/losses.py",
        ".detach() - entropy",
        ".detach() + entropy",
        "learner_parts",
    ),
    Break(
        "RMSProp is not centred",
        "learner/optimizers.py",
        "square - mean * mean",
        "square",
        "learner_parts",
    ),
    Break(
        "the n-step window is one short",
        "replay/window.py",
        "for back in range(waiting):",
        "for back in range(min(waiting, max(1, n_step - 1))):",
        "replay_machine",
    ),
    Break(
        "a time limit is always terminal",
        "replay/window.py",
        "(truncated[run] and cap_is_terminal)",
        "truncated[run]",
        "replay_traps",
    ),
    Break(
        "a stack crosses into the next episode",
        "replay/buffer.py",
        "self._stack_ids[runs] = BLANK",
        "pass",
        "replay_machine",
    ),
    Break(
        "evicted frames leak",
        "replay/buffer.py",
        "self.frames[run].release(",
        "list(",
        "replay_machine",
    ),
    Break(
        "a stale cache after a target copy",
        "training/agent.py",
        "self.learner.cache_batch(first_slot)",
        "pass",
        "shortcuts::cached_target_features_are_never_stale_when_newcomers_are_refused",
    ),
    Break(
        "the target is copied a step late",
        "training/agent.py",
        "% settings.target_copy_steps == 0",
        "% settings.target_copy_steps == 1",
        "cartpole_path",
    ),
    Break(
        "the highest score is evicted",
        "rules/trees.py",
        "scores[run, left] < scores[run, right]",
        "scores[run, left] > scores[run, right]",
        "eviction_and_skip_twins",
    ),
    Break(
        "a tied newcomer enters",
        "rules/eviction.py",
        "[runs, 0] > self.tree",
        "[runs, 0] >= self.tree",
        "eviction_and_skip_twins",
    ),
    Break(
        "Surprise+S evicts the surprising",
        "rules/eviction.py",
        "** -RANDOM_EXPONENT",
        "** RANDOM_EXPONENT",
        "eviction_and_skip_twins",
    ),
    Break(
        "LDF ranks the wrong way",
        "rules/skip.py",
        "np.argsort(-q,",
        "np.argsort(q,",
        "eviction_and_skip_twins",
    ),
    Break(
        "episode returns are not discounted",
        "rules/episodes.py",
        "running[run, _DISCOUNT] *= gamma",
        "pass",
        "sampling_twins::frequencies",
    ),
    Break(
        "the reversed order forgets its pool",
        "rules/twice.py",
        "if members[member] < 0:",
        "if True:",
        "sampling_twins::frequencies",
    ),
    Break(
        "the reversed order's fallback forgets its pool",
        "rules/twice.py",
        "if members[member] >= 0:",
        "if False:",
        "sampling_twins::frequencies",
    ),
    Break(
        "case B takes seven in ten",
        "rules/twice.py",
        "EXTREME_DRAWS = 0.8",
        "EXTREME_DRAWS = 0.7",
        "sampling_twins::frequencies",
    ),
    Break(
        "an episode's smallest priority goes stale",
        "rules/pool.py",
        "elif old == table[run, row, LEAST]:",
        "elif False:",
        "sampling_twins::weights",
    ),
    Break(
        "screens are not pooled",
        "environments/atari.py",
        "pooled=frames == skip > 1",
        "pooled=False",
        "atari",
    ),
    Break(
        "a checkpoint lacks the noise streams",
        "learner/learner.py",
        '("tensors", "noise_streams")',
        '("tensors",)',
        "resume::after_sigterm[lowest score]",
    ),
    Break(
        "evaluation uses training's noise",
        "training/evaluation.py",
        "environment.observation, noise)",
        "environment.observation, learner.noise)",
        "jobs_and_records::more_measurements_change_nothing",
    ),
]


def pytest_target(test: str) -> str:
    file, _, name = test.partition("::")
    return f"tests/trainer/test_{file}.py" + (f"::test_{name}" if name else "")


def run_tests(copy: Path, tests: list[str]) -> subprocess.CompletedProcess[str]:
    # Cached bytecode could outlive a break of the same length.
    environment = os.environ | {"PYTHONPATH": str(copy / "src"), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-m", "pytest", "-xq", "--tb=line", *map(pytest_target, tests)]
    return subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)


def verdict(copy: Path, mutation: Break) -> str:
    path = copy / "src" / "replay_study" / mutation.file
    source = path.read_text()
    if source.count(mutation.right) != 1:
        return "OUTDATED"
    path.write_text(source.replace(mutation.right, mutation.wrong))
    result = run_tests(copy, [mutation.test])
    path.write_text(source)
    if result.returncode != TESTS_FAILED:
        return "MISSED"
    # A break that merely crashes says nothing about what the tests check.
    return "caught" if "assert" in result.stdout.lower() else "CRASHED"


def main(words: list[str]) -> int:
    chosen = [each for each in BREAKS if all(word in each.name for word in words)]
    if not chosen:
        sys.exit("No break has those words in its name.")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for part in ("src", "experiments", "tests/trainer"):
            shutil.copytree(PROJECT / part, copy / part, ignore=lambda *_: ["__pycache__"])
        unbroken = run_tests(copy, sorted({each.test for each in chosen}))
        if unbroken.returncode:
            sys.exit(
                f"{unbroken.stdout}{unbroken.stderr}\nThe tests fail before anything is broken."
            )
        caught = 0
        for mutation in chosen:
            found = verdict(copy, mutation)
            caught += found == "caught"
            print(f"{found:9}{mutation.name} ({mutation.file})", flush=True)
    print(f"{caught} of {len(chosen)} breaks were caught.")
    return int(caught < len(chosen))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
