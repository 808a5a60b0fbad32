"""Draw every table and figure aside, set the report, and only then replace the old files."""

import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib.style

from replay_study.analysis import (
    audit,
    baselines,
    cartpole,
    chen,
    inventory,
    own_study,
    questions,
    style,
    summary,
    unno,
    zhao,
)
from replay_study.analysis.claims import load_claims
from replay_study.analysis.data import Library, StudyRuns
from replay_study.analysis.sheet import Sheet
from replay_study.analysis.typeset import typeset
from replay_study.analysis.verdicts import judge
from replay_study.analysis.wording import plain
from replay_study.errors import UserError
from replay_study.files import replacing
from replay_study.settings import Study, load_studies

SAVED_SCALE = "desk"
DRAWN_SUFFIXES = (".svg", ".csv", ".txt")
DRAWERS: dict[str, Callable[[Sheet, StudyRuns], None]] = {
    "cartpole_dqn": cartpole.draw_dqn,
    "cartpole_cases": cartpole.draw_cases,
    "cartpole_pool_size": cartpole.draw_pool_size,
    "cartpole_order": cartpole.draw_order,
    "atari_twice": zhao.draw,
    "atari_frame_skip": chen.draw,
    "atari_pruning": unno.draw_pruning,
    "atari_pruning_rules": unno.draw_rules,
}


def _has_own_drawer(study: Study) -> bool:
    """A study file added to `experiments/` is drawn like any other of a user's."""
    return study.built_in and study.name in DRAWERS


def load_library(results: Path, scale: str) -> Library:
    return {s.name: StudyRuns(s, scale, results) for s in load_studies(",".join(DRAWERS))}


def _study_content(sheet: Sheet, data: StudyRuns) -> dict[str, Any]:
    if data.games():
        (DRAWERS[data.name] if _has_own_drawer(data.study) else own_study.draw)(sheet, data)
    return {
        "name": plain(data.name),
        "title": plain(data.study.title),
        "notes": inventory.notes(data),
        "exhibits": sheet.exhibits,
    }


def _replace(path: Path, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


def _publish(sheet: Sheet, figures: Path) -> None:
    """Make the sheet's folder under `figures` hold this drawing, and nothing of an older one."""
    drawn = {path.name: path for path in sheet.path.iterdir()}
    for name, path in drawn.items():
        _replace(figures / sheet.folder / name, path.read_bytes())
    for path in (figures / sheet.folder).glob("*"):
        if path.suffix in DRAWN_SUFFIXES and path.name not in drawn:
            path.unlink()


def build(
    results: Path, out: Path, scale: str, studies: Sequence[Study], saved: Path | None = None
) -> Path:
    """Write `out/figures/` and `out/paper/report.pdf` and `.html`; return the PDF's path.

    The report covers every built-in study that has runs in `results`, and the user's own among
    `studies`. `saved` holds the shipped results, to lend baselines and to compare with.
    """
    own = [StudyRuns(s, scale, results, saved) for s in studies if not _has_own_drawer(s)]
    own_folders = ["own/" + re.sub(r"[^\w-]", "_", data.name) for data in own]
    if len({folder.casefold() for folder in own_folders}) < len(own):
        raise UserError("two study files would share a folder of figures; rename one")
    claims, library = load_claims(), load_library(results, scale)
    judgements = judge(claims, library)
    compared = saved is not None and saved.resolve() != results.resolve()
    figures = out / "figures"

    with tempfile.TemporaryDirectory() as aside, matplotlib.style.context(["default", style.RC]):
        root = Path(aside)
        overall = Sheet(root, "summary")
        summary.draw(overall, judgements)
        questions.draw(overall, library, claims)
        baselines.draw(overall, library, claims)
        audit.draw(overall)
        inventory.draw(overall, library, own)
        if saved and compared and any(data.games() for data in library.values()):
            shipped = load_library(saved, SAVED_SCALE)
            beside = judge(claims, shipped), shipped
            summary.draw_beside_saved(overall, (judgements, library), beside)
        sheets = {name: Sheet(root, name) for name in library}
        own_sheets = [Sheet(root, folder) for folder in own_folders]
        content = {
            "scale": scale,
            "headline": summary.headline(judgements, library, scale),
            "claims": summary.page_one(judgements, scale),
            "summary": {exhibit["name"]: exhibit for exhibit in overall.exhibits},
            "studies": {name: _study_content(sheets[name], library[name]) for name in library},
            "own": [_study_content(*pair) for pair in zip(own_sheets, own, strict=True)],
        }
        documents = typeset(content, root)

        # A study that was not asked for is redrawn too if it has a folder, which would go stale.
        asked = {study.name for study in studies if _has_own_drawer(study)}
        wanted = [s for name, s in sheets.items() if name in asked or (figures / name).exists()]
        for sheet in (overall, *wanted, *own_sheets):
            _publish(sheet, figures)
    _replace(
        figures / "findings.md", summary.findings_markdown(judgements, library, scale).encode()
    )
    for name, document in documents.items():
        _replace(out / "paper" / name, document)
    return out / "paper" / "report.pdf"
