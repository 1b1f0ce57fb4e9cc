"""A source, read to its end before anything is written. Its records wait in a temporary file."""

import hashlib
import json
import pickle
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from gitslop.errors import BadInput
from gitslop.formats.reading import Reading
from gitslop.formats.records import File, Item, Listed, Log, Record, SourceLink
from gitslop.model import ids, lifecycle, times
from gitslop.model.text import limits


class Outline(NamedTuple):
    """The part of a record that stays in memory, for matching records to tickets."""

    key: str
    name: str | None
    slug: str | None
    created_at: str | None
    updated_at: str | None
    shared_key: bool
    closed: bool
    links: list[SourceLink]
    listed: Listed | None
    section: str | None  # The heading that it is listed under.
    stable_id: str | None
    position: int  # In the temporary file.


class ImportBatch:
    def __init__(self, items: Iterable[Item], reading: Reading, spool: Path) -> None:
        self.reading = reading
        self.outlines: dict[str, Outline] = {}
        self.memories: dict[str, Any] = {}
        self.logs: dict[str, list[int]] = {}
        self.files: list[File] = []
        self.latest = ""  # The latest time in the source, if its records have times.
        self._path = spool
        self._created_at_once: Counter[str] = Counter()
        with spool.open("wb") as self._spool:
            for item in items:
                if isinstance(item, File):
                    self.files.append(item)
                elif isinstance(item, Log):
                    self.logs.setdefault(item.id, []).append(self._put(pickle.dumps(item)))
                else:
                    try:
                        self._add(item)
                    except BadInput as error:
                        reading.bad(item.place, error)

    def digest(self) -> str:
        """Hash the records. The name and the layout of their file make no difference."""
        digest = hashlib.sha256(json.dumps(self.memories, sort_keys=True).encode())
        for key in sorted(self.outlines):
            record = self.load(self.outlines[key].position)
            content = [key, record.values, record.members, record.links, record.history]
            digest.update(json.dumps(content, sort_keys=True).encode())
        return digest.hexdigest()[:16]

    def _put(self, data: bytes) -> int:
        position = self._spool.tell()
        self._spool.write(data)
        return position

    def load(self, position: int) -> Any:
        # Opened anew, because forked workers would share one position in the file.
        with self._path.open("rb") as spool:
            spool.seek(position)
            return pickle.load(spool)

    def _keep_order(self, record: Record) -> None:
        """Set records with one creation time a microsecond apart, since listings sort by it."""
        if at := record.created_at:
            if earlier := self._created_at_once[at]:
                later = datetime.fromisoformat(at) + timedelta(microseconds=earlier)
                record.created_at = times.to_text(later)
            self._created_at_once[at] += 1

    def _add(self, record: Record) -> None:
        if record.key == ids.PROJECT and not record.members:
            limits.check_texts(record.values)
            self.memories |= record.values
            return
        limits.checked_name(record.key, "id")
        if name := record.values.get("name"):
            limits.checked_name(name)
        elif "name" in record.values:
            self.reading.report.add("records without a title are named by their id", record.key)
            record.values["name"] = record.key
        self._keep_order(record)
        data = pickle.dumps(record)
        if len(data) > limits.TEXT_BYTES:
            limits.check_texts([record.values, record.members, record.history])
            if len(data) > limits.LOG_WRITE_BYTES:
                raise BadInput(f"{record.key} is over the limit of 8 MiB for one ticket")
        if record.updated_at:
            named = (*(each["at"] for each in record.history), *(e.at for e in record.links))
            self.latest = max(self.latest, record.updated_at, *filter(None, named))
        if earlier := self.outlines.get(record.key):
            if "name" in record.values:
                self.reading.report.add("of repeated ids the newest was taken", record.key)
            if (record.updated_at or "") < (earlier.updated_at or ""):
                return
            if "name" not in record.values:
                self._spool.flush()
                record = _merged(self.load(earlier.position), record)
                data = pickle.dumps(record)
        self.outlines[record.key] = Outline(
            record.key,
            record.values.get("name"),
            record.slug,
            record.created_at,
            record.updated_at,
            record.shared_key,
            record.values.get("state") in lifecycle.CLOSED,
            record.links,
            record.listed,
            record.values.get("meta.section"),
            record.stable_id,
            self._put(data),
        )


def _merged(record: Record, later: Record) -> Record:
    """Add a record that has no name, such as a deletion, to the earlier one with the same key."""
    record.values |= later.values
    record.origins |= later.origins
    record.updated_at = later.updated_at
    return record
