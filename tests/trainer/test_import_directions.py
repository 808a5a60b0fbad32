"""Data flows one way: settings, training, run files, analysis."""

import ast
from collections import defaultdict

import pytest

from replay_study.files import PACKAGE

COMMON = {"errors", "files", "settings"}
NUMERIC = COMMON | {"batch", "kernels", "processor", "streams", "threads"}
ALLOWED = {
    "settings": COMMON,
    "results": COMMON,
    "analysis": COMMON | {"results"},
    "environments": NUMERIC,
    "replay": NUMERIC,
    "learner": NUMERIC,
    "rules": NUMERIC | {"replay"},
    "training": NUMERIC | {"environments", "replay", "rules", "learner", "results"},
}


@pytest.fixture(scope="module")
def imports():
    """Each part's imports, late ones included: our parts by name, libraries as `lib:name`."""
    found = defaultdict(set)
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{path} has a relative import"
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    top, *rest = (prefix + alias.name).split(".")
                    found[part].add(rest[0] if top == "replay_study" and rest else f"lib:{top}")
    return found


@pytest.mark.parametrize("part", ALLOWED)
def test_a_part_imports_only_what_lies_before_it(part, imports):
    ours = {name for name in imports[part] if not name.startswith("lib:")}
    assert ours and ours - {part} <= ALLOWED[part]


def test_only_the_learner_imports_torch(imports):
    assert [part for part in imports if "lib:torch" in imports[part]] == ["learner"]


def test_redrawing_needs_no_training_library(imports):
    for part in (*COMMON, "results", "analysis"):
        assert not imports[part] & {"lib:numba", "lib:ale_py", "lib:gymnasium", "lib:cv2"}, part
