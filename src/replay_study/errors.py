"""Errors that the command line shows as one line, without a traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Something the user can put right; the message names the cause and the cure."""


def unknown(kind: str, name: object, known: Iterable[str]) -> UserError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    names = sorted(set(known))
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1, cutoff=0.4)
    if nearest:
        return UserError(f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?")
    shown = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
    return UserError(f"unknown {kind} {name!r}; choose from {shown}")


class Interrupted(UserError):
    """A job was told to stop, and saved its checkpoint."""


class Diverged(UserError):
    """A run's loss stopped being a finite number. The job's other runs were saved."""
