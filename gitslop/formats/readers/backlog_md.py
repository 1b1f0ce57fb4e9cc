"""Backlog.md: a Markdown file for each task, with its fields in YAML at the top."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitslop.formats import extract, files, markdown, normalize
from gitslop.formats.extract import Fields
from gitslop.formats.reading import Reading
from gitslop.formats.records import Numbering, Origin, Record, SourceLink
from gitslop.model import lifecycle
from gitslop.model.events import State
from gitslop.model.ticket import DEFAULT_PRIORITY

# The state that each folder gives its tasks. Of tasks that share an id, links mean the first.
_FOLDERS: dict[str, State | None] = {
    "tasks": None,
    "completed": "done",
    "drafts": "draft",
    "archive/tasks": "dropped",
    "archive/drafts": "dropped",
}
_FILE_NAME = re.compile(r"[^\W\d][\w-]*?-\d[\d.]*( .*)?\.md", re.IGNORECASE)
_FIELDS = re.compile(r"\s*---[ \t]*\n(?=(?:.*\n)*?id:)(?=(?:.*\n)*?title:)(?=(?:.*\n)*?status:)")
_MARKER = re.compile(r"^<!-- [A-Z_:]+:(?:BEGIN|END) -->[ \t]*\n?", re.MULTILINE)
_COMMENTS = re.compile(r"<!-- COMMENTS:BEGIN -->(.*)<!-- COMMENTS:END -->", re.DOTALL)
_COMMENT_HEAD = re.compile(r"^(?:author: *(.*)\n)?created: *(.*)\n---[ \t]*$", re.MULTILINE)
_CRITERION = re.compile(r"(\[[xX]\] +)?(?:#\d+ +)?")


class _File(NamedTuple):
    place: str
    folder_state: State | None
    id: str
    fields: Fields
    body: str


def _task_files(root: Path) -> list[tuple[Path, State | None]]:
    if root.is_file():
        folder = f"archive/{root.parent.name}" if root.parts[-3:-2] == ("archive",) else None
        return [(root, _FOLDERS.get(folder or root.parent.name))]
    return [
        (path, state)
        for folder, state in _FOLDERS.items()
        for path in sorted((root / folder).glob("*.md"))
        if _FILE_NAME.fullmatch(path.name) or (path.is_file() and fits(files.beginning(path)))
    ]


def find(folder: Path) -> Path | None:
    places = [folder / "backlog", folder / ".backlog", folder]
    places += [folder.parent] * (folder.name in _FOLDERS)
    for root in filter(Path.is_dir, places):
        if any(fits(files.beginning(path)) for path, _ in _task_files(root)):
            return root
    return None


def fits(text: str) -> bool:
    return bool(_FIELDS.match(text))


def _states(root: Path, reading: Reading) -> dict[str, State]:
    """Return the meaning of the board's columns: work starts in the first, and ends in the last."""
    from gitslop.formats import front_matter

    states: dict[str, State] = {"to_do": "open", "todo": "open"}
    config = (root.parent.parent if root.is_file() else root) / "config.yml"
    for settings in reading.converted(
        config.name,
        lambda: front_matter.mapping(files.read_text(config, reading)) if config.is_file() else {},
    ):
        columns = [normalize.word(name) for name in extract.names(settings, "statuses")]
        ends: dict[str, State] = {columns[-1]: "done", columns[0]: "open"} if columns else {}
        ends[normalize.word(extract.name(settings, "default_status") or "to do")] = "open"
        states |= {word: state for word, state in ends.items() if not normalize.state(word)}
    return states


def _file(path: Path, state: State | None, reading: Reading) -> _File:
    from gitslop.formats import front_matter

    place = files.place_of(path)
    text = files.without_conflicts(place, files.read_text(path, reading), reading)
    fields, body = front_matter.split(text)
    return _File(place, state, extract.required(fields, "id"), fields, body)


def _digits(id: str) -> tuple[int, ...]:
    """Return what stays of an id when the prefix or the padding with zeros is changed."""
    return tuple(map(int, re.findall(r"\d{1,18}", id.rpartition("-")[2])))


