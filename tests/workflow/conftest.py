import pytest
from workflow_support import Checkout


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "a checkout")
