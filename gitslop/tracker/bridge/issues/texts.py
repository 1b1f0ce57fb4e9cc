"""Turning our texts into the forge's, and the forge's into ours."""

import re

from gitslop.forge.interface import Forge
from gitslop.model.base import Actor
from gitslop.model.derived import mirror
from gitslop.model.events import Event
from gitslop.model.text import credentials, limits
from gitslop.tracker.bridge import inert

# It comes first, where no cut or open code fence reaches it.
_MARKER = re.compile(r"\s*<!-- git-slop (m-\w+) -->\s*?(?:\n|$)")
# No forge cuts a text to less than this.
_SHORTEST_CUT = 60


def _marked(forge: Forge, event: Event, text: str) -> str:
    line = f"<!-- git-slop {mirror.marker(event)} -->\n"
    return line + inert.body(text, forge.body_limit - len(line))


def first_body(forge: Forge, request: Event, details: str) -> str:
    return _marked(forge, request, details)


def comment(forge: Forge, event: Event) -> str:
    """The comment with its author's name, since it is posted by whoever's token sends it."""
    return _marked(forge, event, f"{Actor.of(event['actor'])} wrote:\n\n{event['note']}")


def marker_in(body: str) -> str | None:
    found = _MARKER.match(body)
    return found and found[1]


def comparable(key: str, text: str | None) -> str:
    """The text as we would store it, without what only differs by having been on a forge."""
    text = (text or "").encode(errors="replace").decode()
    if marker := _MARKER.match(text):
        text = text[marker.end() :]
    text = credentials.masked(inert.plain(text).replace("\r\n", "\n"))
    if key == "name":
        return " ".join(text.split())[: limits.NAME_CHARACTERS] or "(untitled)"
    # Room is left for the few words that may go before a comment.
    return text.encode()[: limits.TEXT_BYTES - 1000].decode(errors="ignore").lstrip("\n").rstrip()


def is_cut_from(theirs: str, ours: str) -> bool:
    start = theirs.rstrip(".…")
    return len(start) >= _SHORTEST_CUT and ours.startswith(start)
