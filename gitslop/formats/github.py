"""What `gh issue list --json` prints. It holds only the fields that were asked for."""

import re
from collections.abc import Iterator
from pathlib import Path

from gitslop.errors import BadInput
from gitslop.formats import extract, files, normalize
from gitslop.formats.extract import Fields
from gitslop.formats.reading import Reading
from gitslop.formats.records import Origin, Record, SourceLink

_URL = re.compile(r"https?://[^/]+/([^/]+/[^/]+)/(?:issues|pull)/(\d+)/?")
_EDGES = {"parent": "parent", "subIssues": "child", "blockedBy": "blocked_by", "blocking": "blocks"}
_DROPPED = {"not_planned": "Closed as not planned", "duplicate": "Closed as a duplicate"}


def fits(first: Fields) -> bool:
    return "number" in first or bool(_URL.fullmatch(str(first.get("url"))))


def _identity(fields: Fields, repository: str = "") -> tuple[str, str]:
    """Return the issue's repository (empty if unknown) and its number."""
    if url := _URL.fullmatch(str(fields.get("url"))):
        return url[1], url[2]
    if not fields.get("number"):
        raise BadInput("the issue has no number; add number and url to gh's --json")
    return repository, str(fields["number"]).strip()


def _add_links(record: Record, fields: Fields, repository: str, reading: Reading) -> None:
    for key, kind in _EDGES.items():
        connection = extract.table(fields, key)
        if key == "parent" and key in fields:
            record.values["parent"] = None
        if key == "blockedBy" and key in fields:
            record.members["blocked_by"] = []
        if "nodes" in connection:
            fields[key] = connection["nodes"]
        nodes = extract.objects(fields, key, "number")
        if connection.get("totalCount", len(nodes)) != len(nodes):
            reading.report.add("gh listed only some of the links", f"{key} of {record.key}")
        for node in nodes:
            home, number = _identity(node, repository)
            record.links.append(SourceLink(kind, f"{home if repository else ''}#{number}"))


def _read_state(record: Record, fields: Fields, reading: Reading) -> None:
    if "state" not in fields and "closed" not in fields:
        raise BadInput("the issue has no state; add state to gh's --json")
    fields.setdefault("state", "closed" if fields.pop("closed", None) else "open")
    record.values["state"] = state = extract.state(fields, "state", record, reading)
    record.values["reason"] = None
    if state == "done":
        if reason := _DROPPED.get(normalize.word(str(fields.get("stateReason")))):
            record.values |= {"state": "dropped", "reason": reason}
        origin = Origin(f"ticket.{record.values['state']}", extract.time(fields, "closedAt"))
        record.origins = {"state": origin, "reason": origin}


def _issue(place: str, fields: Fields, reading: Reading) -> Record:
    repository, number = _identity(fields)
    fields.pop("number", None)
    record = Record(f"{repository}#{number}", place, shared_key=not repository, complete=False)
    record.created_at = extract.time(fields, "createdAt")
    record.updated_at = extract.time(fields, "updatedAt")
    record.creator = extract.actor(fields, "author")
    record.members["aliases"] = [f"#{number}", f"gh-{number}", record.key]
    if repository:
        record.members["aliases"].append(fields["url"])
    for key, ours in (("title", "name"), ("body", "details_md")):
        if key in fields:
            record.values[ours] = extract.text(fields, key)
    if "labels" in fields:
        labels = [
            extract.name(label, "name") for label in extract.objects(fields, "labels", "name")
        ]
        record.members["labels"] = [label for label in labels if label]
    if "assignees" in fields:
        people = extract.objects(fields, "assignees", "login")
        record.values["owner"] = extract.actor({"": people[0]}, "") if people else None
        fields["assignees"] = [each.get("login") for each in people] if people[1:] else None
    if "issueType" in fields:
        record.values["type"] = extract.kind_of_work(fields["issueType"])
    if "milestone" in fields:
        # GitHub means a day, but prints it with a time.
        day = str(extract.table(fields, "milestone").get("dueOn") or "").partition("T")[0]
        record.values["due"] = extract.deadline(day, record, reading)
    _read_state(record, fields, reading)
    _add_links(record, fields, repository, reading)
    for comment in extract.objects(fields, "comments", "body"):
        if text := extract.text(comment, "body"):
            record.add_note(
                text, extract.time(comment, "createdAt"), extract.actor(comment, "author")
            )
    record.keep_in_meta(fields)
    return record


def read(path: Path, reading: Reading) -> Iterator[Record]:
    for place, fields in files.objects(path, reading):
        yield from reading.converted(place, _issue, place, fields, reading)
