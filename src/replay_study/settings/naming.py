"""The hash that names a run: equal exactly when the saved numbers should be."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from replay_study.errors import UserError
from replay_study.settings.model import RULE_NAMES, AddedLater, Settings, Unhashed

# A fix that changes what is learned raises an entry here: "trainer", "fires_every_life", or one
# rule, such as "sampling:twice". Only the runs that it touches get new names.
REVISIONS: dict[str, int] = {"trainer": 1, "fires_every_life": 2}


def digest(value: Any) -> str:
    """Twelve hex digits for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def _syntax(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes())
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}") from None


def code_digest(paths: Iterable[Path]) -> str:
    """A hash of Python source that ignores comments, docstrings and layout."""
    sources = []
    for path in paths:
        tree = _syntax(path)
        for node in ast.walk(tree):
            documented = ast.Module | ast.ClassDef | ast.FunctionDef
            if isinstance(node, documented) and ast.get_docstring(node) is not None:
                node.body = node.body[1:]
        sources.append(ast.unparse(tree))
    return digest(sources)


def _find_modules(name: str, folders: Sequence[str]) -> list[Path]:
    """The source files that importing `name` runs, found without running any."""
    found = []
    for part in name.split("."):
        spec = PathFinder.find_spec(part, list(folders))
        if spec is None:
            break
        if spec.origin and spec.origin.endswith(".py"):
            found.append(Path(spec.origin))
        # A namespace package's own path object would look its parent up in sys.modules.
        folders = [str(Path(folder, part)) for folder in folders]
    return found


def rule_sources(rule: str, study_folder: Path) -> list[Path]:
    """The file of a user's `module:Class`, and the user's other files that it imports."""
    module = rule.partition(":")[0]
    for root in (str(study_folder), *sys.path):
        if sources := _find_modules(module, [root]):
            break
    else:
        raise UserError(f"cannot find module {module!r} in {study_folder} or on the import path")
    installed = Path(root).name in ("site-packages", "dist-packages")
    for source in sources:  # grows as imports are found
        for node in ast.walk(_syntax(source)):
            folder, names = root, []
            if isinstance(node, ast.Import):
                names = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                prefix = f"{node.module}." if node.module else ""
                names = [prefix + alias.name for alias in node.names]
                folder = str(source.parents[node.level - 1]) if node.level else root
            for name in names:
                package = name.partition(".")[0]
                foreign = installed and folder == root and package != module.partition(".")[0]
                if package != "replay_study" and not foreign:
                    sources += [p for p in _find_modules(name, [folder]) if p not in sources]
    return sources


def run_key(settings: Settings, study_folder: Path) -> str:
    """The name shared by all runs with these settings, whatever their environment and seed."""
    values = settings.model_dump(mode="json")
    for name, field in type(settings).model_fields.items():
        if Unhashed in field.metadata or AddedLater(getattr(settings, name)) in field.metadata:
            del values[name]
    parts = ["trainer", *(f"{decision}:{getattr(settings, decision)}" for decision in RULE_NAMES)]
    parts += ["fires_every_life"] * settings.fires_every_life
    return digest(
        {
            "settings": values,
            "revisions": [REVISIONS.get(part, 1) for part in parts],
            "code": [code_digest(rule_sources(rule, study_folder)) for rule in settings.user_rules],
        }
    )
