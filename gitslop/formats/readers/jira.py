"""Jira's CSV. It has the columns that the user chose, and repeats a column to make a list."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gitslop.errors import BadInput
from gitslop.formats import extract, files, normalize
from gitslop.formats.extract import Fields
from gitslop.formats.readers import jira_words
from gitslop.formats.reading import Reading
from gitslop.formats.records import Origin, Record, SourceLink
from gitslop.model import ids, lifecycle
from gitslop.model.ticket import DEFAULT_PRIORITY

_KEY = re.compile(r"[A-Za-z]\w*-\d+")
_DATE = re.compile(r"(\d\d?)[/. -]+([^\W\d]+|\d\d?)[/. -]+(\d{4}|\d\d)\b(.*)")
_DATED = ("created", "updated", "resolved", "due_date")
_LINES_TO_THE_HEADER = 20


@dataclass
class _Export:
    """What only the file as a whole tells."""

    keys: dict[str, str] = field(default_factory=dict)  # By numeric id.
    people: dict[str, str] = field(default_factory=dict)  # By account id.
    day_first: set[bool] = field(default_factory=set)  # As the dates that are clear have it.

    def learn(self, row: Fields) -> None:
        self.keys[_reference(str(row.get("id")))] = str(row.get("key")).strip()
        for role in ("assignee", "reporter", "creator"):
            if row.get(role) and row.get(f"{role}_id"):
                self.people[str(row[f"{role}_id"])] = str(row[role])
        for column in _DATED:
            date = _DATE.fullmatch(str(row.get(column)).strip())
            if date and date[2].isdigit() and max(int(date[1]), int(date[2])) > 12:
                self.day_first.add(int(date[1]) > 12)

    def time(self, text: str | None) -> str | None:
        """Read a time such as `22/Sep/25 9:09 AM`, or what a spreadsheet makes of that."""
        if not (date := _DATE.fullmatch((text or "").strip())):
            return normalize.time(text)
        day, month, year, clock = date.groups()
        if not month.isdigit():
            month = jira_words.month(month) or month
        elif "." not in date[0][:3] and day != month:
            day_first = self.day_first
            if max(int(day), int(month)) > 12:
                day_first = {int(day) > 12}
            if len(day_first) != 1:
                raise BadInput(f"{text!r} could be two different days; write it as YYYY-MM-DD")
            day, month = (day, month) if True in day_first else (month, day)
        clock = re.sub(r"(?i)\s*([ap])\.?\s*m\.?$", r" \1m", clock.lstrip(","))
        year = year if len(year) == 4 else f"20{year}"
        try:
            return normalize.time(f"{year}-{month:0>2}-{day:0>2}{clock}")
        except BadInput:
            raise BadInput(f"{text!r:.80} is not a time; write it as 22/Sep/25 9:09 AM") from None


def _reference(text: str) -> str:
    """Return a key as it is, and an id as Jira wrote it: a spreadsheet may turn 101 into 101.0."""
    return str(int(float(text))) if re.fullmatch(r"\d{1,15}(\.\d+(E\+\d\d?)?)?", text) else text


def _words(cells: object) -> list[str]:
    """Split a list that is spread over columns, or that someone joined in one cell."""
    return re.findall(r"[^\s,;]+", " ".join(extract.texts({"": cells}, "")))


def _column(header: str) -> str:
    name = jira_words.plain(header)
    return jira_words.COLUMNS.get(name, name)


def _is_header(cells: list[str]) -> bool:
    return {"key", "summary"} <= set(map(_column, cells))


def _header(text: str) -> tuple[int, str] | None:
    """Return how many lines stand before the header, and the delimiter."""
    for number, line in enumerate(text.split("\n", _LINES_TO_THE_HEADER)[:_LINES_TO_THE_HEADER]):
        for delimiter in ",;\t|":
            if _is_header(line.split(delimiter)):
                return number, delimiter
    return None


def fits(text: str) -> bool:
    return _header(text) is not None


def _cells(header: list[str], row: list[str]) -> Fields:
    """Return the values by column: None if empty, and a list if several columns have one."""
    if any(map(str.strip, row[len(header) :])):
        raise BadInput("the row has more cells than the header")
    found: dict[str, list[str]] = {column: [] for column in header if column}
    for column, cell in zip(header, row, strict=False):
        if cell.strip():
            found.setdefault(column or "unnamed", []).append(files.checked_unicode(cell).strip())
    for column in found.keys() & jira_words.SINGLE:  # A custom field may have the same name.
        if others := found[column][1:]:
            found[column], found[f"{column}_2"] = found[column][:1], others
    return {key: cells if cells[1:] else next(iter(cells), None) for key, cells in found.items()}


def _rows(path: Path, reading: Reading) -> Iterator[files.Found]:
    skipped, delimiter = _header(files.beginning(path)) or (0, ",")
    csv.field_size_limit(max(csv.field_size_limit(), files.LINE_LIMIT))
    with reading.opened(path) as stream:
        for _ in range(skipped):
            stream.readline()
        last_line = ""
        lines = ((last_line := line) for line in stream)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        header: list[str] = []
        while True:
            place = f"{path.name}, line {skipped + reader.line_num + 1}"
            try:
                row = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                reading.bad(place, f"not valid CSV ({error})")
                continue
            # Jira exports 1,000 issues at a time, and people join the files.
            if not header or (not any(map(_KEY.fullmatch, row)) and _is_header(row)):
                header = [cell.strip() and _column(cell) for cell in row]
            elif not any(map(str.strip, row)):
                continue
            elif len(row) < len(header) and not last_line.endswith("\n"):
                reading.bad(place, "the row is cut short")
            else:
                yield from ((place, each) for each in reading.converted(place, _cells, header, row))


def _read_state(record: Record, row: Fields, resolved: str | None, reading: Reading) -> None:
    def meaning(column: str) -> str | None:
        word = str(row.get(column) or "")
        return jira_words.STATES.get(jira_words.plain(word)) or normalize.state(word)

    # Teams invent statuses, but each belongs to one of three categories.
    state = meaning("status") or meaning("status_category") or ("done" if resolved else None)
    if state is None and (state := meaning("resolution")) is None:
        reading.report.add("unknown states became draft", f"{record.key} is {row.get('status')!r}")
    if state == "done" and meaning("resolution") == "dropped":
        state = "dropped"
    reason = str(row.get("resolution") or row.get("status")) if state == "dropped" else None
    record.values |= {"state": state or "draft", "reason": reason}
    if state in lifecycle.CLOSED:
        record.origins = dict.fromkeys(("state", "reason"), Origin(f"ticket.{state}", resolved))


def _read_links(record: Record, row: Fields, export: _Export) -> None:
    for column in list(row):
        kind = "parent" if column == "parent" else jira_words.link_kind(column)
        targets = list(map(_reference, _words(row[column]))) if kind else []
        if not kind or not all(_KEY.fullmatch(each) or each.isdigit() for each in targets):
            continue
        if kind == "parent":
            record.values["parent"] = None
        elif kind == "blocked_by":
            record.members["blocked_by"] = []
        keys = (export.keys.get(each, f"id:{each}") if each.isdigit() else each for each in targets)
        record.links += [SourceLink(kind, key) for key in dict.fromkeys(keys)]
        if kind != "relates_to":
            del row[column]


def _read_comments(record: Record, row: Fields, export: _Export, source: str) -> None:
    repeats: Counter[tuple[str, str]] = Counter()
    for comment in extract.texts(row, "comment"):
        parts = comment.split(";", 2)
        at, author, text = parts if parts[2:] and _is_dated(parts[0]) else ("", "", comment)
        repeats[author, text] += 1
        # The id leaves out the author's name and the time, which differ between exports.
        id = ids.derived_id(
            "e", source, record.stable_id or record.key, author, text, str(repeats[author, text])
        )
        by = extract.actor({"": export.people.get(author, author)}, "")
        record.add_event(id, "ticket.noted", {"note": text}, export.time(at), by)


def _is_dated(text: str) -> bool:
    return bool(re.fullmatch(r"\d[\w/. -]+ \d\d?:\d\d.{0,12}", text))


def _issue(place: str, row: Fields, export: _Export, reading: Reading) -> Record:
    row = reading.masked(place, row)
    if not _KEY.fullmatch(key := extract.required(row, "key")):
        raise BadInput(f"{key!r:.40} is no issue key such as PROJ-12")
    # An export of all fields leaves out only the columns that are empty throughout.
    record = Record(key, place, complete={"project_key", "description"} <= row.keys())
    if number := extract.name(row, "id"):
        record.stable_id = f"id:{_reference(number)}"
    record.members["aliases"] = [key, *filter(None, [record.stable_id])]
    record.created_at, record.updated_at, resolved = (
        export.time(extract.name(row, column)) for column in ("created", "updated", "resolved")
    )
    record.creator = extract.actor(row, "reporter")
    for column, ours in (("summary", "name"), ("description", "details_md")):
        if column in row:
            record.values[ours] = extract.text(row, column)
    if "assignee" in row:
        record.values["owner"] = (
            None if row["assignee"] == "Unassigned" else extract.actor(row, "assignee")
        )
    if "type" in row:
        record.values["type"] = extract.kind_of_work(row["type"])
    if "due_date" in row:
        day = (export.time(extract.name(row, "due_date")) or "").partition("T")[0]
        record.values["due"] = extract.deadline(day, record, reading)
    if "priority" in row:
        row["priority"] = jira_words.PRIORITIES.get(
            jira_words.plain(str(row["priority"])), row["priority"]
        )
        record.values["priority"] = extract.priority(row, record, reading, DEFAULT_PRIORITY)
    if "labels" in row:
        record.members["labels"] = _words(row.pop("labels"))
    if row.get("status") or row.get("status_category"):
        _read_state(record, row, resolved, reading)
    _read_links(record, row, export)
    _read_comments(record, row, export, reading.source)
    row.pop("last_viewed", None)  # It tells of the person who exported, not of the issue.
    record.keep_in_meta(row)
    return record


def read(path: Path, reading: Reading) -> Iterator[Record]:
    export = _Export()
    for _, row in _rows(path, Reading.trial()):
        export.learn(row)
    export.people = reading.masked(path.name, export.people)
    for place, row in _rows(path, reading):
        yield from reading.converted(place, _issue, place, row, export, reading)
