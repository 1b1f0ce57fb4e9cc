"""`import`: another tracker's tickets, or our own export, in one commit."""

import gc
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

from pydantic import Field

from gitslop.errors import BadInput
from gitslop.formats import detect, files
from gitslop.formats.reading import ImportReport, Reading
from gitslop.formats.records import Log, Record
from gitslop.model import ids, times
from gitslop.model.arguments import Arg
from gitslop.model.base import TRACKER_ACTOR, Model
from gitslop.model.derived.mirror import Mirror, is_of_issues
from gitslop.model.events import Event
from gitslop.model.text import credentials, limits, slugs
from gitslop.model.ticket import Ticket
from gitslop.store.failures import explaining_write_failures
from gitslop.store.view import Addition
from gitslop.tracker.code import refresh
from gitslop.tracker.core import perform, scope
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer, describe_cycle
from gitslop.tracker.operation import operation
from gitslop.tracker.remote import background, publishing
from gitslop.tracker.transfer.import_batch import ImportBatch
from gitslop.tracker.transfer.import_events import EventBuilder
from gitslop.tracker.transfer.import_matching import Matching
from gitslop.tracker.transfer.import_versions import Version, version_of

# With this many known ids under other titles, the source may be another project.
_SUSPECT_FROM = 2
_STREAM_BYTES = 1024 * limits.MIB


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


class _TicketResult(NamedTuple):
    """What became of one ticket, or of the project's memory."""

    id: str
    counts: dict[str, int]
    report: ImportReport


def _counted(ticket: Ticket, changed: bool) -> dict[str, int]:
    return {("updated" if changed else "unchanged") if ticket.events else "created": 1}


def _with_usable_slug(event: Event) -> Event:
    """Make a slug valid again after masking put spaces and brackets into it."""
    if credentials.MASK_START in (slug := event.get("set", {}).get("slug", "")):
        event["set"]["slug"] = slugs.from_name(slug)
    return event


