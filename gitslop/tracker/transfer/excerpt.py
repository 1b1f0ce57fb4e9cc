"""A tracker of its own that holds some tickets of another, for showing to outsiders.

Whatever reads it can't give away the other tickets or the project's memory, which aren't there.
"""

import re
import socket
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Unpack

import pygit2

from gitslop.model import ids
from gitslop.model.base import TRACKER_ACTOR
from gitslop.model.events import Event
from gitslop.model.text import credentials
from gitslop.model.ticket import Ticket
from gitslop.store.tree.repository import NOBODY
from gitslop.store.view import Addition
from gitslop.tracker.core import perform
from gitslop.tracker.core.listing.filters import Filters, select
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import reads

_SETTINGS = ("project", "jira", "stale_after", "review_stale_after")
_WAITS = "blocked, has_live_descendants, defer_until"
# Tickets also hold the paths of other people's machines.
_USUAL_FOLDERS = (
    r"(?:/\w+){0,2}/(?:home|Users)/|/(?:root|tmp|private|var/folders|run/user)/"
    r"|[A-Za-z]:[\\/]+Users[\\/]|(?:~(?:[a-z][\w.-]*)?|\$HOME|\$\{HOME\})/"
)
# A path begins a word, or follows a scheme, a compiler's flag or a log's escaped line break.
_BEFORE_PATH = r"file://|\w+://file|(?<![\w./-])|(?<=\B-[A-Za-z])|(?<=\\[nt])"
_WORD = re.compile(r"\w+")
_JOINED_WORDS = re.compile(r"\w+(?:[-/]\w+)+")
# These hold no free text, and a change could make them invalid.
_KEPT = {"id", "verb", "at", "session", "replaces", "state", "stage", "slug"}


def _masker(reader: Reader, chosen: list[str], secrets: Iterable[str]) -> Callable[[str], str]:
    """What takes local paths, this machine's name, credentials and others' slugs out of a text."""
    location = reader.workspace.location
    repository, lanes = location.common_dir.parent, location.config.get("slop.run.worktrees")
    # Its other worktrees often lie beside the repository.
    folders = [location.work_tree, repository, repository.parent, Path.home()]
    folders += [Path(lanes)] if lanes and Path(lanes).is_absolute() else []
    own = sorted({str(each) for each in folders if each and each.name}, key=len, reverse=True)
    starts = "|".join([*(rf"{re.escape(each)}(?![\w-])" for each in own), _USUAL_FOLDERS])
    paths = re.compile(rf"""(?:{_BEFORE_PATH})(?:{starts})[^\s"'`<>()\[\],;:]*""")
    host = socket.gethostname()
    hidden = "|".join(map(re.escape, [host, host.partition(".")[0], *secrets]))
    names = re.compile(rf"(?<![\w-])(?:{hidden})(?![\w-])")
    shown = {name for row in reader.rows(chosen) for name in (row.slug, *row.labels)}
    slugs = set(reader.index.column("SELECT slug FROM tickets")) - shown
    slugs = {slug for slug in slugs if any(map(str.isalpha, slug))}  # 2030-05 is also in dates.
    most_words = max((len(_WORD.findall(slug)) for slug in slugs), default=0)

    def without_slug(joined: re.Match[str]) -> str:
        """A slug may be a part of a longer name, such as a branch's."""
        text, words = joined[0], list(_WORD.finditer(joined[0]))
        runs = (
            text[first.start() : last.end()]
            for at, first in enumerate(words)
            for last in words[at + 1 : at + most_words]
        )
        return text if text in shown or slugs.isdisjoint(runs) else "(another ticket)"

    def masked(text: str) -> str:
        text = names.sub("(hidden)", paths.sub("(local path)", credentials.masked(text)))
        return _JOINED_WORDS.sub(without_slug, text)

    return masked


def _cleaned(value: Any, mask: Callable[[str], str]) -> Any:
    """A copy with every text masked, and without `meta`, where importers keep whole records."""
    if isinstance(value, dict):
        return {
            key: item if key in _KEPT else _cleaned(item, mask)
            for key, item in value.items()
            if not key.startswith("meta.")
        }
    if isinstance(value, list):
        return [_cleaned(item, mask) for item in value if not str(item).startswith("meta.")]
    return mask(value) if isinstance(value, str) else value


@reads
def write(
    reader: Reader, folder: Path, secrets: list[str], **filters: Unpack[Filters]
) -> list[str]:
    """Put the tickets that pass the filters in a new repository, and return their ids."""
    chosen = select(reader, filters).ids("t.id")
    mask = _masker(reader, chosen, secrets)
    values = {f"setting.{key}": value for key in _SETTINGS if (value := reader.settings.get(key))}

    def addition(number: int) -> tuple[Addition, None]:
        events: list[Event] = _cleaned(reader.view.ticket(chosen[number]).events, mask)
        return Addition(Ticket(chosen[number], []), events, {}), None

    def fill(writer: Writer) -> None:
        writer.transaction.subject = "tracker.imported"
        writer.transaction.add_all(len(chosen), addition)
        if values:
            event = writer.project().next_event(
                "project.configured", TRACKER_ACTOR, {"set": values}
            )
            writer.transaction.add(ids.PROJECT, [event])
        writer.index.propagate()
        # What holds a ticket up may lie outside, so that is copied and not worked out again.
        writer.index.db.executemany(
            f"UPDATE tickets SET ({_WAITS}) = (?, ?, ?) WHERE id = ?",
            map(tuple, Selection(reader).among(chosen).records(f"{_WAITS}, id")),
        )

    pygit2.init_repository(folder)
    excerpt = Workspace(folder, offline=True)
    excerpt.store.create(NOBODY)
    perform.write_derived(excerpt, fill, wait=True)
    return chosen
