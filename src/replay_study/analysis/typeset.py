"""The Typst source and the computed content, compiled to PDF and to one HTML file."""

import base64
import json
import shutil
from pathlib import Path
from typing import Any

import matplotlib
import typst

from replay_study.errors import UserError
from replay_study.files import PROJECT

SOURCE = PROJECT / "paper"
SOURCE_SUFFIXES = (".typ", ".yaml", ".css")
# Typst gives this with every HTML export. Any other warning can mean content left out.
STANDING_WARNING = "html export is under active development"


def typeset(content: dict[str, Any], folder: Path) -> dict[str, bytes]:
    """The report by file name. `folder` holds the figures, and takes a copy of the source."""
    if not (SOURCE / "report.typ").is_file():
        raise UserError(f"{SOURCE / 'report.typ'} is missing; restore it from git")
    for path in SOURCE.iterdir():
        if path.suffix in SOURCE_SUFFIXES:
            shutil.copyfile(path, folder / path.name)
    (folder / "content.json").write_text(json.dumps(content), encoding="utf-8")
    # The HTML carries the quotations' font too: many machines have no Chinese or Japanese one.
    quotes_font = base64.b64encode((SOURCE / "fonts" / "quotes.ttf").read_bytes())
    (folder / "quotes.base64").write_bytes(quotes_font)
    # The machine's own fonts stay out, so that every machine sets the same pages.
    fonts = [str(SOURCE / "fonts"), str(Path(matplotlib.get_data_path(), "fonts", "ttf"))]
    documents = {}
    for kind in ("pdf", "html"):
        try:
            document, warnings = typst.compile_with_warnings(
                str(folder / "report.typ"),
                root=str(folder),
                font_paths=fonts,
                ignore_system_fonts=True,
                format=kind,
            )
            problems = [w.message for w in warnings if STANDING_WARNING not in w.message]
        except typst.TypstError as error:
            problems = [error.message]
        if problems:
            raise UserError(
                f"cannot set the report in {SOURCE} as {kind}: {problems[0].splitlines()[0]}"
            )
        documents[f"report.{kind}"] = document
    return documents
