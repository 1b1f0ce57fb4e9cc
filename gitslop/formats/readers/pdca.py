"""work-pdca-loop: a folder for each piece of work, with its state, history and documents."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from gitslop.formats import extract, files, normalize
from gitslop.formats.extract import Fields
from gitslop.formats.reading import Reading
from gitslop.formats.records import Origin, Record
from gitslop.model.events import Change, Stage

_STATE = "state.json"
_GENERATED = re.compile(r"<!-- pdca:gen -->.*?<!-- /pdca:gen -->\s*", re.DOTALL)
_ACCEPTANCE = re.compile(r"^## Acceptance.*\n((?:(?!#).*\n?)*)", re.IGNORECASE | re.MULTILINE)


def _work_in(folder: Path) -> list[Path]:
    found = (path for name in (_STATE, f"*/{_STATE}") for path in sorted(folder.glob(name)))
    return [
        path.parent
        for path in found
        if re.match(r"\d{8}-", path.parent.name)
        or (path.is_file() and b"work-pdca-loop" in path.read_bytes())
    ]


def find(folder: Path) -> Path | None:
    return next(filter(_work_in, (folder / "work", folder)), None)


def _add_plan(record: Record, fields: Fields, source: str) -> None:
    phases = extract.objects(fields, "phases", "name")
    steps = [f"{phase.get('id') or ''} {phase.get('name') or ''}".strip() for phase in phases]
    if not steps:
        return
    id = record.event_id(source, "plan", *steps)
    record.add_event(id, "plan.set", {"set": {"plan": steps}})
    for number, phase in enumerate(phases, 1):
        done = normalize.state(str(phase.get("status"))) == "done"
        record.values[f"tick.{id}.{number}"] = done or None
    fields["phases"] = phases


def _add_decision(record: Record, point: Fields, source: str) -> None:
    question = extract.text(point, "question") or "(no question)"
    options = extract.objects(point, "options", "label")
    labels = [str(option.get("label") or option.get("id")) for option in options]
    id = record.event_id(source, "decision", str(point.get("id")), question)
    asked: Change = {"question": {"text": question, "options": labels}}
    record.add_event(id, "question.asked", asked, actor=record.creator)
    chosen, why = extract.name(point, "selected_option_id"), extract.text(point, "rationale")
    if chosen or normalize.word(str(point.get("status"))) == "decided":
        answer: dict[str, Any] = {"text": chosen or "Decided"}
        for number, option in enumerate(options, 1):
            if option.get("id") == chosen:
                answer = {"text": labels[number - 1], "option": number}
        record.values[f"answer.{id}"] = answer | ({"why": why} if why else {})
        at = extract.time(point, "decided_at")
        record.origins[f"answer.{id}"] = Origin("question.answered", at, record.creator)
    elif why:
        point["rationale"] = why
    point["options"] = options


def _add_as_note(record: Record, event: Fields) -> None:
    at, note = extract.time(event, "ts"), extract.text(event, "note")
    where = ", ".join(str(event[key]) for key in ("phase", "pdca_stage") if event.get(key))
    what = f"{event.get('type') or 'event'}{f' ({where})' if where else ''}"
    record.add_note(f"{what}: {note}" if note else what, at, record.creator)


def _add_documents(record: Record, fields: Fields, folder: Path, reading: Reading) -> None:
    for path in sorted(folder.glob("*.md")):
        # A link could put any file of this machine into a tracker that others read.
        if path.is_symlink():
            reading.report.add("symbolic links were left out", f"{record.key}/{path.name}")
            continue
        for text in reading.converted(f"{record.key}/{path.name}", files.read_text, path, reading):
            if path.name != "task.md":
                fields[reading.masked(record.key, path.name)] = text
                continue
            record.values["details_md"] = _GENERATED.sub("", text).strip() or None
            if criteria := _ACCEPTANCE.search(text):
                record.values["acceptance"] = extract.items(criteria[1]) or None
    if any(folder.glob("history/state/*")):
        reading.report.add("snapshots in history/state were left out", record.key)


def _work(folder: Path, reading: Reading) -> Record:
    fields = files.document(folder / _STATE, reading)
    # Some file systems split a letter from its accent.
    key = reading.masked("a folder's name", unicodedata.normalize("NFC", folder.name))
    record = Record(key, f"{key}/{_STATE}")
    record.created_at = extract.time(fields, "created_at")
    record.updated_at = extract.time(fields, "updated_at")
    record.creator = extract.actor(fields, "owner")
    record.values = {
        "name": extract.text(fields, "title") or key,
        "summary": extract.text(fields, "objective"),
        "state": extract.state(fields, "status", record, reading),
        "owner": record.creator,
        "next_action": extract.text(fields, "next_action"),
        "context": extract.texts(fields, "ssot") or None,
    }
    record.members = {"aliases": [record.key], "labels": extract.names(fields, "tags")}
    if record.values["state"] == "done":
        record.origins["state"] = Origin("ticket.done", None, record.creator)
    loop = extract.table(fields, "pdca")
    if normalize.word(str(loop.get("stage"))) in get_args(Stage):
        record.values["stage"] = normalize.word(loop.pop("stage"))
    if cycle := re.fullmatch(r"([0-9]{1,9})(\.0)?", str(loop.get("cycle"))):
        record.values["cycle"] = int(cycle[1])
        del loop["cycle"]
    _add_plan(record, fields, reading.source)
    fields["decision_points"] = points = extract.objects(fields, "decision_points", "question")
    for point in points:
        _add_decision(record, point, reading.source)
    history = folder / "history" / "events.jsonl"
    for _, event in files.objects(history, reading) if history.is_file() else ():
        _add_as_note(record, event)
    _add_documents(record, fields, folder, reading)
    if notes := extract.text(fields, "notes"):
        parts = (record.values.get("details_md"), f"## Notes\n\n{notes}")
        record.values["details_md"] = "\n\n".join(filter(None, parts))
    record.keep_in_meta(fields)
    return record


def read(folder: Path, reading: Reading) -> Iterator[Record]:
    for work in _work_in(folder):
        yield from reading.converted(f"{work.name}/{_STATE}", _work, work, reading)
