"""`import`: another tracker's tickets, or our own export, in one commit."""

import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import Field

from gitslop.errors import BadInput, NeedsOwnProcess
from gitslop.formats import recognition
from gitslop.formats.reading import Reading, Report
from gitslop.formats.records import Log, Record
from gitslop.model import ids, limits, times
from gitslop.model.base import Model
from gitslop.model.ticket import Ticket
from gitslop.store.failures import explaining_write_failures
from gitslop.tracker import follow, publishing, transactions
from gitslop.tracker.import_batch import Batch
from gitslop.tracker.import_events import Update
from gitslop.tracker.import_matching import Matching
from gitslop.tracker.readiness import Selection
from gitslop.tracker.workspace import Workspace
from gitslop.tracker.writer import Writer, describe_cycle

_STRANGERS_FROM = 3


class Imported(Model):
    format: str
    created: int
    updated: int
    unchanged: int
    skipped: int = Field(description="Damaged records that --skip-bad passed over")
    memories: int = Field(description="Entries of project memory that were added or changed")
    ready: int = Field(description="How many of the source's tickets are ready now")
    dry_run: bool
    warnings: list[str]


class _Run:
    """One attempt to write a batch."""

    def __init__(self, writer: Writer, batch: Batch, project: str | None) -> None:
        self.writer, self.batch, self.project = writer, batch, project
        self.report = Report()
        self.counts: Counter[str] = Counter()
        self.tickets: list[str] = []
        self._now = times.now()

    def _update(self, ticket: Ticket) -> Update:
        return Update(ticket, self.batch.reading.source, self.batch.as_of, self._now)

    def _report_on(self, update: Update, ticket: Ticket, key: str) -> None:
        if update.outdated:
            self.report.add("left as they are, since a newer version was imported before", key)
        for field in update.changed if ticket.events else ():
            if any("source" not in write.event for write in ticket.heads(field)):
                self.report.add("edits made here outrank the source's changes", f"{field} of {key}")

    def _records(self) -> Iterator[tuple[Ticket, Log]]:
        batch, matching = self.batch, Matching(self.writer, self.batch, self.report)
        outlines = batch.outlines.values()
        saved = datetime.fromisoformat(batch.as_of or self._now)
        self.tickets += matching.ids.values()
        progress = self.writer.workspace.store.progress
        for number, outline in enumerate(progress(outlines, "Importing", lambda: len(outlines))):
            id, record = matching.ids[outline.key], batch.load(outline.position)
            ticket = Ticket(id, []) if id in matching.new else self.writer.view.ticket(id)
            matching.resolve_links(record)
            if self.project:
                record.members["aliases"].append(f"{self.project}:{record.key}")
            update, slug = self._update(ticket), matching.slug(outline, ticket)
            if slug and not ticket.events:
                # Without times in the source, its order decides which ticket is the oldest.
                update.create(
                    record,
                    slug,
                    times.stamp(saved - timedelta(microseconds=len(outlines) - number)),
                )
            elif slug:
                record.values["slug"] = slug
            update.bring_up_to(record)
            self._report_on(update, ticket, record.key)
            if ticket.events and not (record.created_at or self.project is not None):
                was = [write.value for write in ticket.history("name")]
                self.counts["namesakes" if outline.name in (None, *was) else "strangers"] += 1
            news = "updated" if update.is_news else "unchanged"
            self.counts[news if ticket.events else "created"] += 1
            yield ticket, Log(id, update.events, {})
        if self.counts["strangers"] >= _STRANGERS_FROM and not self.counts["namesakes"]:
            raise BadInput(
                "these ids were imported before, but all with other titles; if this is another "
                "project, name it with --source NAME, and if it is the same one, add --source ''"
            )

    def _memories(self) -> Iterator[tuple[Ticket, Log]]:
        project, source = self.writer.project(), self.batch.reading.source
        values = {}
        for key, text in self.batch.memories.items():
            sources = [write.event.get("source") for write in project.history(key)]
            if source not in sources and any(sources):
                key = key.replace(".", f".{self.project or source}:", 1)
            values[key] = text
        update = self._update(project)
        update.bring_up_to(Record(ids.PROJECT, "", values=values, complete=False))
        self._report_on(update, project, "the project")
        self.counts["memories"] = len(update.changed)
        yield project, Log(project.id, update.events, {})

    def _logs(self) -> Iterator[tuple[Ticket, Log]]:
        logs, progress = self.batch.logs, self.writer.workspace.store.progress
        for id, positions in progress(logs.items(), "Importing", lambda: len(logs)):
            parts: list[Log] = [self.batch.load(position) for position in positions]
            log = Log(id, [event for part in parts for event in part.events], parts[0].extras)
            ticket = self.writer.view.ticket(id)
            held = {event["id"] for event in ticket.events}
            fresh = [event for event in log.events if event["id"] not in held]
            if id == ids.PROJECT:
                keys = {key for event in fresh for key in event.get("set", ())}
                self.counts["memories"] = sum(key.startswith("memory.") for key in keys)
            else:
                self.tickets.append(id)
                self.counts[("updated" if fresh else "unchanged") if held else "created"] += 1
            yield ticket, log

    def additions(self) -> Iterator[tuple[Ticket, Log]]:
        yield from self._logs()
        yield from self._records()
        if self.batch.memories:
            yield from self._memories()


