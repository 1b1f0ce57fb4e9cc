"""The table of formats, and detecting which one a file, folder or repository holds."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gitslop.errors import BadInput
from gitslop.formats import files
from gitslop.formats.extract import Fields
from gitslop.formats.readers import beads, beads_mock, export, github, pdca, slopboss, slopwork
from gitslop.formats.reading import Reading
from gitslop.formats.records import Item


class Format(NamedTuple):
    name: str
    read: Callable[[Path, Reading], Iterator[Item]]
    find: Callable[[Path], Path | None] = lambda folder: None  # What to read in a folder.
    fits: Callable[[Fields], bool] | None = None  # For one JSON file: is this a record of it?

    @property
    def family(self) -> str:
        """The name in ids and events. Mock beads counts as beads, which it may grow into."""
        return self.name.removesuffix("-mock")


FORMATS = (
    Format("export", export.read, fits=export.fits),
    Format("github", github.read, fits=github.fits),
    Format("beads-mock", beads_mock.read, beads_mock.find, beads_mock.fits),
    Format("beads", beads.read, beads.find, beads.fits),
    Format("slopwork", slopwork.read, slopwork.find),
    Format("slopboss", slopboss.read, slopboss.find),
    Format("pdca", pdca.read, pdca.find),
)
NAMES = ", ".join(sorted(format.name for format in FORMATS))
_RECORDS_TRIED = 20
_OTHER_NAMES = {"gh": "github", "mock": "beads-mock", "work-pdca-loop": "pdca", "slop": "export"}


def _named(name: str) -> Format:
    wanted = name.lower().replace("_", "-")
    for format in FORMATS:
        if format.name == _OTHER_NAMES.get(wanted, wanted):
            return format
    raise BadInput(f"there is no format {name!r}; --from takes {NAMES}")


def _in_folder(folder: Path, formats: tuple[Format, ...]) -> tuple[Format, Path]:
    found = [(format, place) for format in formats if (place := format.find(folder))]
    if len(found) > 1:
        names = " and ".join(format.name for format, _ in found)
        raise BadInput(f"{folder} holds {names}; choose one with --from")
    if found:
        return found[0]
    lone = [*folder.glob("*.jsonl"), *folder.glob("*.json")]
    if len(lone) == 1:
        with suppress(BadInput):
            return _of_file(lone[0], formats)
    if folder.name == ".beads" or (folder / ".beads").is_dir():
        raise BadInput(
            "there is no issues.jsonl; write it with `bd export --include-memories -o .beads/issues.jsonl`"
        )
    raise BadInput(f"found no tracker in {folder}; name its file or folder. The formats: {NAMES}")


def _of_file(path: Path, formats: tuple[Format, ...]) -> tuple[Format, Path]:
    parts_of_a_folder = {"state.json": "pdca", "config.yaml": "slopwork", ".jsonc": "slopwork"}
    name = parts_of_a_folder.get(path.name) or parts_of_a_folder.get(path.suffix)
    for format in formats:
        if format.name == name and (folder := format.find(path.parent)):
            return format, folder
        if format.name == "slopboss" and format.find(path):
            return format, path
    trial = Reading(skip_bad=True, progress=lambda items, *_: items)
    with closing(files.objects(path, trial)) as objects:
        sample = [fields for _, fields in islice(objects, _RECORDS_TRIED)]
    with trial.opened(path) as stream:
        is_list = stream.read(1000).lstrip().startswith("[")
    for fields in sample:
        for format in formats:
            if format.fits and format.fits(fields) and (is_list or format.name != "beads-mock"):
                return format, path
    if not sample and formats is FORMATS and path.suffix in (".json", ".jsonl", ""):
        # Empty, or damaged throughout. Any reader of JSON will say which.
        return _named("beads"), path
    names = ", ".join(sorted(format.name for format in formats))
    raise BadInput(f"{path.name} is in none of these formats: {names}")


def recognise(path: Path, name: str | None) -> tuple[Format, Path]:
    """Return the format, and the file or folder to give its reader. `name` forces a format."""
    formats = (_named(name),) if name else FORMATS
    try:
        if path.is_dir():
            return _in_folder(path, formats)
        path.stat()
        return (formats[0], path) if name and formats[0].fits else _of_file(path, formats)
    except OSError as error:
        raise BadInput(f"can't read {error.filename or path}: {error.strerror}") from None