class _Attempt:
    """One attempt to write a batch. `addition` builds the events of its nth ticket."""

    def __init__(
        self, writer: Writer, batch: ImportBatch, project: str | None, version: Version
    ) -> None:
        self.report, self._version = ImportReport(), version
        self._view, self._batch, self._project = writer.view, batch, project
        self._matching = Matching(writer, batch, self.report)
        if project is None and self._matching.copies:
            new, old = self._matching.copies[0]
            raise BadInput(
                f"the tasks of {new} were imported before, as the list {old}; import it from "
                "where it was then. To make new tickets all the same, add --source ''"
            )
        self._outlines, self._logs = list(batch.outlines.values()), list(batch.logs)
        self._now, self._scope = times.now(), scope.of(writer)
        self._removed = list(self._matching.removed.items())
        records = len(self._outlines) + len(self._removed)
        self.count = len(self._logs) or records + bool(batch.memories)

    def addition(self, number: int) -> tuple[Addition, _TicketResult]:
        if self._logs:
            return self._log(self._logs[number])
        if number < len(self._outlines):
            return self._record(number)
        number -= len(self._outlines)
        return self._removal(number) if number < len(self._removed) else self._memories()

    def _builder(self, ticket: Ticket) -> EventBuilder:
        return EventBuilder(ticket, self._batch.reading.source, self._version, self._now)

    def _record(self, number: int) -> tuple[Addition, _TicketResult]:
        outline, matching, report = self._outlines[number], self._matching, ImportReport()
        id, record = matching.ids[outline.key], self._batch.load(outline.position)
        ticket = Ticket(id, []) if id in matching.new else self._view.ticket(id)
        if is_of_issues(self._batch.reading.source) and Mirror.of(ticket):
            # The bridge brings its changes, and holds back those of outsiders.
            report.add("left as they are, since `forge sync` brings their changes", record.key)
            return Addition(ticket, [], {}), _TicketResult(id, _counted(ticket, False), report)
        matching.resolve_links(record, report)
        if self._project:
            old_id = record.listed.number if record.listed else record.key
            record.members["aliases"].append(f"{self._project}:{old_id}")
        builder, slug = self._builder(ticket), matching.slugs.get(record.key)
        if slug and not ticket.events:
            builder.create(record, slug, followed_by=self.count - number)
        elif slug:
            record.values["slug"] = slug
        builder.bring_up_to(record, report)
        if not ticket.events:
            builder.events += self._scoping(id, builder.events)
        counts = _counted(ticket, builder.changes_ticket)
        if ticket.events and not record.created_at:
            names = [write.value for write in ticket.history("name")]
            is_same = outline.name in (None, *names) or record.key in matching.kept_title
            counts["same_title" if is_same else "other_title"] = 1
        return Addition(ticket, builder.events, {}), _TicketResult(id, counts, report)

    def _removal(self, number: int) -> tuple[Addition, _TicketResult]:
        id, record = self._removed[number]
        ticket, report = self._view.ticket(id), ImportReport()
        builder = self._builder(ticket)
        builder.bring_up_to(record, report)
        counts = _counted(ticket, builder.changes_ticket)
        if "state" in builder.changed:
            # A state that was set here, as by `start`, outranks the import's.
            stays = any("source" not in write.event for write in ticket.heads("state"))
            report.cases.clear()
            fate = "stay, since they were worked on here" if stays else "were dropped"
            report.add(f"tasks that are no longer in their list {fate}", ticket.slug)
            counts["other_title"] = 1
        return Addition(ticket, builder.events, {}), _TicketResult(id, counts, report)

    def _scoping(self, id: str, events: list[Event]) -> list[Event]:
        """The scope's label counts as an edit made here, so that no later import removes it."""
        if self._scope is None:
            return []
        ticket = Ticket(id, events)
        change = self._scope.for_new(ticket)
        return [ticket.next_event("ticket.updated", TRACKER_ACTOR, change)] if change else []

    def _memories(self) -> tuple[Addition, _TicketResult]:
        project, source = self._view.ticket(ids.PROJECT), self._batch.reading.source
        values = {}
        for key, text in self._batch.memories.items():
            sources = [write.event.get("source") for write in project.history(key)]
            taken = source not in sources and any(sources)  # By another project's memory.
            values[key.replace(".", f".{self._project or source}:", 1) if taken else key] = text
        builder, report = self._builder(project), ImportReport()
        builder.bring_up_to(Record(ids.PROJECT, "", values=values, complete=False), report)
        result = _TicketResult(project.id, {"memories": len(builder.changed)}, report)
        return Addition(project, builder.events, {}), result

    def _log(self, id: str) -> tuple[Addition, _TicketResult]:
        parts: list[Log] = [self._batch.load(position) for position in self._batch.logs[id]]
        ticket, events = self._view.ticket(id), [event for part in parts for event in part.events]
        held = {event["id"]: event for event in ticket.events}
        events = [
            _with_usable_slug(event)
            for event in events
            if not credentials.is_masked_copy(event, held.get(event["id"], event))
        ]
        fresh = [event for event in events if event["id"] not in held]
        counts = _counted(ticket, bool(fresh))
        if id == ids.PROJECT:
            keys = {key for event in fresh for key in event.get("set", ())}
            counts = {"memories": sum(key.startswith("memory.") for key in keys)}
        return Addition(ticket, events, parts[0].extras), _TicketResult(id, counts, ImportReport())