def _read_comments(record: Record, body: str) -> str:
    """Add the comments as notes, and return the text without them."""
    if not (block := _COMMENTS.search(body)):
        return body
    other, *parts = _COMMENT_HEAD.split(block[1])
    for author, at, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        by = extract.actor({"": author and author.lstrip("@")}, "")
        record.add_note(text.strip().removesuffix("---").strip(), normalize.time(at), by)
    return body[: block.start()] + other + body[block.end() :]


def _read_body(record: Record, body: str, fields: Fields) -> None:
    details: list[str] = []
    criteria: list[str] = []
    for heading, text in markdown.sections(_MARKER.sub("", _read_comments(record, body))):
        kind = normalize.word(heading)
        if kind == "acceptance_criteria":
            criteria += extract.items(text)
        elif kind == "final_summary" and record.values["state"] == "done":
            record.values["outcome"] = text or None
        elif text or kind not in ("", "description", "comments"):
            details.append(text if kind in ("", "description") else f"## {heading}\n\n{text}")
    record.values["details_md"] = "\n\n".join(details).strip() or None
    record.values["acceptance"] = [_CRITERION.sub("", each, 1) for each in criteria] or None
    ticked = (n for n, each in enumerate(criteria, 1) if each.lower().startswith("[x]"))
    fields["acceptance_ticked"] = list(ticked)


def _task(file: _File, record: Record, states: dict[str, State], reading: Reading) -> Record:
    fields = file.fields
    record.created_at = extract.time(fields, "created_date")
    record.updated_at = extract.time(fields, "updated_date") or record.created_at
    record.creator = extract.actor({"": str(fields.pop("reporter", "") or "").lstrip("@")}, "")
    state = extract.state(fields, "status", record, reading, states)
    people = [name.lstrip("@") for name in extract.names(fields, "assignee")]
    context = [*extract.texts(fields, "references"), *extract.texts(fields, "documentation")]
    record.values = {
        "name": extract.name(fields, "title"),
        "state": state if state in lifecycle.CLOSED else file.folder_state or state,
        "priority": extract.priority(fields, record, reading, DEFAULT_PRIORITY),
        "owner": extract.actor({"": people[:1]}, ""),
        "context": context or None,
        "type": extract.kind_of_work(fields.get("type")),
        "due": extract.deadline(fields.get("due_date"), record, reading),
    }
    if record.values["state"] == "dropped" != state:
        record.values["reason"] = "Archived in Backlog.md"
    if record.values["state"] in lifecycle.CLOSED:
        origin = Origin(f"ticket.{record.values['state']}")
        record.origins = dict.fromkeys(("state", "outcome", "reason"), origin)
    record.members["labels"] = extract.names(fields, "labels")
    fields["assignee"] = people if people[1:] else None
    _read_body(record, file.body, fields)
    record.keep_in_meta(fields)
    return record


def _place_on_board(file: _File) -> tuple[float, tuple[int, ...]]:
    ordinal = str(file.fields.get("ordinal"))
    return float(ordinal if re.fullmatch(r"\d+(\.\d+)?", ordinal) else "inf"), _digits(file.id)


def read(root: Path, reading: Reading) -> Iterator[Record]:
    states, paths = _states(root, reading), _task_files(root)
    numbering = Numbering("backlog", reading, whole=False)
    found: list[tuple[_File, Record]] = []
    by_identity: dict[str, str] = {}
    keys: dict[object, str] = {}
    for path, state in reading.progress(paths, "Reading", paths.__len__):
        for file in reading.converted(files.place_of(path), _file, path, state, reading):
            identity = repr([file.id.lower(), *map(file.fields.get, ("created_date", "title"))])
            record = numbering.record(file.id, file.place, copy_of=by_identity.get(identity))
            by_identity[identity] = record.key
            keys.setdefault(file.id.lower(), record.key)
            if not file.id.lower().startswith("draft"):
                keys.setdefault(_digits(file.id) or None, record.key)
            found.append((file, record))
    for file, record in sorted(found, key=lambda pair: _place_on_board(pair[0])):
        for field, kind in (("dependencies", "blocked_by"), ("parent_task_id", "parent")):
            for id in extract.names(file.fields, field):
                key = keys.get(id.lower()) or keys.get(_digits(id)) or numbering.key(id)
                record.links.append(SourceLink(kind, key))
        yield from reading.converted(file.place, _task, file, record, states, reading)
