"""The output of agents and checks: where it is kept, and how it reads to a person."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitslop.git import permissions
from gitslop.git.location import Location
from gitslop.model import times
from gitslop.model.text import credentials

# Where agents' JSON events have their words, and what a tool was given.
SAID = (
    "message.content.*.text message.content.*.name item.text item.command part.text part.tool "
    "content tool_name result response error.message error.data.message error message"
)
_TOOL_INPUT = "message.content.*.input.* part.state.input.* parameters.*"
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_READ_BYTES = 256_000
_LONGEST_LINE = 1000


def run_folder(location: Location) -> Path:
    # Outside the cache folder, so that clearing caches doesn't disown a lane.
    return location.common_dir / "slop-run"


def folder(location: Location, name: str) -> Path:
    """Return a folder in the run folder, and make it if it isn't there."""
    path = run_folder(location) / name
    path.mkdir(parents=True, exist_ok=True)
    permissions.share(path)
    return path


def new(location: Location, ticket_id: str, kind: str) -> Path:
    when = times.now().replace(":", "").replace(".", "-")
    return folder(location, f"logs/{ticket_id}") / f"{when}-{kind}.log"


def size(log: Path) -> int:
    with suppress(OSError):
        return log.stat().st_size
    return 0


def tail(log: Path, most: int = 4000) -> str:
    with suppress(FileNotFoundError), log.open("rb") as stream:
        stream.seek(max(size(log) - most, 0))
        return stream.read(most).decode(errors="replace")
    return ""


def _at(value: Any, path: list[str]) -> Iterator[Any]:
    if not path:
        yield value
    elif path[0] == "*" and isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _at(item, path[1:])
    elif isinstance(value, dict) and path[0] in value:
        yield from _at(value[path[0]], path[1:])


def values(event: dict[str, Any], paths: str) -> list[Any]:
    """Return what an event has at these dotted paths, in which `*` is any key or item."""
    return [value for path in paths.split() for value in _at(event, path.split("."))]


def first_text(event: dict[str, Any], paths: str) -> str:
    texts = (value for value in values(event, paths) if isinstance(value, str))
    return next(filter(str.strip, texts), "")


def event_in(line: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        return json.loads(line) if line.startswith("{") else None
    return None


def _in_words(line: str) -> list[str]:
    if (event := event_in(line)) is None:
        # A line that is still being written, or whose start wasn't read, is no event yet.
        return [] if line.startswith('{"') else [line]
    return f"{first_text(event, SAID)} {first_text(event, _TOOL_INPUT)}".strip().splitlines()


def last_lines(log: Path, count: int, *, of_agent: bool = False) -> list[str]:
    """Return the end of a log as a terminal would leave it, with an agent's events in words."""
    lines = tail(log, _READ_BYTES).removesuffix("\n").split("\n") if size(log) else []
    if size(log) > _READ_BYTES and lines[1:]:
        del lines[0]
    if of_agent:
        lines = [said for line in lines for said in _in_words(line)]
    # A progress bar draws over itself, after a carriage return.
    drawn = (line.rstrip("\r").rpartition("\r")[2] for line in lines[-count:])
    text = credentials.masked(_TERMINAL_CODE.sub("", "\n".join(drawn)))
    return [line[:_LONGEST_LINE] for line in text.split("\n")] if text else []
