"""`make mutations` is too slow for CI, so this keeps its list from falling behind the code."""

import pytest
from mutations import BREAKS, PROJECT, pytest_target


@pytest.mark.parametrize("mutation", BREAKS, ids=lambda mutation: mutation.name)
def test_a_break_names_one_place_and_an_existing_test(mutation):
    source = (PROJECT / "src" / "replay_study" / mutation.file).read_text()
    assert source.count(mutation.right) == 1

    file, _, name = pytest_target(mutation.test).partition("::")
    tests = (PROJECT / file).read_text()
    assert not name or f"def {name.partition('[')[0]}(" in tests
