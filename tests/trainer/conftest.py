import signal

import pytest

from replay_study.learner import prepare_process
from replay_study.results import ResultsFolder
from replay_study.settings import Settings

HANG_SECONDS = 600


@pytest.fixture(autouse=True, scope="session")
def as_in_a_job():
    """One thread, and denormals flushed: the buffer's integer cells must survive that."""
    prepare_process(Settings())


@pytest.fixture(autouse=True)
def hang_guard():
    before = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test hung"))
    signal.alarm(HANG_SECONDS)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, before)


@pytest.fixture
def folder(tmp_path):
    return ResultsFolder(tmp_path / "some results")


@pytest.fixture
def other_folder(tmp_path):
    return ResultsFolder(tmp_path / "other results")
