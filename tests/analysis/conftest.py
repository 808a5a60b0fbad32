"""Fixtures that write made-up results, and build a report from them."""

from collections.abc import Callable
from pathlib import Path

import pytest
from synthetic import write_study

from replay_study.analysis.build import build, load_library
from replay_study.analysis.claims import load_claims
from replay_study.analysis.verdicts import Judgement, judge
from replay_study.settings import load_studies


@pytest.fixture
def judged(tmp_path: Path) -> Callable[..., dict[int, Judgement]]:
    """Judges the runs that a test has written to `tmp_path`."""

    def judgements(scale: str = "desk") -> dict[int, Judgement]:
        return {j.claim.id: j for j in judge(load_claims(), load_library(tmp_path, scale))}

    return judgements


@pytest.fixture(scope="session")
def desk_folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Every desk study, with 20 CartPole seeds, in `results/`, and all that is drawn from it."""
    folder = tmp_path_factory.mktemp("desk")
    for study in load_studies():
        write_study(folder / "results", study, leads={"fifo": -8, "case_b": 30_000}, seeds=20)
    build(folder / "results", folder, "desk", load_studies(), None)
    return folder
