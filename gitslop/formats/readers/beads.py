"""beads: JSON Lines of every generation. An edge is stored on the issue that waits."""

from collections.abc import Iterator
from pathlib import Path

from gitslop.errors import BadInput
from gitslop.formats import extract, files, normalize
from gitslop.formats.extract import Fields
from gitslop.formats.reading import Reading
from gitslop.formats.records import Origin, Record, SourceLink
from gitslop.model import ids, lifecycle
from gitslop.model.events import State

_FILE_NAMES = ("issues.jsonl", "beads.jsonl", "bd.jsonl")
# Issues of these types, or with these flags, are no work for anyone. They become drafts.
_INTERNAL_TYPES = frozenset(
    ("message", "molecule", "gate", "event", "agent", "role", "rig", "convoy", "merge_request")
)
_INTERNAL_FLAGS = ("pinned", "is_template", "ephemeral", "wisp")
# beads computes these from the other fields, so they aren't kept.
_DERIVED = ("_type", "content_hash", "dependency_count", "dependent_count", "comment_count")
_EDGES = {
    "blocks": "blocked_by",
    "blocked_by": "blocked_by",
    "depends_on": "blocked_by",
    "parent_child": "parent",
    "parent": "parent",
    "discovered_from": "discovered_from",
    "related": "relates_to",
    "relates_to": "relates_to",
    "related_to": "relates_to",
}
# Edges that early versions, and people, write as fields.
_EDGE_FIELDS = (
    *("parent", "blocked_by", "depends_on", "relates_to"),
    *("replies_to", "duplicate_of", "superseded_by"),
)
_OF_A_BARE_ISSUE = {"id", "title", "description", "priority", "labels", "dependencies"}
_OF_A_BARE_ISSUE |= {"created_at", "updated_at", *_EDGE_FIELDS}
_SECTIONS = {"design": "Design", "notes": "Notes"}


def find(folder: Path) -> Path | None:
    places = (place / name for place in (folder / ".beads", folder) for name in _FILE_NAMES)
    return next((path for path in places if path.is_file()), None)


def fits(first: Fields) -> bool:
    if "_schema" in first or first.get("_type") in ("issue", "memory"):
        return True
    if not isinstance(first.get("id"), str | int) or "title" not in first:
        return False
    # Most trackers have an id and a title, but also fields that beads lacks, or camel case.
    if first.keys() & {"state", "subtasks", "details"} or any(key != key.lower() for key in first):
        return False
    return bool(first.keys() & {"status", "issue_type"}) or first.keys() <= _OF_A_BARE_ISSUE


def _edge_kind(edge: Fields, type: str) -> str:
    if type == "waits_for":
        return "any_child" if "any-children" in str(edge.get("metadata")) else "all_children"
    return "blocked_by" if type == "conditional_blocks" else _EDGES.get(type, "relates_to")


def _add_links(record: Record, fields: Fields) -> None:
    edges = extract.objects(fields, "dependencies", "depends_on_id")
    for key in _EDGE_FIELDS:
        if key in fields:
            edges += [{"depends_on_id": to, "type": key} for to in extract.names(fields, key)]
    untranslated = []
    for edge in edges:
        given = extract.name(edge, "type") or extract.name(edge, "dependency_type") or "blocks"
        type = normalize.word(given)
        target = extract.name(edge, "depends_on_id") or extract.name(edge, "id") or ""
        at, by = extract.time(edge, "created_at"), extract.actor(edge, "created_by")
        link = SourceLink(_edge_kind(edge, type), target, at, by)
        # Only the first parent is kept, so `bd-1` goes first among the parents of `bd-1.2`.
        dotted = type == "parent_child" and record.key.rpartition(".")[0] == target
        record.links.insert(0 if dotted else len(record.links), link)
        more = {k: v for k, v in edge.items() if k != "issue_id" and v not in (None, "", "{}", {})}
        if more or type not in _EDGES:
            untranslated.append({"type": given, "id": target, **more})
    if untranslated:
        fields["dependencies"] = untranslated


