"""Telling a full disk and a sandbox from other failures, whichever library reports them."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

import pygit2

from gitslop.errors import Unwritable
from gitslop.git.run import GitFailed

_FULL = ("no space", "is full", "be full", "quota", "too large", "disk i/o error")
_FORBIDDEN = ("permission", "not permitted", "read-only", "readonly", "unable to open database")


@contextmanager
def explaining_write_failures() -> Iterator[None]:
    try:
        yield
    except (OSError, pygit2.GitError, sqlite3.OperationalError, GitFailed) as error:
        # The file's name is left out: often it is a lock's, which would mislead.
        cause = getattr(error, "strerror", None) or str(error).strip().rpartition(": ")[2]
        text = str(error).lower()
        if any(sign in text for sign in _FULL):
            raise Unwritable(
                f"the disk is full, or failing ({cause}); free some space and try again"
            ) from None
        if any(sign in text for sign in _FORBIDDEN):
            raise Unwritable(
                f"the repository can't be written ({cause}). That is a matter of permissions or a "
                "sandbox; grant write access to .git, or write through `git slop mcp`"
            ) from None
        raise
