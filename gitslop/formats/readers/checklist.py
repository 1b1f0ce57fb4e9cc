"""Markdown task lists: Kiro's and spec-kit's tasks.md, and any other with checkboxes.

These plans state their order mostly by position, so each task waits for those just before it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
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
_NUMBER = (
    r"(?P<id>(?:T|[A-Z]{1,8}-)\d+[a-zA-Z]?(?:\.\d+)*)"
    r"|(?:Task )?(?P<number>\d+(?:\.\d+)+[a-z]?|\d+[a-z]?(?=[.)])|(?<=Task )\d+[a-z]?)"
)
_LEAD = re.compile(
    rf"(?P<before>(?:\[P\] *)?)(?P<bold>\**)\[?(?:{_NUMBER})[\].:)]?(?P<closed>\**):? +(?:[-–—] )?"
)
_TAG = re.compile(r"\[(P|US[\w ,+-]*)\] *")
_DUE = re.compile(r"(?:\bdue: ?|@due\(|📅 ?)(\d{4}-\d\d?-\d\d?)")
_PATH = re.compile(r"(?<![\w./-])(?:\./)?((?:[\w.-]+/)*[\w-]+(?:\.[\w-]+)*\.[a-zA-Z]\w*)")
_NEEDS = re.compile(
    r"(?i:depends(?: on)?|requires|after|blocked by):?((?:[ ,&–-]+(?:and )?T\d\w*)+)"
)
_PHASE = re.compile(
    r"\W*(?:(?:phase|step|stage|task|milestone|sprint|week)\s+\d|T-?\d|\d+[.)] )", re.IGNORECASE
)
# A checklist's text can be a cell of a table, such as Jira's without its keys.
_CSV_HEADER = re.compile(r'\s*"?\w[^,;\t\n]*(?:[,;\t]"?\w[^,;\t\n]*){2,}$', re.MULTILINE)
# Each task waits for a whole step, so this bounds its edges.
_WIDEST_STEP = 32
_LONGEST_PROSE = 1000


@dataclass(eq=False)
class _Task:
    box: Box
    number: str = ""
    title: str = ""
    tags: list[str] = field(default_factory=list)
    state: str = ""
    details: str = ""
    in_plan: bool = True  # If not, it is a draft that nothing waits for.
    parent: "_Task | None" = None
    children: list["_Task"] = field(default_factory=list)
    waits_for: list["_Task"] = field(default_factory=list)

    @cached_property
    def has_own_work(self) -> bool:
        """Whether it does more than group its children."""
        return bool(self.details) or all(child.box.optional for child in self.children)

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
    return bool(checkboxes.ANY_BOX.search(text)) and not _CSV_HEADER.match(text)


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


def _tasks(boxes: list[Box], lines: list[str]) -> list[_Task]:
    """Make tasks of the checkboxes, and give each its parent and details."""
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
            # Such a section may list things to verify, after the plan.
            task.in_plan = task.box.headings[-1:] in planned
        task.parent = by_number.get(task.number.rpartition(".")[0]) or by_box.get(task.box.inside)
        if task.parent:
            task.parent.children.append(task)
            was_skipped = task.box.optional and task.parent.state == "done"
            task.in_plan &= task.parent.in_plan and not was_skipped
        if not task.in_plan and task.state == "open":
            task.state = "draft"
        by_box[task.box] = task
        if task.number:
            by_number[task.number] = task
    for task in by_box.values():
        inside = [child.box for child in task.children if child.box.inside]
        task.details = task.box.details(lines, inside)
    return list(by_box.values())


def _steps(tasks: list[_Task]) -> Iterator[list[_Task]]:
    """Group the tasks into steps that follow each other. Those of one step can run together."""
    step: list[_Task] = []
    taken: set[str] = set()  # The numbers of the step's tasks, and the files that they name.
    place: object = None
    in_sequence = any(t.number or t.box.ordered or _PHASE.match(t.title) for t in tasks)
    for task in tasks:
        if not task.in_plan or any(child.in_plan for child in task.children):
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


def _parents_with_work(task: _Task) -> Iterator[_Task]:
    while parent := task.parent:
        if parent.has_own_work:
            yield parent
        task = parent


def _put_in_order(tasks: list[_Task]) -> None:
    """Let each step wait for the one before, and for the parents whose last child was in it."""
    steps = list(_steps(tasks))
    # For each parent with work of its own, the steps that hold its descendants.
    spans: dict[_Task, list[int]] = {}
    for position, step in enumerate(steps):
        for task in step:
            for parent in _parents_with_work(task):
                spans.setdefault(parent, []).append(position)
    before: list[_Task] = []
    required: list[_Task] = []
    for position, step in enumerate(steps):
        parents = dict.fromkeys(parent for task in step for parent in _parents_with_work(task))
        for parent in parents:
            if spans[parent][0] == position:
                parent.waits_for = before
        for task in step:
            needs = task.needs - {task.number}
            task.waits_for = before + [other for other in step if other.number in needs]
        before = step + [parent for parent in parents if spans[parent][-1] == position]
        # People drop optional tasks, and that must not release what follows them.
        if all(task.box.optional for task in before):
            before += required
        else:
            required = before


def _passage(heading: Heading) -> str:
    return "\n\n".join((heading.title, *heading.prose))[:_LONGEST_PROSE]


def _record(task: _Task, record: Record, reading: Reading) -> Record:
    box, name, details = task.box, task.title, task.details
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
    if task.state == "draft":
        reading.report.add(
            "checkboxes outside the plan, skipped or with odd marks are drafts", record.place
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
        kind = "checkboxes in code, HTML or a table were left out"
        reading.report.add(kind, f"{file}, line {line}")
    if not boxes:
        reading.bad(file, "it has no task such as `- [ ] Title`")
        return
    if (name := _name(path, boxes)) in names:
        raise BadInput(f"two lists are called {name}; import each with its own --source NAME")
    names.add(name)
    tasks, documents = _tasks(boxes, lines), _documents(path)
    _put_in_order(tasks)
    numbering = Numbering(name, reading, in_sequence=True)
    records = {
        task: numbering.record(task.number, f"{file}, line {task.box.start + 1}", task.title)
        for task in tasks
    }
    for task, record in records.items():
        record.members["labels"] = [name]
        record.links = [SourceLink("blocked_by", records[other].key) for other in task.waits_for]
        if task.parent:
            record.links.append(SourceLink("parent", records[task.parent].key))
        passages = [_passage(heading) for heading in task.box.headings]
        record.values["context"] = [*documents, *passages] or None
        yield from reading.converted(record.place, _record, task, record, reading)


def read(place: Path, reading: Reading) -> Iterator[Record]:
    names: set[str] = set()
    for path in _lists(place):
        limit = limits.LOG_READ_BYTES
        for text in reading.converted(files.place_of(path), files.read_text, path, reading, limit):
            yield from _list(path, text, names, reading)
