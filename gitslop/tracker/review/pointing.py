"""A request for changes that points at lines, as the text that its worker gets."""

from contextlib import suppress
from typing import Annotated

import pygit2
from pydantic import Field

from gitslop.errors import BadInput
from gitslop.git.code import diffs
from gitslop.git.code.diffs import Text
from gitslop.git.code.history import History
from gitslop.model.base import Model
from gitslop.model.text import credentials
from gitslop.tracker.core.describe import brief, visible

_LONGEST_QUOTE = 160


class LineNote(Model):
    path: str
    blob: Annotated[str, Field(pattern="^[0-9a-f]{40}$")]  # The version of the file that was shown.
    line: Annotated[int, Field(ge=1)]
    removed: bool
    text: str


def _text(file: pygit2.Object | None) -> Text:
    return Text.of(file.data if isinstance(file, pygit2.Blob) else b"")


def _in_head(history: History, head: str, note: LineNote, shown: Text) -> int | None:
    """Return the line's number in the worker's file. A page may show a merge or an older commit."""
    if not note.removed and (commit := history.get(head)):
        with suppress(KeyError):
            return diffs.follow(shown, _text(commit.tree[note.path]), note.line)
    return None


def _worded(history: History, head: str, note: LineNote) -> str:
    shown, path = _text(history.git.get(note.blob)), visible(note.path)
    if note.line > len(shown.lines):
        raise BadInput(f"{path} has no line {note.line} in this clone; remove that note")
    number = _in_head(history, head, note, shown)
    place = f"{path}:{number}"
    if number is None:
        place = f"{path}:{note.line} (a line that {head[:12]} no longer has, by its old number)"
    quote = brief(credentials.masked(shown.lines[note.line - 1]), _LONGEST_QUOTE)
    return f"{place}\n> {visible(quote)}\n\n{note.text.strip()}"


def feedback(history: History, head: str, text: str, notes: list[LineNote]) -> str:
    """Return the text, and after it each note with its file, line and code."""
    written = sorted((n for n in notes if n.text.strip()), key=lambda n: (n.path, n.line))
    return "\n\n".join(filter(None, [text.strip(), *(_worded(history, head, n) for n in written)]))