def _read_state(record: Record, fields: Fields, state: State) -> None:
    kind = normalize.word(record.values["type"] or "")
    flagged = any(fields.get(flag) not in (None, False, "", "false") for flag in _INTERNAL_FLAGS)
    record.values["state"] = (
        "draft" if state == "open" and (flagged or kind in _INTERNAL_TYPES) else state
    )
    if state == "done":
        record.values["outcome"] = extract.text(fields, "close_reason")
        origin = Origin("ticket.done", extract.time(fields, "closed_at"))
    elif state == "dropped":
        reason = extract.text(fields, "delete_reason") or extract.text(fields, "close_reason")
        record.values["reason"] = reason or "Deleted in beads"
        at, by = extract.time(fields, "deleted_at"), extract.actor(fields, "deleted_by")
        origin = Origin("ticket.dropped", at, by)
    elif state in lifecycle.WORKING:
        origin = Origin(
            "ticket.updated", extract.time(fields, "started_at"), record.values["owner"]
        )
    else:
        return
    record.origins = dict.fromkeys(("state", "outcome", "reason"), origin)
    if record.updated_at and origin.at:
        record.updated_at = max(record.updated_at, origin.at)


def _details(fields: Fields) -> str | None:
    parts = [extract.text(fields, "description")]
    for key, heading in _SECTIONS.items():
        if text := extract.text(fields, key):
            parts.append(f"## {heading}\n\n{text}")
    return "\n\n".join(filter(None, parts)) or None


def issue(place: str, fields: Fields, reading: Reading, absent_priority: int = 0) -> Record:
    """Convert one issue. An absent priority is 0, because some versions of beads leave that out."""
    record = Record(extract.required(fields, "id"), place)
    record.created_at = extract.time(fields, "created_at")
    record.updated_at = extract.time(fields, "updated_at")
    record.creator = extract.actor(fields, "created_by")
    criteria = extract.texts(fields, "acceptance_criteria")
    record.values = {
        "name": extract.text(fields, "title"),
        "details_md": _details(fields),
        "acceptance": (extract.items(criteria[0]) if len(criteria) == 1 else criteria) or None,
        "priority": extract.priority(fields, record, reading, absent_priority),
        "owner": extract.actor(fields, "assignee"),
        "defer_until": extract.time(fields, "defer_until"),
        # These two stay in `meta` as well, where clones that don't know the fields show them.
        "type": extract.kind_of_work(fields.get("issue_type") or fields.get("type")),
        "due": extract.deadline(fields.get("due_at"), record, reading),
    }
    record.members = {"aliases": [record.key], "labels": extract.names(fields, "labels")}
    _read_state(record, fields, extract.state(fields, "status", record, reading))
    _add_links(record, fields)
    for comment in extract.objects(fields, "comments", "text"):
        at, by = extract.time(comment, "created_at"), extract.actor(comment, "author")
        if text := extract.text(comment, "text") or extract.text(comment, "body"):
            record.add_note(text, at, by)
        elif rest := {k: v for k, v in comment.items() if k not in ("id", "issue_id")}:
            fields.setdefault("comments", []).append(rest)
    for key in _DERIVED:
        fields.pop(key, None)
    record.keep_in_meta(fields)
    if fields.get("status") == "tombstone" and record.values["name"] == "(deleted)":
        _reduce_to_deletion(record)
    return record


def _reduce_to_deletion(record: Record) -> None:
    """Keep only the fact of the deletion, so that what an earlier import brought stays."""
    record.complete, record.created_at, record.members = False, None, {"aliases": [record.key]}
    record.values = {"state": "dropped", "reason": record.values["reason"]}


def _deletion(place: str, fields: Fields, reading: Reading) -> Record:
    renamed = {"ts": "deleted_at", "by": "deleted_by", "reason": "delete_reason"}
    tombstone = {renamed.get(key, key): value for key, value in fields.items()}
    tombstone |= {"status": "tombstone", "title": "(deleted)", "updated_at": fields.get("ts")}
    return issue(place, tombstone, reading)


def _memory(place: str, fields: Fields) -> Record:
    key, text = extract.required(fields, "key"), extract.text(fields, "value")
    if fields.get("value"):
        raise BadInput("a memory's value must be text")
    return Record(ids.PROJECT, place, values={f"memory.{key}": text}, complete=False)


def read(path: Path, reading: Reading) -> Iterator[Record]:
    for place, fields in files.objects(path, reading):
        type = str(fields.get("_type") or "issue").lower()
        if "_schema" in fields and "id" not in fields:
            continue
        if type == "issue":
            yield from reading.converted(place, issue, place, fields, reading)
        elif type == "memory":
            yield from reading.converted(place, _memory, place, fields)
        else:
            reading.bad(place, f"records of _type {type!r} are unknown")
    deletions = path.with_name("deletions.jsonl")
    if path.name in _FILE_NAMES and deletions.is_file():
        for place, fields in files.objects(deletions, reading):
            yield from reading.converted(place, _deletion, place, fields, reading)
