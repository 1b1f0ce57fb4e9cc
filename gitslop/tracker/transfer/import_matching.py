"""Finding the ticket for each record of a source, choosing its slug, and resolving its links."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from gitslop.errors import BadInput
from gitslop.formats.reading import ImportReport
from gitslop.formats.records import Origin, Record, SourceLink
from gitslop.model import ids, lifecycle
from gitslop.model.derived.mirror import Mirror
from gitslop.model.events import member_key
from gitslop.model.text import slugs
from gitslop.model.text.redaction import PLACEHOLDER
from gitslop.model.ticket import Ticket
from gitslop.store.tree import layout
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.transfer.import_batch import ImportBatch, Outline
from gitslop.tracker.transfer.import_lists import ListMatching

_STORED_ON_TARGET = {"blocks": "blocked_by", "child": "parent"}
_WAITS = ("all_children", "any_child")
_DAY = 86400
_QUARTER_HOUR = 900  # Time zones differ by multiples of it.


def _created_together(outline: Outline, ticket: Ticket) -> bool:
    """Whether the record and the ticket have the same creation time.

    A tracker that migrates its database may round times, or shift them by a time zone.
    """
    first = ticket.events[0]
    if not (outline.shared_key and outline.created_at) or first.get("undated"):
        return True
    apart = datetime.fromisoformat(outline.created_at) - datetime.fromisoformat(first["at"])
    seconds = abs(apart.total_seconds())
    shifted = seconds < _DAY and (seconds + 1) % _QUARTER_HOUR <= 2
    return seconds <= 1 or (
        shifted and any(w.value == outline.name for w in ticket.history("name"))
    )


def _second_of_quarter_hour(at: str) -> int:
    return int(datetime.fromisoformat(at).timestamp()) % _QUARTER_HOUR


class Matching:
    """Does all its queries when it is made, so that `resolve_links` needs no index."""

    def __init__(self, reader: Reader, batch: ImportBatch, report: ImportReport) -> None:
        self._reader, self._batch, self._report = reader, batch, report
        self._source = batch.reading.source
        self._tracker_is_empty = not reader.index.value("SELECT 1 FROM tickets")
        self.ids: dict[str, str] = {}
        self.new: set[str] = set()
        self.slugs: dict[str, str] = {}  # For new tickets, and where the source changed one.
        self._taken = {slugs.normal(key) for key in batch.outlines}
        self._numbers: dict[str, int] = {}
        self._earlier: dict[str, str | None] = {}  # Link targets that aren't in this source.
        self._incoming: dict[str, list[SourceLink]] = {}
        self._children: dict[str, list[str]] = {}
        # Tickets with a redacted alias and their creation times, by `_second_of_quarter_hour`.
        self._lost_an_alias: dict[int, dict[str, str]] = {}
        sql = "SELECT id, created_at FROM names JOIN tickets ON id = ticket"
        for id, created in reader.index.all(
            f"{sql} WHERE kind = 'alias' AND names.name = ?", PLACEHOLDER
        ):
            self._lost_an_alias.setdefault(_second_of_quarter_hour(created), {})[id] = created
        self.removed: dict[str, Record] = {}  # By ticket id, for tasks that left their list.
        self.kept_title: set[str] = set()  # The keys of listed tasks that were at most reworded.
        self.copies: list[tuple[str, str]] = []  # A new list, and an earlier one with its tasks.
        self._match_lists()
        # Oldest first, so that a later version of the source numbers its slugs the same way.
        for outline in sorted(batch.outlines.values(), key=lambda each: each.created_at or ""):
            self.ids[outline.key] = id = self.ids.get(outline.key) or self._identify(outline)
            if slug := self._slug(outline, id):
                self.slugs[outline.key] = slug
            for link in outline.links:
                if link.target not in batch.outlines:
                    ours = (
                        t.id
                        for t in self._with_alias(link.target)
                        if self._is_from_this_source(t, link.target)
                    )
                    self._earlier[link.target] = next(ours, None)
                if link.kind in _STORED_ON_TARGET:
                    back = link._replace(kind=_STORED_ON_TARGET[link.kind], target=outline.key)
                    self._incoming.setdefault(link.target, []).append(back)
                elif link.kind == "parent":
                    self._children.setdefault(link.target, []).append(outline.key)

    def _match_lists(self) -> None:
        lists: dict[str, list[Outline]] = {}
        for outline in self._batch.outlines.values():
            if outline.listed:
                lists.setdefault(outline.listed.name, []).append(outline)
        for name, outlines in lists.items():
            matching = ListMatching(self._reader, self._source, outlines, self._exists)
            self.ids |= matching.ids
            self.kept_title |= matching.kept_title
            self.copies += [(name, other) for other in matching.copy_of if other not in lists]
            self.new.update(id for id in matching.ids.values() if not self._exists(id))
            if outlines[0].listed and outlines[0].listed.in_sequence:
                self._wait_past_closed(outlines)
            if not self._batch.reading.skipped:  # A damaged task wasn't removed.
                self.removed |= matching.removed()

    def _wait_past_closed(self, outlines: list[Outline]) -> None:
        """Where a whole step is closed, here or in the list, wait for what it waited for too."""
        closed = {
            each.key
            for each in outlines
            if each.closed
            or (
                self.ids[each.key] not in self.new
                and self._reader.view.ticket(self.ids[each.key]).state in lifecycle.CLOSED
            )
        }
        live_before: dict[str, list[SourceLink]] = {}
        for outline in outlines:
            step = [link for link in outline.links if link.kind == "blocked_by"]
            live = [link for link in step if link.target not in closed]
            if step and not live:
                live = live_before.get(step[0].target, [])
                if outline.key not in closed:
                    self._incoming.setdefault(outline.key, []).extend(live)
            live_before[outline.key] = live

    def _with_alias(self, key: str, created: str | None = None) -> Iterator[Ticket]:
        """Find the tickets that earlier imports, from any source, gave this key as an alias."""
        if not self._tracker_is_empty:
            sql = "SELECT ticket FROM names WHERE kind = 'alias' AND name = ? ORDER BY 1"
            found = self._reader.index.column(sql, slugs.normal(key))
            yield from map(
                self._reader.view.ticket, found or self._with_redacted_alias(key, created)
            )

    def _with_redacted_alias(self, key: str, created: str | None) -> Iterator[str]:
        """Find the tickets that had this alias until it was redacted, by deriving their ids."""
        seconds = list(self._lost_an_alias)
        if seconds and created:  # Only try those that `_created_together` could accept.
            seconds = [(_second_of_quarter_hour(created) + n) % _QUARTER_HOUR for n in (-1, 0, 1)]
        for second in seconds:
            candidates = self._lost_an_alias.get(second, {})
            yield from (id for id, at in candidates.items() if self._derives_from(id, key, at))

    def _derives_from(self, ticket_id: str, key: str, created: str) -> bool:
        return ticket_id in (self._derived(key, created), self._derived(key, None))

    def _is_from_this_source(self, ticket: Ticket, key: str) -> bool:
        spellings = (key, unicodedata.normalize("NFD", key))  # As some file systems name folders.
        return ticket.events[0].get("source") == self._source and (
            any(ticket.has("aliases", each) for each in spellings)
            or self._derives_from(ticket.id, key, ticket.created_at)
        )

    def _derived(self, key: str, created: str | None) -> str:
        return ids.derived_id("t", self._source, key, (created or "")[: len("YYYY-MM-DDThh:mm:ss")])

    def _exists(self, ticket_id: str) -> bool:
        """A damaged log counts, so that it is reported rather than written over."""
        sql = "SELECT 1 FROM tickets WHERE id = ? UNION ALL SELECT 1 FROM problems WHERE path = ?"
        return bool(self._reader.index.value(sql, ticket_id, layout.log_path(ticket_id)))

    def _identify(self, outline: Outline) -> str:
        key = outline.key
        derived = self._derived(key, outline.created_at if outline.shared_key else None)
        if self._exists(derived):
            return derived
        # An earlier list of GitHub issues may not have said which repository they are in.
        if "#" in key:
            bare = key[key.index("#") :]
            if self._exists(dated := self._derived(bare, outline.created_at)):
                return dated
            undated = self._derived(bare, None)
            if self._exists(undated) and self._reader.view.ticket(undated).name == outline.name:
                return undated
        namesakes = list(self._with_alias(key, outline.created_at))
        for ticket in namesakes:
            if not outline.shared_key and Mirror.of(ticket):  # It was published as this issue.
                return ticket.id
            if self._is_from_this_source(ticket, key) and _created_together(outline, ticket):
                return ticket.id
        for ticket in self._with_alias(outline.stable_id) if outline.stable_id else ():
            if ticket.events[0].get("source") == self._source and _created_together(
                outline, ticket
            ):
                return ticket.id
        if namesakes:
            self._report.add("ids that another project has too now fit both tickets", key)
        self.new.add(derived)
        return derived

    def _wanted_slug(self, outline: Outline) -> str:
        if outline.slug:
            with suppress(BadInput):
                return slugs.checked(outline.slug)
        return slugs.from_name(outline.name or f"{outline.key} deleted")

    def _free_slug(self, wanted: str) -> str:
        slug = wanted
        while slug in self._taken or (not self._tracker_is_empty and self._reader.candidates(slug)):
            self._numbers[wanted] = number = self._numbers.get(wanted, 1) + 1
            slug = f"{wanted}-{number}"
        self._taken.add(slug)
        return slug

    def _slug(self, outline: Outline, ticket_id: str) -> str | None:
        if ticket_id in self.new:
            return self._free_slug(self._wanted_slug(outline))
        if not outline.slug:
            return None
        wanted, ticket = self._wanted_slug(outline), self._reader.view.ticket(ticket_id)
        given = [write.value for write in ticket.history("slug") if "source" in write.event]
        if given and re.fullmatch(rf"{re.escape(wanted)}(-\d+)?", str(given[-1])):
            return None
        return wanted if wanted == ticket.slug else self._free_slug(wanted)

    def _expanded(self, key: str, links: list[SourceLink]) -> Iterator[SourceLink]:
        """Yield the links to store on this ticket, with each wait turned into blockers."""
        for link in (*links, *self._incoming.get(key, ())):
            if link.kind in _WAITS:
                yield link._replace(kind="relates_to")
                children = [child for child in self._children.get(link.target, ()) if child != key]
                closed = (self._batch.outlines[child].closed for child in children)
                if link.kind == "all_children" or not any(closed):
                    yield from (link._replace(kind="blocked_by", target=each) for each in children)
            elif link.kind not in _STORED_ON_TARGET or link.target not in self.ids:
                yield link

    def resolve_links(self, record: Record, report: ImportReport) -> None:
        """Turn the record's links into its parent and edges. Links to nothing go to `meta`."""
        own, missing, other_parents = self.ids[record.key], [], []
        for kind, key, at, actor in self._expanded(record.key, record.links):
            target = self.ids.get(key) or self._earlier.get(key)
            if target is None or target == own or kind in _STORED_ON_TARGET:
                missing.append({"type": kind, "id": key})
                case = f"{record.key} {kind.replace('_', ' ')} {key or '(nothing)'}"
                report.add("links to missing tickets were kept in meta", case)
                continue
            if kind == "parent" and record.values.get("parent") not in (None, target):
                report.add("further parents became relations", f"{key} of {record.key}")
                other_parents.append(key)
                kind = "relates_to"
            if kind == "parent":
                record.values["parent"] = target
            else:
                record.members.setdefault(kind, []).append(target)
            if at or actor:
                stored = kind if kind == "parent" else member_key(kind, target)
                record.origins.setdefault(stored, Origin("ticket.updated", at, actor))
        if record.complete or record.links:
            record.keep_in_meta({"missing_links": missing, "other_parents": other_parents})
