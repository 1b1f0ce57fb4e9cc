"""Task Master: one JSON file with a list of tasks for each tag, and subtasks inside the tasks."""

from collections.abc import Iterator
from pathlib import Path

from gitslop.errors import BadInput
from gitslop.formats import extract, files
from gitslop.formats.extract import Fields
from gitslop.formats.reading import Reading
from gitslop.formats.records import Numbering, Record, SourceLink
from gitslop.model import lifecycle
from gitslop.model.text import slugs
from gitslop.model.ticket import DEFAULT_PRIORITY

_DEFAULT_TAG = "master"
_PLACES = (".taskmaster/tasks", "tasks", ".")
_OF_A_TASK = {"dependencies", "subtasks", "testStrategy", "details", "status"}


def _tags(document: Fields) -> dict[str, list[Fields]]:
    """Return the tasks by tag. Early versions had no tags."""
    tags = {_DEFAULT_TAG: document} if isinstance(document.get("tasks"), list) else document
    return {
        tag: extract.objects(dict(content), "tasks", "title")
        for tag, content in tags.items()
        if isinstance(content, dict) and "tasks" in content
    }


def find(folder: Path) -> Path | None:
    places = _PLACES if folder.name == ".taskmaster" else _PLACES[:1]
    return next(filter(Path.is_file, (folder / place / "tasks.json" for place in places)), None)


def fits(document: Fields) -> bool:
    tasks = (task for tasks in _tags(document).values() for task in tasks)
    return any({"id", "title"} <= task.keys() and task.keys() & _OF_A_TASK for task in tasks)


def _number(given: object, parent: str) -> str:
    """Return an id in full: subtask 2 of task 3 is `3.2`, whichever way it is written."""
    text = str(given).strip()
    return f"{parent}.{text.removeprefix(f'{parent}.')}" if parent else text


def _task(
    fields: Fields,
    parent: Record | None,
    siblings: set[str],
    numbering: Numbering,
    reading: Reading,
) -> Record:
    above = parent.listed.number if parent and parent.listed else ""
    number = _number(extract.required(fields, "id"), above)
    record = numbering.record(number, f"task {numbering.key(number)}")
    state = extract.state(fields, "status", record, reading, {"pending": "open"})
    # Task Master offers a subtask only while its parent is to be worked on.
    if state == "open" and parent and parent.values["state"] in ("draft", *lifecycle.CLOSED):
        state = "draft"
    priority = parent.values["priority"] if parent else DEFAULT_PRIORITY
    criteria = (
        *extract.texts(fields, "testStrategy"),
        *extract.texts(fields, "acceptanceCriteria"),
    )
    record.values = {
        "name": extract.name(fields, "title"),
        "summary": extract.text(fields, "description"),
        "details_md": extract.text(fields, "details"),
        "acceptance": list(criteria) or None,
        "state": state,
        "priority": extract.priority(fields, record, reading, priority),
        "owner": extract.actor(fields, "assignee"),
        "type": extract.kind_of_work(fields.get("type")),
        "due": extract.deadline(fields.get("dueDate"), record, reading),
    }
    record.members["labels"] = extract.names(fields, "tags")
    record.members["labels"] += [numbering.name] * (numbering.name != _DEFAULT_TAG)
    for given in extract.names(fields, "dependencies"):
        sibling = _number(given, above)
        target = sibling if sibling in siblings and sibling != number else given
        if target != above:  # A parent waits for its subtasks, so they can't wait for it.
            record.links.append(SourceLink("blocked_by", numbering.key(target)))
    if parent:
        record.links.append(SourceLink("parent", parent.key))
    record.keep_in_meta({k: v for k, v in fields.items() if k not in ("parentId", "parentTaskId")})
    return record


def _tasks(
    tasks: list[Fields], parent: Record | None, numbering: Numbering, reading: Reading
) -> Iterator[Record]:
    above = parent.listed.number if parent and parent.listed else ""
    siblings = {_number(task.get("id"), above) for task in tasks}
    for position, fields in enumerate(tasks, 1):
        place = f"item {position} of {parent.key if parent else numbering.name}"
        subtasks = extract.objects(fields, "subtasks", "title")
        for record in reading.converted(place, _task, fields, parent, siblings, numbering, reading):
            yield record
            yield from _tasks(subtasks, record, numbering, reading)


def read(path: Path, reading: Reading) -> Iterator[Record]:
    for document in reading.converted(path.name, files.document, path, reading):
        tags = _tags(document)
        if not tags or (any(tags.values()) and not fits(document)):
            raise BadInput(f"{path.name} holds no tasks of Task Master")
        names: set[str] = set()
        for tag, tasks in tags.items():
            names.add(name := slugs.first_free(slugs.from_name(tag), names))
            yield from _tasks(tasks, None, Numbering(name, reading), reading)
