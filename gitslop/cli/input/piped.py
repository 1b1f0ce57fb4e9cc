"""Reading ticket references from stdin: a plain list, or all or part of one of our listings.

In a listing, only the handle at the start of each row counts. Words in names, snippets and
questions never do, so listings mark such text with `>` where it has a line of its own.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from gitslop.errors import BadInput
from gitslop.model import ids, lifecycle

_HANDLE = ids.TICKET_PREFIX.pattern
_STATE = f"(?:{'|'.join(lifecycle.STATES)}|ready)"
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_ROW = re.compile(rf"[ *│├└]*({_HANDLE}) +{_STATE} +P[0-4]\b")
# A row of `status`, `diff` or `sql`. On its own, such a line may also be a list of references.
_SHORT_ROW = re.compile(rf"(?:  (?={_HANDLE} )|(?={_HANDLE}(?:  |$)))({_HANDLE})")
_NO_ROW = re.compile(
    r" +>( |$)|\* Critical path, |[\d,]+ (ticket|row)s?\b.*\.$|No question is waiting"
    r"|[^ ].*, [\d,]+ tickets?(:?$| \()"
)
_ABOUT_ONE = re.compile(rf"  id +{ids.TICKET_ID}  |It is(n't)? ready[.:]")
_JSON_LISTS = (
    *("tickets", "ready", "resumable", "results", "groups", "nodes", "rows"),
    *("awaiting_input", "problems", "conflicts", "review", "in_progress", "stale"),
    *("failures", "overdue", "ids"),
)

Exists = Callable[[str], bool]


def _unclear(what: str) -> BadInput:
    return BadInput(
        f"it isn't clear which tickets are meant by {what}, so nothing was changed; "
        "give one reference on each line, or rows of `git slop list`"
    )


def _in_json(value: Any) -> Iterator[str]:
    match value:
        case str():
            yield value
        case list():
            for item in value:
                yield from _in_json(item)
        case {"tree": dict(tree)}:
            yield from _in_json(tree)
        case {"linked": _} | {"roots": _}:
            raise _unclear("the JSON of `show` or `why`")
        case {"id": str(id)} if id.startswith("t-"):
            yield id
        case {"ticket": str(id) | {"id": str(id)}}:
            yield id
        case dict() if lists := [v for key, v in value.items() if key in _JSON_LISTS]:
            yield from _in_json(lists)
        case _:
            raise _unclear(f"the JSON {json.dumps(value):.60}")


def _documents(text: str) -> Iterator[Any]:
    """Parse one JSON value, or several in a row as jq prints them."""
    decoder, start, position = json.JSONDecoder(), re.compile(r"\S"), 0
    while found := start.search(text, position):
        value, position = decoder.raw_decode(text, found.start())
        yield value


def _in_listing(lines: list[str], exists: Exists) -> Iterator[str]:
    if any(map(_ABOUT_ONE.match, lines)):
        trees = [number for number, line in enumerate(lines) if line in ("Tree", "Tree:")]
        if not trees:
            raise _unclear("the output of `show` or `why`")
        lines = lines[trees[-1] + 1 :]
    for line in lines:
        if row := _ROW.match(line) or _SHORT_ROW.match(line):
            yield row[1]
        elif line.startswith(" ") or _NO_ROW.match(line):
            continue
        elif re.search(rf"\b{_HANDLE}\b", line) or all(map(exists, line.split())):
            raise _unclear(f"the line {line!r:.80} in a listing")


def check_together(words: list[str], exists: Exists) -> None:
    """Refuse words that may be a sentence, in which one happens to be a slug."""
    for word in words:
        if not ids.TICKET_PREFIX.fullmatch(word) and not exists(word):
            raise _unclear(f"{' '.join(words)!r:.80}, since no ticket is called {word!r:.40}")


def check_not_rows(words: list[str]) -> None:
    """Refuse a listing that xargs or the shell has split into words."""
    if re.search(rf"{_HANDLE} {_STATE} P[0-4]\b|^\d+ tickets?( \w+)?\.", " ".join(words)):
        raise BadInput("those are the words of a listing; pipe it in, and give - for the tickets")


def _in_plain_list(lines: list[str], exists: Exists) -> Iterator[str]:
    for line in lines:
        words = line.split()
        row = _SHORT_ROW.match(line)
        if row and not all(ids.TICKET_PREFIX.fullmatch(word) for word in words):
            if not all(map(exists, words[1:])):
                words = [row[1]]
            elif line.startswith(" "):
                raise _unclear(f"{line!r:.80}, which is either a row or several references")
        elif len(words) > 1:
            check_together(words, exists)
        yield from words


def references(text: str, exists: Exists) -> list[str]:
    """Find the references in the text. `exists` tells whether a word names a ticket."""
    text = _COLOUR.sub("", text)
    if text.lstrip().startswith(("{", "[", '"')):
        try:
            return list(dict.fromkeys(_in_json(list(_documents(text)))))
        except (ValueError, RecursionError) as error:
            raise _unclear(f"JSON that is cut short or invalid ({error})") from None
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    if any(_ROW.match(line) or _NO_ROW.match(line) for line in lines):
        return list(dict.fromkeys(_in_listing(lines, exists)))
    found = list(_in_plain_list(lines, exists))
    # Cutting out the first column of a listing leaves the count from its last line.
    others = [word for word in found if not ids.TICKET_PREFIX.fullmatch(word)]
    if 0 < len(others) < len(found) and others[0].isdigit() and exists(others[0]):
        raise _unclear(f"{others[0]} among handles, which may be the count of a listing")
    return found
