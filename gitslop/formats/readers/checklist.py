"""Markdown task lists: Kiro's and spec-kit's tasks.md, and any other with checkboxes.

These plans state their order mostly by position, so each task waits for those just before it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gitslop.errors import BadInput
from gitslop.formats import checkboxes, extract, files
from gitslop.formats.checkboxes import Box, Heading
from gitslop.formats.reading import Reading
from gitslop.formats.records import Numbering, Record, SourceLink
from gitslop.model.text import limits, slugs

_PLACES = ("specs/*", ".kiro/specs/*", "openspec/changes/*")
_DOCUMENTS = ("requirements.md", "design.md", "spec.md", "plan.md", "proposal.md")
_STATES = {"": "open", "~": "open", "-": "in_progress", "/": "in_progress"}
_STATES |= dict.fromkeys("x✓✔", "done")
_NUMBER = r"(?P<id>T-?\d+[a-zA-Z]?(?:\.\d+)*)|(?P<number>\d+(?:\.\d+)+[a-z]?|\d+[a-z]?(?=[.)]))"
_LEAD = re.compile(
    rf"(?P<before>(?:\[P\] *)?)(?P<bold>\**)\[?(?:{_NUMBER})[\].:)]?(?P<closed>\**):? +(?:[-–—] )?"
)
_TAG = re.compile(r"\[(P|US[\w ,+-]*)\] *")
_DUE = re.compile(r"(?:\bdue: ?|@due\(|📅 ?)(\d{4}-\d\d?-\d\d?)")
_PATH = re.compile(r"(?<![\w./-])(?:\./)?((?:[\w.-]+/)+[\w-]+(?:\.[\w-]+)+)")
_NEEDS = re.compile(
    r"(?i:depends(?: on)?|requires|after|blocked by):?((?:[ ,&–-]+(?:and )?T\d\w*)+)"
)
_PHASE = re.compile(r"\W*(phase|step|stage)\s+\d", re.IGNORECASE)
# Each task waits for a whole step, so this bounds its edges.
_WIDEST_STEP = 32
_LONGEST_PROSE = 1000


@dataclass(eq=False)
class _Task:
    box: Box
    number: str = ""
    title: str = ""
    tags: list[str] = field(default_factory=list)
    key: str = ""
    state: str = ""
    parent: "_Task | None" = None
    children: list["_Task"] = field(default_factory=list)
    waits_for: list["_Task"] = field(default_factory=list)

    @property
    def needs(self) -> set[str]:
        """The numbers in a remark such as `(depends on T012, T013)`."""
        return set(re.findall(r"T\d\w*", " ".join(_NEEDS.findall(self.title))))


def _lists(place: Path) -> list[Path]:
    if place.is_file():
        return [place]
    patterns = (*_PLACES, ".", *["*"] * (place.name in ("specs", "changes")))
    found = (path for pattern in patterns for path in sorted(place.glob(f"{pattern}/tasks.md")))
    return [path for path in found if path.is_file()]


def find(folder: Path) -> Path | None:
    return folder if _lists(folder) else None


def fits(text: str) -> bool:
    return bool(checkboxes.ANY_BOX.search(text))


def _parsed(box: Box) -> _Task:
    task, text = _Task(box), box.text
    if lead := _LEAD.match(text):
        task.number = lead["id"] or lead["number"]
        text = lead["before"] + text[lead.end() :]
        if lead["bold"] and not lead["closed"]:
            text = text.replace(lead["bold"], "", 1)
    while tag := _TAG.match(text):
        task.tags += re.findall(r"\w+", tag[1].lower())
        text = text[tag.end() :]
    task.title = " ".join(text.split()) or task.number
    task.state = _STATES.get(box.mark, "draft")
    return task


def _is_numbered(tasks: list[_Task]) -> bool:
    """Whether the numbers are ids, and not just how a title or two begin."""
    outer = [task for task in tasks if not task.box.inside]
    numbers = [task.number for task in outer if task.number]
    return 2 * len(numbers) > len(outer) or sum(each[0] == "T" for each in numbers) > 1


def _tasks(boxes: list[Box]) -> list[_Task]:
    """Make tasks of the checkboxes, and give each its parent."""
    tasks = [_parsed(box) for box in boxes]
    if not _is_numbered(tasks):
        for task in tasks:
            task.title, task.number = task.box.text if task.number else task.title, ""
    planned = {task.box.headings[-1:] for task in tasks if task.number}
    by_box: dict[Box | None, _Task] = {}
    by_number: dict[str, _Task] = {}
    for task in tasks:
        if planned and not task.number:
            if task.box.inside:
                continue  # It is a step of the task around it, and stays in its details.
            if task.box.headings[-1:] not in planned and task.state == "open":
                task.state = "draft"  # Such as a list of things to verify, after the plan.
        task.parent = by_number.get(task.number.rpartition(".")[0]) or by_box.get(task.box.inside)
        if task.parent:
            task.parent.children.append(task)
        by_box[task.box] = task
        if task.number:
            by_number[task.number] = task
    return list(by_box.values())


def _steps(tasks: list[_Task]) -> Iterator[list[_Task]]:
    """Group the tasks into steps that follow each other. Those of one step can run together."""
    step: list[_Task] = []
    taken: set[str] = set()  # The numbers of the step's tasks, and the files that they name.
    place: object = None
    in_sequence = any(task.number or task.box.ordered for task in tasks)
    for task in tasks:
        if task.children or task.state == "draft":
            continue
        phases = [each for each in task.box.headings if _PHASE.match(each.title)]
        if not in_sequence and not phases:
            continue
        alone = in_sequence and "p" not in task.tags
        here = task if alone else task.box.headings if in_sequence else phases
        paths = set(_PATH.findall(task.title))
        if step and (here != place or taken & (paths | task.needs) or len(step) == _WIDEST_STEP):
            yield step
            step, taken = [], set()
        step.append(task)
        taken |= {task.number, *paths}
        place = here
    yield step


def _put_in_order(tasks: list[_Task]) -> None:
    before: list[_Task] = []
    for step in _steps(tasks):
        for task in step:
            task.waits_for = before
        before = step


def _passage(heading: Heading) -> str:
    return "\n\n".join((heading.title, *heading.prose))[:_LONGEST_PROSE]


def _record(task: _Task, record: Record, lines: list[str], reading: Reading) -> Record:
    box, name = task.box, task.title
    details = box.details(lines, [child.box for child in task.children if child.box.inside])
    if len(name) > limits.NAME_CHARACTERS:
        name, details = f"{name[:199]}…", f"{name}\n\n{details}".strip()
    due = _DUE.search(task.title)
    record.values |= {
        "name": name,
        "details_md": details or None,
        "state": task.state,
        "due": extract.deadline(due and due[1], record, reading),
    }
    record.keep_in_meta({"section": " > ".join(heading.title for heading in box.headings[-2:])})
    record.members["labels"] += [tag for tag in task.tags if tag != "p"]
    record.members["labels"] += ["optional"] * box.optional
    record.links = [SourceLink("blocked_by", other.key) for other in task.waits_for]
    if task.parent:
        record.links.append(SourceLink("parent", task.parent.key))
    if task.state == "draft":
        reading.report.add(
            "checkboxes outside the plan, or with odd marks, are drafts", record.place
        )
    return record


def _name(path: Path, boxes: list[Box]) -> str:
    """Name the list as every clone would, whatever its own folder is called."""
    if path.name == files.STDIN:
        return slugs.from_name(boxes[0].headings[0].title) if boxes[0].headings else "tasks"
    if (path.parent / ".git").exists():
        return slugs.from_name(path.stem)
    return slugs.from_name(f"{path.parent.name} {path.stem.lower().removesuffix('tasks')}")


def _documents(path: Path) -> list[str]:
    """List the plan and the specs beside it, as paths in their repository."""
    root = next((folder for folder in path.parents if (folder / ".git").exists()), None)
    beside = filter(Path.is_file, dict.fromkeys((path, *map(path.with_name, _DOCUMENTS))))
    return [each.relative_to(root).as_posix() for each in beside] if root else []


def _list(path: Path, text: str, names: set[str], reading: Reading) -> Iterator[Record]:
    file, text = files.place_of(path), text.replace("\xa0", " ")
    lines = files.without_conflicts(file, text, reading).split("\n")
    boxes, hidden = checkboxes.parse("\n".join(lines))
    for line in hidden:
        reading.report.add("checkboxes in code or HTML were left out", f"{file}, line {line}")
    if not boxes:
        reading.bad(file, "it has no task such as `- [ ] Title`")
        return
    if (name := _name(path, boxes)) in names:
        raise BadInput(f"two lists are called {name}; import each with its own --source NAME")
    names.add(name)
    tasks, numbering, documents = (
        _tasks(boxes),
        Numbering(name, reading, in_sequence=True),
        _documents(path),
    )
    _put_in_order(tasks)
    for task in tasks:
        place = f"{file}, line {task.box.start + 1}"
        record = numbering.record(task.number, place, task.title)
        task.key, record.members["labels"] = record.key, [name]
        passages = [_passage(heading) for heading in task.box.headings]
        record.values["context"] = [*documents, *passages] or None
        yield from reading.converted(place, _record, task, record, lines, reading)


def read(place: Path, reading: Reading) -> Iterator[Record]:
    names: set[str] = set()
    for path in _lists(place):
        limit = limits.LOG_READ_BYTES
        for text in reading.converted(files.place_of(path), files.read_text, path, reading, limit):
            yield from _list(path, text, names, reading)
