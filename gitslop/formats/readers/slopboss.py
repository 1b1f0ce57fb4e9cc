"""SlopBoss: three Markdown files, in which `## ` begins a section and `### ` a task."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from gitslop.errors import BadInput
from gitslop.formats import checkboxes, extract, files, normalize
from gitslop.formats.extract import Fields
from gitslop.formats.reading import Reading
from gitslop.formats.records import Origin, Record, SourceLink
from gitslop.model import ids
from gitslop.model.text import limits, slugs

# In the order in which a task moves through them, so that its latest place wins.
_FILE_NAMES = ("BACKLOG.MD", "TASKS.MD", "ARCHIVE.MD")

_FIELD = re.compile(
    r"\s*(Task ID|Owner|Branch|Status|Category|Dependencies|Blocking tasks|Blocked by|Completed)"
    r":(.*)"
)
_HEADING = re.compile(r" {0,3}(#{2,3})\s+(\S.*)")
_PART_OF_A_TASK = re.compile(
    r"(objective|(out of )?scope|acceptance( criteria)?|verification|notes?|context|progress):?",
    re.IGNORECASE,
)
_ACCEPTANCE = re.compile(r"^#* ?Acceptance Criteria:?\s*\n((?:[-*] .*\n?)+)", re.I | re.MULTILINE)
_COMMENT = re.compile(r"^[ \t]*<!--(?:(?!<!--).)*?-->", re.DOTALL | re.MULTILINE)
_PARAGRAPHS_ON_ONE_LINE = re.compile(r"[A-Z].*\\n(\\n|- |[A-Z][\w ]{0,20}:)")
_ID = re.compile(r"\b[A-Za-z]\w*(?:-\w+)*-\d\w*")
_UNSET = ("", "none", "unassigned", "n/a", "-")
_LINES_TO_AN_ID = 6


@dataclass
class _Block:
    title: str
    place: str
    section: str | None  # None for a section itself.
    key: str = ""
    lines: list[str] = field(default_factory=list)
    fields: Fields = field(default_factory=dict)

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()


def fits(text: str) -> bool:
    """Whether this is part of a board. Other plans have headings too, and the same file names."""
    if first_id := re.search(r"^[ \t]*Task[ \xa0]ID:", text, re.MULTILINE):
        # What the id belongs to is a heading on a board, and a checkbox in a list.
        *_, below_heading = parts = re.split(r"(?m)^ {0,3}##", text[: first_id.start()])
        return len(parts) > 1 and not checkboxes.ANY_BOX.search(below_heading)
    lane = re.search(r"^ {0,3}##\s+(backlog|done|dev agent.*)\s*$", text, re.I | re.MULTILINE)
    return bool(lane) and not checkboxes.ANY_BOX.search(text)


def _board_files(place: Path) -> list[Path]:
    """List the board's files. A file with none of the three usual names is a board by itself."""
    if place.is_file() and place.name.upper() not in _FILE_NAMES:
        return [place]
    found = {
        path.name.upper(): path for path in (place if place.is_dir() else place.parent).glob("*.md")
    }
    return [found[name] for name in _FILE_NAMES if name in found]


def find(place: Path) -> Path | None:
    for folder in filter(Path.is_dir, (place / "slopboss", place / ".slopboss", place)):
        if any(path.is_file() and fits(files.beginning(path)) for path in _board_files(folder)):
            return folder
    return None


def _numbered_lines(text: str) -> list[tuple[int, str]]:
    """Split into lines, also where agents wrote a literal \\n, and drop commented-out tasks."""
    text = _COMMENT.sub(
        lambda found: "\n" * found[0].count("\n") if "### " in found[0] else found[0], text
    )
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        if _PARAGRAPHS_ON_ONE_LINE.match(line):
            line = re.sub(r"(`[^`]*`)|\\n", lambda found: found[1] or "\n", line)
        lines += [(number, part) for part in line.split("\n")]
    return lines


def _blocks(path: Path, text: str, reading: Reading) -> Iterator[_Block]:
    lines, conflicted = _numbered_lines(text), "<<<<<<<" in text
    block, section, fenced = _Block("", path.name, None), "", False
    for position, (number, line) in enumerate(lines):
        place = f"{path.name}, line {number}"
        fenced ^= line.lstrip().startswith("```")
        heading = _HEADING.match(line)
        if heading and fenced:
            # A fence that was never closed must not swallow the tasks after it.
            ahead = (each for _, each in lines[position : position + _LINES_TO_AN_ID])
            inside = takewhile(lambda each: "```" not in each, ahead)
            fenced = not any("Task ID:" in each for each in inside)
        in_task = block.section is not None
        if conflicted and not fenced and files.CONFLICT_MARKER.match(line):
            reading.bad(place, files.CONFLICT)
        elif heading and not fenced and not (in_task and _PART_OF_A_TASK.fullmatch(heading[2])):
            yield block
            title = heading[2].strip()
            section = title if heading[1] == "##" else section
            block = _Block(title, place, None if heading[1] == "##" else section)
        elif in_task and not fenced and (found := _FIELD.match(line.replace("\xa0", " "))):
            if found[1] == "Task ID" and found[1] in block.fields:
                reading.report.add("a task has two ids, as if a ### were missing", place)
            if found[1] in block.fields:
                block.lines.append(f"Earlier {found[1]}: {block.fields[found[1]]}")
            block.fields[found[1]] = found[2].strip()
        else:
            block.lines.append(line.rstrip())
    yield block


