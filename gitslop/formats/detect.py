"""The table of formats, and detecting which one a file, folder or repository holds."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gitslop.errors import BadInput
from gitslop.formats import files
from gitslop.formats.extract import Fields
from gitslop.formats.readers import (
    backlog_md,
    beads,
    beads_mock,
    checklist,
    export,
    github,
    jira,
    pdca,
    slopboss,
    slopwork,
    task_master,
)
from gitslop.formats.reading import Reading
from gitslop.formats.records import Item


class Format(NamedTuple):
    name: str
    read: Callable[[Path, Reading], Iterator[Item]]
    find: Callable[[Path], Path | None] = lambda folder: None  # What to read in a folder.
    fits: Callable[[Fields], bool] | None = None  # For one JSON file: is this a record of it?
    fits_text: Callable[[str], bool] | None = None  # For any other file: does it begin like one?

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
    Format("pdca", pdca.read, pdca.find),
    Format("task-master", task_master.read, task_master.find, task_master.fits),
    # The first that fits a file is taken, and the text of any of these may hold checkboxes.
    Format("jira", jira.read, fits_text=jira.fits),
    Format("backlog-md", backlog_md.read, backlog_md.find, fits_text=backlog_md.fits),
    Format("slopboss", slopboss.read, slopboss.find, fits_text=slopboss.fits),
    Format("checklist", checklist.read, checklist.find, fits_text=checklist.fits),
)
NAMES = ", ".join(sorted(format.name for format in FORMATS))
_RECORDS_TRIED = 20
_JSON = re.compile(r"\s*(\{|\[[\s\[]*([{\]]|$)|$)")  # Not a Markdown link, as in `[[toc]]`.
_OTHER_NAMES = {"gh": "github", "mock": "beads-mock", "work-pdca-loop": "pdca", "slop": "export"}
_OTHER_NAMES |= dict.fromkeys(("kiro", "spec-kit", "speckit", "markdown"), "checklist")
_OTHER_NAMES |= {"backlog": "backlog-md", "backlog.md": "backlog-md", "taskmaster": "task-master"}
_PARTS_OF_A_FOLDER = {"state.json": "pdca", "config.yaml": "slopwork", ".jsonc": "slopwork"}
_PARTS_OF_A_FOLDER |= {"config.yml": "backlog-md"}


def _named(name: str) -> Format:
    wanted = name.lower().replace("_", "-")
    for format in FORMATS:
        if format.name == _OTHER_NAMES.get(wanted, wanted):
            return format
    raise BadInput(f"there is no format {name!r}; --from takes {NAMES}")


def _in_folder(folder: Path, formats: tuple[Format, ...]) -> tuple[Format, Path]:
    found = [(format, place) for format in formats if (place := format.find(folder))]
    # A repository's specs are no rival to its tracker.
    found = [each for each in found if each[0].name != "checklist"] or found
    if len(found) > 1:
        names = " and ".join(format.name for format, _ in found)
        raise BadInput(f"{folder} holds {names}; choose one with --from")
    if found:
        return found[0]
    lone = [*folder.glob("*.jsonl"), *folder.glob("*.json")] or [*folder.glob("*.csv")]
    if len(lone) == 1:
        with suppress(BadInput):
            return _of_file(lone[0], formats)
    if folder.name == ".beads" or (folder / ".beads").is_dir():
        raise BadInput(
            "there is no issues.jsonl; write it with "
            "`bd export --include-memories -o .beads/issues.jsonl`"
        )
    raise BadInput(f"found no tracker in {folder}; name its file or folder. The formats: {NAMES}")


def _of_json(path: Path, is_list: bool) -> Format | None:
    with closing(files.objects(path, Reading.trial())) as objects:
        sample = [fields for _, fields in islice(objects, _RECORDS_TRIED)]
    for fields in sample:
        for format in FORMATS:
            if format.fits and format.fits(fields) and (is_list or format.name != "beads-mock"):
                return format
    return None


def _of_file(path: Path, formats: tuple[Format, ...]) -> tuple[Format, Path]:
    """Tell a file's format by its content. A format that the user named has to agree with that."""
    name = _PARTS_OF_A_FOLDER.get(path.name) or _PARTS_OF_A_FOLDER.get(path.suffix)
    for format in formats:
        if format.name == name and (folder := format.find(path.parent)):
            return format, folder
    text = files.beginning(path)
    is_json = path.suffix in (".json", ".jsonl") or _JSON.match(text)
    if is_json:
        found = _of_json(path, text.lstrip().startswith("["))
    else:
        found = next((each for each in FORMATS if each.fits_text and each.fits_text(text)), None)
        found = found or _of_json(path, is_list=False)  # Its first line may be damaged.
    named = formats[0] if len(formats) == 1 else None
    if found and named and found.family != named.family:
        raise BadInput(f"{path.name} is in the format {found.name}, not {named.name}; drop --from")
    if found:
        return named or found, path
    if is_json and named and named.fits:
        return named, path  # Its reader says what is wrong with the records.
    if is_json and not named and path.name == "tasks.json":
        return _named("task-master"), path
    if is_json and not named and next(files.objects(path, Reading.trial()), None) is None:
        return _named("beads"), path  # Empty, or damaged throughout. Any reader will say which.
    names = ", ".join(sorted(format.name for format in formats))
    hint = "; Jira's needs the columns Issue key and Summary, so export it in English"
    raise BadInput(
        f"{path.name} is in none of these formats: {names}{hint * (path.suffix == '.csv')}"
    )


def recognise(path: Path, name: str | None) -> tuple[Format, Path]:
    """Return the format, and the file or folder to give its reader. `name` forces a format."""
    formats = (_named(name),) if name else FORMATS
    try:
        if path.is_dir():
            return _in_folder(path, formats)
        return _of_file(path, formats)
    except OSError as error:
        raise BadInput(f"can't read {error.filename or path}: {error.strerror}") from None