def _write(
    writer: Writer, batch: Batch, format: str, project: str | None, dry_run: bool
) -> Imported:
    run, draft = _Run(writer, batch, project), writer.draft
    draft.add_all(((old, log.events, log.extras) for old, log in run.additions()), keep=not dry_run)
    if not dry_run:
        draft.add_files(dict(batch.files))
    # A cycle is the source's own, and refusing it would keep people from moving in.
    if cycle := writer.index.settle().new_cycle:
        kind = "tickets wait for each other; `git slop status` names each cycle and its cure"
        run.report.add(kind, describe_cycle(writer, cycle))
    counts = run.counts
    draft.subject = (
        f"tracker.imported {format}: {counts['created']} new, {counts['updated']} updated"
    )
    warnings = batch.reading.report.warnings() + run.report.warnings()
    if not (run.tickets or batch.memories or batch.logs):
        warnings.append("the source holds no tickets")
    writer.warnings += warnings
    return Imported(
        format=format,
        **{name: counts[name] for name in ("created", "updated", "unchanged", "memories")},
        skipped=batch.reading.skipped,
        ready=Selection(writer).ready().among(run.tickets).total(),
        dry_run=dry_run,
        warnings=warnings,
    )


def _rereadable(path: str | os.PathLike[str], cleanup: ExitStack) -> Path:
    """The path, or for stdin or a pipe a copy of what comes through it."""
    given = Path(os.path.abspath(path))
    if path != "-" and not given.is_fifo():
        return given
    copy = Path(cleanup.enter_context(tempfile.TemporaryDirectory()), "stdin")
    stream = sys.stdin.buffer if path == "-" else cleanup.enter_context(given.open("rb"))
    with copy.open("wb") as target:
        shutil.copyfileobj(stream, target)
    return copy


def import_(
    workspace: Workspace,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    source: str | None = None,
    dry_run: bool = False,
    skip_bad: bool = False,
) -> Imported:
    """Import a tracker from its file, its folder or its repository, in one commit or not at all.

    `source` names the project, to keep it apart from another that has the same ids.
    """
    if workspace.location.confined:
        raise NeedsOwnProcess
    workspace.store.required_tips()
    if source:
        limits.checked_name(source, "source")
    with ExitStack() as cleanup, explaining_write_failures():
        found, place = recognition.recognise(_rereadable(path, cleanup), format)
        label = f"{found.family}:{source}" if source else found.family
        reading = Reading(skip_bad, workspace.store.progress, label)
        spool = cleanup.enter_context(tempfile.TemporaryFile())
        batch = Batch(found.read(place, reading), reading, spool)
        if not dry_run:
            follow.catch_up(workspace)
        write = transactions.write if dry_run else publishing.write_and_publish_if_due
        return write(workspace, lambda writer: _write(writer, batch, found.name, source, dry_run))