def _given(task: _Block, name: str) -> str | None:
    value: str = task.fields.get(name, "")
    return None if value.strip("()`. ").lower() in _UNSET else value


def _status(task: _Block, file_name: str) -> str:
    """Combine a task's Status with its section, since SlopBoss only starts tasks in Backlog."""
    section, status = (
        " ".join((task.section or "").lower().split()),
        _given(task, "Status") or "open",
    )
    if file_name.upper() == "ARCHIVE.MD" or section == "done":
        return status if normalize.state(status) == "dropped" else "done"
    if normalize.state(status) != "open" or section in ("", "backlog"):
        return status
    return "in progress" if re.match(r"dev agent|.*in progress", section) else "on hold"


def _dependencies(task: _Block, known: set[str]) -> list[str]:
    """List the ids that the task depends on. Prose with no id counts as a missing task."""
    found: list[str] = []
    for part in re.split("[,;]", _given(task, "Dependencies") or ""):
        if (plain := part.strip("`. ")).lower() not in _UNSET:
            found += [plain] if plain in known else _ID.findall(plain) or [plain]
    return found


def _task(task: _Block, file_name: str, known: set[str], reading: Reading) -> Record:
    task_id = _given(task, "Task ID")
    record = Record(task.key, task.place)
    fields: Fields = {"status": _status(task, file_name), "owner": _given(task, "Owner")}
    state = extract.state(fields, "status", record, reading)
    waits_for = _dependencies(task, known)
    record.links = [SourceLink("blocked_by", target) for target in waits_for]
    criteria = _ACCEPTANCE.search(task.text + "\n")
    category = _given(task, "Category")
    record.values = {
        "name": task.title,
        "details_md": task.text or None,
        "acceptance": criteria and extract.items(criteria[1]),
        "state": "draft" if state == "open" and not known.issuperset(waits_for) else state,
        "owner": extract.actor(fields, "owner"),
        "branch": _given(task, "Branch"),
    }
    record.members = {
        "aliases": [task_id] if task_id else [],
        "labels": [category.lower()] if category else [],
    }
    for name in ("Blocking tasks", "Blocked by", "Completed"):
        fields[normalize.word(name)] = _given(task, name)
    if not known.issuperset(waits_for) or re.search(r"\w \w", _given(task, "Dependencies") or ""):
        fields["dependencies"] = task.fields["Dependencies"]
    if state == "draft":
        fields["section"] = task.section
    if state == "done":
        try:
            record.origins["state"] = Origin("ticket.done", normalize.time(fields["completed"]))
        except BadInput:
            reading.report.add("a Completed that is no clear date was kept in meta", record.key)
    record.keep_in_meta(fields)
    return record


def read(board: Path, reading: Reading) -> Iterator[Record]:
    tasks: list[tuple[_Block, str]] = []
    for path in _board_files(board):
        limit = limits.LOG_READ_BYTES
        for text in reading.converted(path.name, files.read_text, path, reading, limit):
            if checkboxes.ANY_BOX.search(text) and not fits(text):
                reading.report.add("a checklist beside the board was left out", path.name)
                continue
            for block in _blocks(path, text, reading):
                if block.section is not None:
                    tasks.append((block, path.name))
                elif block.title and block.text:
                    key = slugs.from_name(block.title)
                    reading.report.add("text outside tasks became project memory", key)
                    values = {f"memory.{key}": block.text}
                    yield Record(ids.PROJECT, block.place, values=values, complete=False)
                elif any(line and line[0] != "#" for line in block.lines):
                    reading.report.add("text before the first section was left out", path.name)
    if not tasks and board.is_file() and board.name.upper() not in _FILE_NAMES:
        raise BadInput(f"{board.name} is no SlopBoss board: it has no task that begins with ###")
    titles: Counter[str] = Counter()
    for task, _ in tasks:
        titles[task.title] += not _given(task, "Task ID")
        task.key = _given(task, "Task ID") or f"{task.title} ({titles[task.title]})"
    categories = {task.key: task.fields.get("Category", "").upper() for task, _ in tasks}
    known = set(categories)
    # Tickets are offered in this order, and SlopBoss offers work that needs no person first.
    for task, file_name in sorted(tasks, key=lambda found: categories[found[0].key] != "AFK"):
        yield from reading.converted(task.place, _task, task, file_name, known, reading)
