"""JSON and text files, read a piece at a time, with any damage named by line and cause."""

import json
import re
from collections.abc import Generator, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from gitslop.errors import BadInput
from gitslop.formats import jsonc
from gitslop.formats.reading import Reading
from gitslop.model.text.limits import MIB

STDIN = "stdin"  # The name of the copy that is made of a stream.
LINE_LIMIT = 16 * MIB
CONFLICT_MARKER = re.compile(r"^(<{7}|\|{7}|>{7})( .*)?$|^={7}$", re.MULTILINE)
CONFLICT = "a merge conflict marker"

Found = tuple[str, dict[str, Any]]  # A place such as "issues.jsonl, line 3", and the object there.

_CHUNK = 64 * 1024
_TOO_LONG = f"a record is over the limit of {LINE_LIMIT // MIB} MiB"
_NOT_UTF8 = "the text is not UTF-8"
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
# NaN and the infinities have no place in JSON, and are kept as words.
_DECODER = json.JSONDecoder(strict=False, parse_constant=str)


class _Damage(Exception):
    def __init__(self, cause: str, position: int) -> None:
        self.cause, self.position = cause, position


def _decode(text: str, start: int, reading: Reading) -> tuple[Any, int]:
    """Decode the value that begins at `start`. Returns it and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
        if not text.isascii() and (byte := _SURROGATE.search(text, start, end)):
            raise _Damage(_NOT_UTF8, byte.start())
        if _ESCAPED_SURROGATE.search(text, start, end):
            mended, halves = _SURROGATE.subn("\ufffd", json.dumps(value, ensure_ascii=False))
            if halves:
                reading.report.add("half of a character became U+FFFD", mended[:40])
                value = json.loads(mended)
    except json.JSONDecodeError as error:
        if CONFLICT_MARKER.match(text, error.pos):
            raise _Damage(CONFLICT, error.pos) from None
        if error.msg.startswith("Unterminated") or not text[error.pos :].strip():
            raise _Damage("the record is cut short", min(error.pos, len(text.rstrip()))) from None
        raise _Damage(f"not valid JSON ({error.msg.removesuffix(' at')})", error.pos) from None
    except (RecursionError, ValueError):
        raise _Damage("a value is nested too deeply, or a number too long", start) from None
    return value, end


def _whole(text: str, reading: Reading) -> Any:
    value, end = _decode(text, len(text) - len(text.lstrip()), reading)
    if text[end:].strip():
        raise _Damage("more text follows the record", end)
    return value


def _lines(stream: TextIO, path: Path, reading: Reading) -> Iterator[tuple[str, Any]]:
    def total() -> int:
        with path.open("rb") as again:
            return sum(chunk.count(b"\n") for chunk in iter(partial(again.read, MIB), b""))

    lines = iter(partial(stream.readline, LINE_LIMIT + 1), "")
    for number, line in enumerate(reading.progress(lines, "Reading", total), 1):
        place = f"{path.name}, line {number}"
        if len(line) > LINE_LIMIT and not line.endswith("\n"):
            reading.bad(place, _TOO_LONG)
            while line and not line.endswith("\n"):
                line = stream.readline(LINE_LIMIT)
        # Files that were joined end to end have a byte-order mark in the middle.
        elif line := line.lstrip("\ufeff").strip():
            try:
                value = _whole(line, reading)
            except _Damage as damage:
                reading.bad(place, damage.cause)
            else:
                yield from ((place, v) for v in (value if isinstance(value, list) else [value]))


def _listed(stream: TextIO, path: Path, reading: Reading) -> Iterator[tuple[str, Any]]:
    """Read the items of a list, or objects that span lines, with few in memory at a time."""
    text, position, line, open_lists, indent = "", 0, 1, 0, ""

    def read_more() -> bool:
        nonlocal text, position
        more = stream.read(max(_CHUNK, len(text) - position))
        text, position = text[position:] + more, 0
        return bool(more)

    def move_to(end: int) -> None:
        nonlocal position, line
        line += text.count("\n", position, end)
        position = end

    while position < len(text) or read_more():
        gap = _BETWEEN_OBJECTS.match(text, position)
        if gap and gap[0]:
            open_lists += gap[0].count("[") - gap[0].count("]")
            indent = gap[0].rpartition("\n")[2] if "\n" in gap[0] else indent
            move_to(gap.end())
            continue
        try:
            value, end = _decode(text, position, reading)
        except _Damage as damage:
            damaged_line = line + text.count("\n", position, damage.position)
            too_long = len(text) - position > LINE_LIMIT and damage.cause != CONFLICT
            # What looks damaged at the end of a chunk may only go on in the next.
            at_the_end = "cut short" in damage.cause or len(text) - damage.position < _CHUNK / 4
            if at_the_end and not too_long and read_more():
                continue
            cause = _TOO_LONG if at_the_end and too_long else damage.cause
            reading.bad(f"{path.name}, line {damaged_line}", cause)
            while (resumed := text.find(f"\n{indent}{{", position)) < 0:
                move_to(max(position, len(text) - len(indent) - 2))
                if not read_more():
                    return
            move_to(resumed)
        else:
            yield f"{path.name}, line {line}", value
            move_to(end)
    if open_lists > 0:
        reading.bad(f"{path.name}, line {line}", "the list is cut short")


def objects(path: Path, reading: Reading) -> Generator[Found, None, None]:
    """Read the objects of a JSON list or of JSON Lines, with their credentials masked."""
    with reading.opened(path) as stream:
        start = stream.read(_CHUNK).lstrip()
        stream.seek(0)
        # gh prints pages of search results with nothing between them.
        read = _listed if re.match(r'\[|\{\s*(\n|"total_count")', start) else _lines
        for place, value in read(stream, path, reading):
            if isinstance(value, dict):
                for clean in reading.converted(place, reading.masked, place, value):
                    yield place, clean
            else:
                reading.bad(place, "a record must be a JSON object")


def beginning(path: Path) -> str:
    """Return enough of a file to tell its format by."""
    with Reading.trial().opened(path) as stream:
        return stream.read(MIB)


def checked_unicode(text: str) -> str:
    if not text.isascii() and _SURROGATE.search(text):
        raise BadInput(f"{_NOT_UTF8}; save the file as UTF-8")
    return text


def without_conflicts(place: str, text: str, reading: Reading) -> str:
    """Refuse a text with merge conflicts. With --skip-bad, return both sides."""
    if not re.search(r"^<{7}", text, re.MULTILINE):
        return text
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if CONFLICT_MARKER.match(line):
            reading.bad(f"{place}, line {number + 1}", CONFLICT)
            lines[number] = ""
    return "\n".join(lines)


def read_text(path: Path, reading: Reading, limit: int = LINE_LIMIT) -> str:
    return reading.masked(place_of(path), _unicode(path, reading, limit))


def place_of(path: str | Path) -> str:
    """Name a file together with its folder, since many of a source's files may have one name."""
    return "/".join(str(path).rsplit("/", 2)[-2:])


def _unicode(path: str | Path, reading: Reading, limit: int) -> str:
    text = reading.content(path, limit)
    if not text.isascii() and (byte := _SURROGATE.search(text)):
        raise BadInput(f"on line {_line_at(text, byte.start())}, {_NOT_UTF8}")
    return text


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def document(path: str | Path, reading: Reading) -> dict[str, Any]:
    """Read a file that holds one object. It may have comments and trailing commas."""
    text = _unicode(path, reading, LINE_LIMIT)
    try:
        try:
            value = _whole(text, reading)
        except _Damage:
            text = jsonc.plain(text)
            value = _whole(text, reading)
    except _Damage as damage:
        raise BadInput(f"on line {_line_at(text, damage.position)}, {damage.cause}") from None
    if not isinstance(value, dict):
        raise BadInput("the file must hold a JSON object")
    return reading.masked(place_of(path), value)
