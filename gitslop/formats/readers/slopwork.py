"""slopwork: a `.slop` folder of tickets, sessions and events. `blocks` is stored on the blocker."""

import glob
import hashlib
import marshal
import os
import string
from collections.abc import Iterable, Iterator
from pathlib import Path

from gitslop.formats import extract, files
from gitslop.formats.extract import Fields
from gitslop.formats.readers.slopwork_history import add_history
from gitslop.formats.reading import Reading
from gitslop.formats.records import Record, SourceLink
from gitslop.model.text import limits
from gitslop.model.ticket import DEFAULT_PRIORITY

# slopwork computes these from other tickets and from the events, so they aren't kept.
_DERIVED = ("root_id", "path", "active_session", "last_activity_at")
_BASE_36 = string.digits + string.ascii_lowercase


def _is_database(folder: Path) -> bool:
    return (folder.parts[-2:] == (".slop", "db") and folder.is_dir()) or (
        any(folder.glob("tickets/ticket_*.jsonc"))
    )


def find(folder: Path) -> Path | None:
    places = (folder / ".slop" / "db", folder / "db", folder, folder.parent)
    return next(filter(_is_database, places), None)


def _handle(ticket_id: str) -> str:
    """The `t-` code that slopwork prints for a ticket, and that its users write in commits."""
    number = int.from_bytes(hashlib.sha256(ticket_id.encode()).digest()[:8])
    return "t-" + "".join(_BASE_36[number // 36**place % 36] for place in reversed(range(5)))


def _documents(paths: Iterable[str], reading: Reading) -> Iterator[Fields]:
    for path in paths:
        yield from reading.converted(os.path.basename(path), files.document, path, reading)


def _listing(folder: Path, pattern: str) -> list[str]:
    """List the files as strings, since making and sorting `Path`s takes longer than reading."""
    found = glob.glob(f"{glob.escape(str(folder))}/{pattern}.jsonc")
    return sorted(path for path in found if not path.endswith("index.jsonc"))


def _ticket(
    path: Path, sessions: dict[str, list[Fields]], events: dict[str, list[bytes]], reading: Reading
) -> Record:
    fields = files.document(path, reading)
    record = Record(extract.required(fields, "id"), path.name, shared_key=False)
    spec, origin, review = (extract.table(fields, key) for key in ("spec", "provenance", "review"))
    record.created_at = extract.time(fields, "created_at")
    record.updated_at = extract.time(fields, "updated_at")
    record.creator = extract.actor(origin, "created_by")
    record.slug = extract.name(fields, "slug")
    state = extract.state(fields, "state", record, reading)
    record.values = {
        "name": extract.text(fields, "name"),
        "summary": extract.text(spec, "summary"),
        "details_md": extract.text(spec, "details_md"),
        "acceptance": extract.texts(spec, "acceptance") or None,
        "context": extract.texts(spec, "context") or None,
        "state": state,
        "priority": extract.priority(fields, record, reading, DEFAULT_PRIORITY),
        "owner": extract.actor(fields, "owner"),
        "adhoc": bool(fields.pop("adhoc", None) or origin.get("method") == "adhoc") or None,
    }
    if resolution := extract.text(fields, "resolution"):
        record.values["reason" if state == "dropped" else "outcome"] = resolution
    if mr := extract.text(review, "mr"):
        record.values["mr"] = mr
    aliases = [record.key, _handle(record.key)]
    record.members = {"aliases": aliases, "labels": extract.names(fields, "labels")}
    parent = extract.name(fields, "parent")
    if parent and ":" in parent:
        record.values["parent"] = parent
    elif parent:
        record.links.append(SourceLink("parent", parent))
    for kind in ("blocks", "relates_to", "discovered_from"):
        record.links += [SourceLink(kind, target) for target in extract.names(fields, kind)]

    past = list(map(marshal.loads, events.pop(record.key, [])))
    archive = path.parent.parent / "events" / "archive" / path.name
    for archived in _documents([str(archive)] if archive.is_file() else [], reading):
        past += extract.objects(archived, "events", "verb")
    add_history(record, sessions.pop(record.key, []), past, reading.source)
    note = extract.text(fields, "latest_note")
    if note and all(note != event.get("note") for event in record.history):
        record.add_note(note, record.updated_at, None)

    for key in _DERIVED:
        fields.pop(key, None)
    spec.pop("v", None)
    if origin.get("method") == "new":
        del origin["method"]
    own_meta = extract.table(spec, "meta")
    if spec.get("meta") is own_meta:
        del spec["meta"]
    record.keep_in_meta({f"slopwork.{k}" if k in own_meta else k: v for k, v in fields.items()})
    record.values |= {f"meta.{key}": limits.meta_text(value) for key, value in own_meta.items()}
    return record


def read(database: Path, reading: Reading) -> Iterator[Record]:
    sessions: dict[str, list[Fields]] = {}
    ticket_of = {}
    for session in _documents(_listing(database, "sessions/*"), reading):
        ticket_of[str(session.get("id"))] = ticket = str(session.get("ticket"))
        sessions.setdefault(ticket, []).append(session)
    events: dict[str, list[bytes]] = {}  # Packed, which saves most of their memory.
    loose = _listing(database, "events/*") + _listing(database, "events/[0-9]*/*")
    for event in _documents(reading.progress(loose, "Reading events", lambda: len(loose)), reading):
        about = str(extract.table(event, "entity").get("id"))
        events.setdefault(ticket_of.get(about, about), []).append(marshal.dumps(event))
    paths = list(map(Path, _listing(database, "tickets/*")))
    for path in reading.progress(paths, "Reading", lambda: len(paths)):
        yield from reading.converted(path.name, _ticket, path, sessions, events, reading)
    archived = {Path(path).stem for path in _listing(database, "events/archive/*")}
    for orphan in sorted({*sessions, *events} | archived - {path.stem for path in paths}):
        reading.report.add("history was left out, as its ticket or session is missing", orphan)
