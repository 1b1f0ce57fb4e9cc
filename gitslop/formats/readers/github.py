"""GitHub issues, as `gh issue list --json` or the REST API gives them.

gh prints only the fields that were asked for. The REST form is rewritten into gh's first.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from gitslop.errors import BadInput
from gitslop.formats import extract, files, normalize
from gitslop.formats.extract import Fields
from gitslop.formats.reading import Reading
from gitslop.formats.records import Origin, Record, SourceLink

_URL = re.compile(r"https?://[^/]+/(?:(?:api/v\d/)?repos/)?([^/]+/[^/]+)/(issues|pulls?)/(\d+)/?")
_EDGES = {"parent": "parent", "subIssues": "child", "blockedBy": "blocked_by", "blocking": "blocks"}
_DROPPED = {"not_planned": "Closed as not planned", "duplicate": "Closed as a duplicate"}
_REST_NAMES = {
    "html_url": "url",
    "node_id": "id",
    "user": "author",
    "created_at": "createdAt",
    "updated_at": "updatedAt",
    "closed_at": "closedAt",
    "due_on": "dueOn",
    "state_reason": "stateReason",
}
_OF_AN_ISSUE = {"title", "body", "state", "labels", "assignees", "createdAt", "updatedAt"}
_OF_A_PULL_REQUEST = {"headRefName", "baseRefName", "mergedAt", "isDraft", "merged_at"}


def _url(fields: Fields) -> re.Match[str] | None:
    return _URL.fullmatch(str(fields.get("html_url") or fields.get("url")))


def _issues_in(fields: Fields) -> list[Fields]:
    """Unwrap a page of search results. Anything else is one issue."""
    return extract.objects(dict(fields), "items", "number") if "total_count" in fields else [fields]


def fits(first: Fields) -> bool:
    return any(
        _url(fields)
        if fields.get("html_url") or fields.get("url")
        else str(fields.get("number")).strip().isdigit() and fields.keys() & _OF_AN_ISSUE
        for fields in _issues_in(first)
    )


def _is_pull_request(fields: Fields) -> bool:
    if url := _url(fields):
        return url[2] != "issues" or bool(fields.get("pull_request"))
    return bool(fields.get("pull_request") or fields.keys() & _OF_A_PULL_REQUEST)


def _from_rest(given: Fields) -> Fields:
    """Give the fields gh's names and values, and leave out the API's own addresses and counts."""
    fields = {k: v for k, v in given.items() if not k.endswith(("_url", "_summary")) and k != "id"}
    fields |= {ours: given[theirs] for theirs, ours in _REST_NAMES.items() if theirs in given}
    for key in (*_REST_NAMES, "reactions", "assignee"):
        fields.pop(key, None)
    if given.get("assignee") and not given.get("assignees"):
        fields["assignees"] = [given["assignee"]]
    if "type" in fields:
        fields["issueType"] = fields.pop("type")
    if "parent_issue_url" in given:
        fields["parent"] = given["parent_issue_url"] and {"url": given["parent_issue_url"]}
    if isinstance(fields.get("stateReason"), str):
        fields["stateReason"] = fields["stateReason"].upper()
    if (author := extract.table(fields, "author")).get("type") == "Bot":
        login = f"app/{str(author.get('login')).removesuffix('[bot]')}"
        fields["author"] = {"login": login, "is_bot": True}
    if milestone := extract.table(fields, "milestone"):
        milestone = _from_rest(milestone)
        kept = ("number", "title", "description", "dueOn")
        fields["milestone"] = {key: milestone[key] for key in kept if key in milestone}
    if isinstance(fields.get("comments"), list):  # Scripts often put the comments in.
        fields["comments"] = list(map(_from_rest, extract.objects(fields, "comments", "body")))
    return fields


def _identity(fields: Fields, repository: str = "") -> tuple[str, str]:
    """Return the issue's repository (empty if unknown) and its number."""
    if url := _url(fields):
        return url[1], url[3]
    if "documentation_url" in fields:
        raise BadInput(f"GitHub sent an error in place of issues: {fields.get('message')!r:.200}")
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
    why = normalize.word(str(fields.get("stateReason")))
    is_closed = fields.get("closed") or fields.get("closedAt") or why in ("completed", *_DROPPED)
    if not is_closed and fields.keys().isdisjoint(("state", "closed", "closedAt")):
        return  # A new ticket is open, and a known one keeps its state.
    fields.pop("closed", None)
    fields.setdefault("state", "closed" if is_closed else "open")
    record.values["state"] = state = extract.state(fields, "state", record, reading)
    record.values["reason"] = None
    if state == "done":
        if reason := _DROPPED.get(why):
            record.values |= {"state": "dropped", "reason": reason}
        origin = Origin(f"ticket.{record.values['state']}", extract.time(fields, "closedAt"))
        record.origins = {"state": origin, "reason": origin}


def issue(place: str, fields: Fields, reading: Reading) -> Record:
    """Convert one issue, in either form."""
    if not fields.keys().isdisjoint(_REST_NAMES):
        fields = _from_rest(fields)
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
        day = str(extract.table(fields, "milestone").get("dueOn") or "")[: len("YYYY-MM-DD")]
        record.values["due"] = extract.deadline(day, record, reading)
    _read_state(record, fields, reading)
    _add_links(record, fields, repository, reading)
    if isinstance(fields.get("comments"), int) and fields.pop("comments"):
        reading.report.add("the file only counts the comments; gh can list them", record.key)
    for comment in extract.objects(fields, "comments", "body"):
        if text := extract.text(comment, "body"):
            record.add_note(
                text, extract.time(comment, "createdAt"), extract.actor(comment, "author")
            )
    record.keep_in_meta(fields)
    return record


def read(path: Path, reading: Reading) -> Iterator[Record]:
    for place, found in files.objects(path, reading):
        for fields in _issues_in(found):
            if _is_pull_request(fields):
                reading.report.add("pull requests were left out", f"#{fields.get('number')}")
            else:
                yield from reading.converted(place, issue, place, fields, reading)
