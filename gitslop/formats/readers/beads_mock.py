"""Mock beads: one JSON list of issues, without times or priorities."""

from collections.abc import Iterator
from pathlib import Path

from gitslop.formats import files
from gitslop.formats.extract import Fields
from gitslop.formats.readers import beads
from gitslop.formats.reading import Reading
from gitslop.formats.records import Record
from gitslop.model.ticket import DEFAULT_PRIORITY


def find(folder: Path) -> Path | None:
    places = (folder / ".beads_mock" / "beads.json", folder / "beads.json")
    return next((path for path in places if path.is_file()), None)


def fits(first: Fields) -> bool:
    of_real_beads = {"_type", "priority", "issue_type", "created_at", "updated_at"}
    return "id" in first and beads.fits(first) and of_real_beads.isdisjoint(first)


def read(path: Path, reading: Reading) -> Iterator[Record]:
    for place, fields in files.objects(path, reading):
        yield from reading.converted(place, beads.issue, place, fields, reading, DEFAULT_PRIORITY)
