"""Arguments that are a list: of short texts, or of tickets."""

import re

from gitslop.cli.call import Call
from gitslop.cli.input import piped
from gitslop.errors import BadInput
from gitslop.model.text import limits
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.operation import reads


def given_or_lines(call: Call, given: list[str], what: str) -> list[str]:
    """Read stdin for `-`: an item from each line if it stands alone, and else as one item."""
    if given != ["-"]:
        return [call.text(text) or "" for text in given]
    lines = [line.strip() for line in re.split("[\r\n]", call.file("-")) if line.strip()]
    if not lines:
        raise BadInput(f"stdin holds no {what}; write one on each line")
    return lines


@reads
def _listed(reader: Reader, text: str) -> list[str]:
    return piped.references(text, lambda word: bool(reader.candidates(word)))


@reads
def _check_together(reader: Reader, words: list[str]) -> None:
    piped.check_together(words, lambda word: bool(reader.candidates(word)))


def tickets(call: Call, given: list[str]) -> list[str] | str:
    """Return a single reference as it is. Several, or those on stdin for `-`, come as a list."""
    if given == ["-"]:
        return _listed(call.workspace, call.file("-", limits.LOG_READ_BYTES))
    if len(given) == 1:
        return given[0]
    piped.check_not_rows(given)
    if "-" in given:
        raise BadInput("- reads all the tickets from stdin; give either that or references")
    if given[0] in call.follows:
        _check_together(call.workspace, given)  # They may be the rest of an unquoted text.
    if before := call.continues.get(given[0]):
        raise BadInput(
            f"it isn't clear whether {given[0]!r} is a ticket or goes on from `{before}`; quote a "
            "text of several words, or put the tickets before the options or after --"
        )
    return given
