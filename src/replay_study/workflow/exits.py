"""How a `UserError` ends the command line and the workflow alike."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from replay_study.errors import UserError


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Snakemake would add a traceback to any exception but `SystemExit`."""
    try:
        yield
    except UserError as error:
        sys.exit(f"error: {' '.join(str(error).splitlines())}")