def _write(
    writer: Writer,
    batch: ImportBatch,
    format: str,
    project: str | None,
    dry_run: bool,
    newest: bool,
) -> Imported:
    transaction, progress = writer.transaction, writer.workspace.store.progress
    version = version_of(batch, transaction.ticket(ids.PROJECT), newest=newest)
    attempt = _Attempt(writer, batch, project, version)
    results = transaction.add_all(
        attempt.count, attempt.addition, keep=not dry_run, progress=progress
    )
    counts: Counter[str] = Counter()
    for result in results:
        counts.update(result.counts)
        attempt.report.cases += result.report.cases
    if counts["other_title"] >= max(_SUSPECT_FROM, counts["same_title"] + 1) and project is None:
        raise BadInput(
            "these ids were imported before, but mostly with other titles; if this is another "
            "project, name it with --source NAME, and if it is the same one, add --source ''"
        )
    if not dry_run:
        transaction.add_files(dict(batch.files))
        if version.first_seen and transaction.snapshot.changes:
            transaction.add(ids.PROJECT, [version.first_seen], past_limit=True)
    # A cycle in the source is only reported, since refusing it would make the import impossible.
    if cycle := writer.index.propagate().new_cycle:
        kind = "tickets wait for each other; `git slop status` names each cycle and its cure"
        attempt.report.add(kind, describe_cycle(writer, cycle))
    transaction.subject = (
        f"tracker.imported {format}: {counts['created']} new, {counts['updated']} updated"
    )
    warnings = batch.reading.report.warnings() + attempt.report.warnings()
    if not results:
        warnings.append("the source holds no tickets")
    writer.warnings += warnings
    return Imported(
        format=format,
        **{name: counts[name] for name in ("created", "updated", "unchanged", "memories")},
        skipped=batch.reading.skipped,
        ready=Selection(writer).ready().among(result.id for result in results).total(),
        dry_run=dry_run,
        warnings=warnings,
    )


def _rereadable(path: str | os.PathLike[str], scratch: Path) -> Path:
    """Return a path that can be read twice. Stdin, a pipe or a device is copied to a file."""
    given, copy = Path(os.path.abspath(path)), scratch / files.STDIN
    if path != "-" and not (os.path.exists(given) and (given.is_fifo() or given.is_char_device())):
        return given
    try:
        stream = nullcontext(sys.stdin.buffer) if path == "-" else given.open("rb")
    except OSError as error:
        raise BadInput(f"can't read {path}: {error.strerror}") from None
    with stream as data, copy.open("wb") as target:
        while chunk := data.read(limits.MIB):
            if target.tell() + len(chunk) > _STREAM_BYTES:
                raise BadInput(
                    f"the stream is over the limit of {_STREAM_BYTES // limits.MIB:,} MiB, so "
                    "nothing was imported; if it does end, save it to a file and import that"
                )
            target.write(chunk)
    return copy


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Pause the garbage collector: an import makes millions of objects, and no cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@operation
def import_(
    workspace: Workspace,
    path: str | os.PathLike[str],
    *,
    format: Annotated[
        str | None, Arg(f"If it isn't recognised: {detect.NAMES}", "FORMAT", flag="from")
    ] = None,
    source: Annotated[
        str | None, Arg("Keep it apart from a project with the same ids", "NAME")
    ] = None,
    dry_run: Annotated[bool, Arg("Show the summary, and write nothing")] = False,
    skip_bad: Annotated[bool, Arg("Pass over damaged records, and take the rest")] = False,
    newest: Annotated[bool, Arg("A source without times went back to an earlier content")] = False,
) -> Imported:
    """Import another tracker's tickets.

    Reads Markdown checklists such as Kiro's and spec-kit's, Backlog.md, Task Master, Jira's CSV,
    GitHub's JSON, beads, slopwork, SlopBoss, work-pdca-loop and `git slop export`. It writes one
    commit, or nothing.

    Old ids keep working as REFs. Importing a newer version of the source takes what changed there,
    and leaves edits made here alone.
    """
    workspace.store.required_tips()
    if source:
        limits.checked_name(source, "source")
    with explaining_write_failures(), _without_collecting(), TemporaryDirectory() as scratch:
        found, place = detect.recognise(_rereadable(path, Path(scratch)), format)
        reading = Reading(skip_bad, workspace.store.progress, allow_secret=workspace.allow_secret)
        source = reading.masked("--source", source)
        reading.source = f"{found.family}:{source}" if source else found.family
        batch = ImportBatch(found.read(place, reading), reading, Path(scratch, "records"))
        if not dry_run:
            refresh.catch_up(workspace)
        write = perform.write if dry_run else publishing.write
        imported = write(
            workspace, lambda writer: _write(writer, batch, found.name, source, dry_run, newest)
        )
    background.keep_going(workspace)
    return imported
