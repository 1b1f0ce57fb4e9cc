"""Building the events that bring a ticket up to date with its record. Every clone gets the same.

A record is compared with what earlier imports wrote, never with edits made here. So only what
changed in the source is written, and the fold lets edits made here outrank it.

Events that set the record's fields carry `as_of`, the date of the whole source. Events from the
record's history, such as comments, don't.
"""

import json
from collections import Counter
from datetime import datetime, timedelta
from typing import Any, cast

from gitslop.formats.reading import ImportReport
from gitslop.formats.records import NOBODY, Origin, PastEvent, Record
from gitslop.model import ids, registers, times
from gitslop.model.events import SET_FIELDS, Event, member_key, writes
from gitslop.model.registers import Write
from gitslop.model.text import credentials
from gitslop.model.text.redaction import PLACEHOLDER, is_blank, withheld
from gitslop.model.ticket import DEFAULT_PRIORITY, Ticket
from gitslop.tracker.transfer.import_versions import Version

_canonical = json.JSONEncoder(sort_keys=True).encode


class EventBuilder:
    def __init__(self, ticket: Ticket, source: str, version: Version, now: str) -> None:
        """`now` is when the source is imported."""
        self.events: list[Event] = []
        self.changed: list[str] = []  # The keys that got other values.
        self._ticket, self._source, self._now = ticket, source, now
        self._as_of, self._is_newest = version.as_of, version.first_seen is not None
        self._clock = ticket.events[-1]["clock"] if ticket.events else 0
        self._earlier = [event for event in ticket.events if event.get("source") == source]
        self._withheld = withheld(ticket.events)
        self._heads: dict[str, list[Write]] = {
            key: registers.unreplaced(history)
            for key, history in registers.by_key(self._earlier).items()
        }

    @property
    def changes_ticket(self) -> bool:
        """False if there are no events, or they only record a later `updated_at`."""
        return bool(self.changed) or any("as_of" not in event for event in self.events)

    def _replaced_by(self, event: Any) -> list[str]:
        heads = self._heads
        return sorted({w.event["id"] for key, _ in writes(event) for w in heads.get(key, ())})

    def _append(self, fields: dict[str, Any]) -> None:
        event = cast(Event, fields)
        self._clock += 1
        event["clock"], event["source"] = self._clock, self._source
        # Commits from before this time must not close a ticket that the import made or reopened.
        if not self.events or (self._ticket.events and "state" in event.get("set", ())):
            fields["imported_at"] = self._now
        for key, value in writes(event):
            self._heads[key] = [Write(event, value)]
        self.events.append(event)

    def _imported_value(self, key: str) -> Any:
        return registers.outranking(self._heads[key])[-1].value if key in self._heads else None

    def create(self, record: Record, slug: str, followed_by: int) -> None:
        """Add the ticket's first event.

        It holds few fields, because it has the same id whichever version of the source a clone
        saw. `followed_by` counts the records after this one, which orders a source without times.
        """
        named = (record.updated_at, *(origin.at for origin in record.origins.values()))
        values = {
            "name": record.values.get("name") or record.key,
            "slug": slug,
            "state": "open",
            "priority": record.values.get("priority", DEFAULT_PRIORITY),
        }
        event: dict[str, Any] = {
            "id": ids.derived_id("e", self._ticket.id),
            "verb": "ticket.created",
            "at": record.created_at,
            "actor": record.creator or NOBODY,
            "set": values,
        }
        if not record.created_at:
            seen = datetime.fromisoformat(self._as_of) - timedelta(microseconds=followed_by)
            event |= {"at": min([times.to_text(seen), *filter(None, named)]), "undated": True}
        self._append(event)
        # These are written again with `as_of`, so that they rank against other versions.
        for key in ("name", "state", "priority"):
            self._heads[key] = [Write(cast(Event, event), None)]

    def _is_held_unmasked(self, past_event: dict[str, Any]) -> bool:
        """Whether the ticket has this event from before masking changed its text, and so its id."""
        said = [past_event.get("note"), past_event.get("question")]
        return credentials.MASK_START in str(said) and any(
            credentials.is_masked_copy(said, [event.get("note"), event.get("question")])
            for event in self._earlier
        )

    def _add_history(self, history: list[PastEvent], created: str, *, writing: bool) -> None:
        """Add the past events that the ticket lacks. Those that set fields need `writing`."""
        held = {event["id"] for event in self._ticket.events}
        repeats: Counter[str] = Counter()
        for past_event in sorted(history, key=lambda each: each["at"]):
            event = cast(dict[str, Any], past_event)
            if "id" not in event:
                # Neither a comment's number nor its exact time survives a change of database.
                said = f"{event['actor']}\0{event['note']}"
                repeats[said] += 1
                event["id"] = ids.derived_id("e", self._ticket.id, said, str(repeats[said]))
            if event["id"] in held or self._is_held_unmasked(event):
                continue
            if "set" in event or "unset" in event:
                if not writing:
                    continue
                if replaces := self._replaced_by(event):
                    event["replaces"] = replaces
            held.add(event["id"])
            event["at"] = event["at"] or created
            self._append(event)

    def _differences(self, record: Record) -> dict[str, Any]:
        wanted = dict(record.values)
        for field, members in record.members.items():
            wanted |= {member_key(field, member): True for member in members}
        for key, heads in self._heads.items():
            field = key.partition(":")[0]
            # A field that the record lacks is unset, unless only a past event wrote it.
            stated = any("as_of" in write.event for write in heads)
            covered = record.complete or field in record.members
            # Old ids keep working, except numbers in a list, which other tasks may have now.
            lasting = field == "slug" or (field == "aliases" and not record.listed)
            if stated and covered and not lasting:
                wanted.setdefault(key, None)
        return {
            key: value
            for key, value in wanted.items()
            if value != self._imported_value(key)
            and not self._was_redacted(key)
            and not credentials.is_masked_copy(value, self._imported_value(key))
        }

    def _was_redacted(self, key: str) -> bool:
        if key not in self._heads:
            return key.startswith(self._withheld)
        if not any(write.event.get("redacted") for write in self._heads[key]):
            return False
        return self._imported_value(key) is None or PLACEHOLDER in str(self._imported_value(key))

    def _add_fields(self, origin: Origin, values: dict[str, Any], version: str) -> None:
        event: dict[str, Any] = {"verb": origin.verb, "actor": origin.actor or NOBODY}
        for key, value in sorted(values.items()):
            field, _, member = key.partition(":")
            if field in SET_FIELDS:
                side = event.setdefault("add" if value else "remove", {})
                side.setdefault(field, []).append(member)
            elif value is None:
                event.setdefault("unset", []).append(key)
            else:
                event.setdefault("set", {})[key] = value
        if replaces := self._replaced_by(event):
            event["replaces"] = replaces
        event["id"] = ids.derived_id("e", self._ticket.id, self._source, version, _canonical(event))
        self._append(event | {"at": origin.at, "as_of": self._as_of})

    def bring_up_to(self, record: Record, report: ImportReport) -> None:
        """Add the record's new history, and then the fields that changed in the source."""
        stated = [(e["at"], str(e.get("as_of"))) for e in self._earlier if "as_of" in e]
        seen_at, seen_as_of = max(stated, default=("", ""))
        if record.updated_at:
            older = (record.updated_at, self._as_of) < (seen_at, seen_as_of)
        else:
            latest = max((as_of for _, as_of in stated), default="")
            older = self._as_of < latest and not self._is_newest
            # Events may be dated ahead of our clock.
            self._as_of = max(self._as_of, latest) if self._is_newest else self._as_of
            # A redacted event may have lost labels, and without times this may be the same file.
            if any(map(is_blank, self._earlier)):
                self._withheld += ("labels:",)
        created = next((event["at"] for event in self._ticket.events or self.events), self._as_of)
        self._add_history(record.history, created, writing=not older)
        differences = self._differences(record)
        if older and differences:
            advice = "" if record.updated_at else "; --newest takes this one"
            report.add(
                f"left as they are, since a newer version was imported before{advice}", record.key
            )
        if older:
            return
        # Importing the same file again must not bring back the labels of a redacted event.
        if self._as_of <= seen_as_of and any(event.get("redacted") for event in self._earlier):
            return
        self.changed = list(differences)
        for key, value in differences.items() if self._ticket.events else ():
            edits = (write for write in self._ticket.heads(key) if "source" not in write.event)
            if any(write.value != value for write in edits):
                report.add("edits made here outrank the source's changes", f"{key} of {record.key}")
        self._add_differences(record, differences, max(created, seen_at), seen_at)

    def _add_differences(
        self, record: Record, differences: dict[str, Any], earliest: str, seen_at: str
    ) -> None:
        """Add an event for each origin. `seen_at` is the time of the version imported before."""
        last = Origin("ticket.imported", record.updated_at or max(self._as_of, earliest))
        groups: dict[Origin, dict[str, Any]] = {}
        for key, value in differences.items():
            origin = last
            if given := record.origins.get(key):
                # Keep the time between that of the version before and that of this one.
                at = min(max(given.at or "~", earliest), str(last.at))
                origin = given._replace(at=at)
            groups.setdefault(origin, {})[key] = value
        if record.updated_at and record.updated_at > max([seen_at, *(str(m.at) for m in groups)]):
            groups[last] = {}  # So that a version from in between is known to be older.
        for origin in sorted(groups, key=lambda each: (each.at, each is not last, str(each))):
            self._add_fields(origin, groups[origin], record.updated_at or "")
        if groups and self._ticket.id != ids.PROJECT:
            self._name_version(record)

    def _name_version(self, record: Record) -> None:
        """List on the last event the others that make up this version. See model/imports.py."""
        last = cast(dict[str, Any], self.events[-1])
        heads = (write.event for each in self._heads.values() for write in each)
        last["stands_with"] = sorted({e["id"] for e in heads if "as_of" in e} - {last["id"]})
        if not record.complete:
            last["covers"] = sorted(
                key for key in (*record.values, *record.members) if "." not in key
            )
