"""A ticket's fields as the texts of a form, and the way back for those that were touched."""

import csv
import re
from typing import Any, NamedTuple

from gitslop.errors import BadInput
from gitslop.model import typed
from gitslop.model.fields import Fields
from gitslop.tracker.bulk import printout
from gitslop.web.outcomes import Form


class Field(NamedTuple):
    label: str
    hint: str = ""
    rows: int = 0  # A field without rows has one line.


_REFS = "Handles or slugs, with commas"
_KNOWN = {
    "name": Field("Name", "What is to be done"),
    "details": Field("Details", "Markdown", 14),
    "acceptance": Field("Acceptance criteria", "One on each line", 4),
    "context": Field("Context", "A file, link or hint on each line", 2),
    "summary": Field("Summary", "The ticket in one line", 2),
    "next": Field("Next action", rows=2),
    "priority": Field("Priority"),
    "type": Field("Type", "Such as bug or feature"),
    "labels": Field("Labels", "With commas"),
    "owner": Field("Owner", "me, NAME or agent:NAME"),
    "parent": Field("Parent", "A handle or slug"),
    "blocked_by": Field("Blocked by", _REFS),
    "due": Field("Due", "Such as friday or 2030-05-17"),
    "defer": Field("Deferred until", "Such as 2d or monday"),
    "relates_to": Field("Related to", _REFS),
    "discovered_from": Field("Found in", _REFS),
}
# Any other field that `git slop edit` has comes last, under its own name.
EDITED = _KNOWN | {key: Field(key.capitalize()) for key in printout.KEYS if key not in _KNOWN}
NEW = {key: field for key, field in EDITED.items() if key in ("name", *Fields.__annotations__)}


def as_text(key: str, value: Any) -> str:
    """Write a value as its field holds it, which is how an untouched one comes back."""
    if key in printout.SETS:
        quoted = ('"{}"'.format(x.replace('"', '""')) if re.search('[,"]', x) else x for x in value)
        value = ", ".join(quoted)
    elif key in printout.LISTS:  # An item's further lines are indented.
        value = "\n".join(re.sub("\r\n?|\n", "\n  ", item) for item in value)
    line_break = "\n" if EDITED[key].rows else " "
    return re.sub("\r\n?|\n", line_break, str(value)).replace("\0", "\ufffd")


def items(text: str) -> list[str]:
    """Split at commas, except within double quotes."""
    try:
        parts = next(csv.reader([text], skipinitialspace=True))
    except csv.Error as error:
        raise BadInput(f"can't read the list {text!r:.60}: {error}") from None
    return [part.strip() for part in parts if part.strip()]


def _from_text(key: str, text: str) -> Any:
    if key in printout.SETS:
        return items(text)
    if key in printout.LISTS:
        found = (item.replace("\n  ", "\n").strip() for item in re.split("\n(?!  )", text))
        return list(filter(None, found))
    if key == "priority":
        return typed.value(key, text, int)
    return text if key == "details" and text.strip() else text.strip()


def changed(form: Form, before: printout.Form) -> printout.Form:
    """Return the values of the fields whose text differs from that of `before`."""
    return {
        key: _from_text(key, form.text(key))
        for key in EDITED
        if key in form and form.text(key) != as_text(key, before.get(key, ""))
    }
