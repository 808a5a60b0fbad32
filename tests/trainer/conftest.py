import pytest

from replay_study.learner import prepare_process
from replay_study.results import ResultsFolder
from replay_study.settings import Settings


@pytest.fixture(autouse=True, scope="session")
def as_in_a_job():
    """One thread, and denormals flushed: the buffer's integer cells must survive that."""
    prepare_process(Settings())


@pytest.fixture
def folder(tmp_path):
    return ResultsFolder(tmp_path / "some results")
