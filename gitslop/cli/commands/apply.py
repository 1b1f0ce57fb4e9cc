import json
import re
import tomllib
from functools import partial
from typing import Annotated, Any

from gitslop.cli import rendering
from gitslop.cli.call import Call
from gitslop.cli.command import runs
from gitslop.cli.text import Page
from gitslop.errors import BadInput
from gitslop.model.arguments import Arg
from gitslop.model.text import limits, toml_keys
from gitslop.tracker.bulk import apply, variables
from gitslop.tracker.bulk.apply import Applied
from gitslop.tracker.tickets import inputs

_FILE_BYTES = 16 * limits.MIB


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {key!r} is given twice in one object")
        table[key] = value
    return table


def _entries(text: str) -> Any:
    is_json = re.match(r"\s*(\{|\[\s*[{\]])", text)
    try:
        found = (
            json.loads(text, object_pairs_hook=_without_repeats)
            if is_json
            else tomllib.loads(toml_keys.checked(text))
        )
    except (ValueError, RecursionError) as error:
        raise BadInput(f"that isn't valid {'JSON' if is_json else 'TOML'}: {error}") from None
    if isinstance(found, list):
        return found
    match list(found.items()):
        case [("ticket" | "tickets", list() as entries)]:
            return entries
    raise BadInput(
        f"its top level holds {', '.join(found) or 'nothing'}; write a [[ticket]] table for each "
        'ticket, or in JSON {"ticket": [...]}, and nothing else'
    )


def _render(dry_run: bool, page: Page, applied: Applied) -> None:
    verbs = ("Would create", "Would update") if dry_run else ("Created", "Updated")
    for verb, rows in zip(verbs, (applied.created, applied.updated), strict=True):
        for row in rows:
            rendering.outcome(page, verb, row)
    counts = ", ".join(f"{len(rows):,} {name}" for name, rows in applied)
    page.line(counts, "; a dry run, so nothing was written" * dry_run)


@runs("Shaping", apply.apply)
def apply_(
    call: Call,
    file: Annotated[str, Arg("TOML or JSON; - reads stdin", "FILE")],
    *,
    var: Annotated[list[str] | None, Arg("Replaces ${NAME}; repeats", "NAME=VALUE")] = None,
    **given: Any,
) -> Applied:
    """Create or update a whole graph from a file.

    The file has a [[ticket]] table for each ticket, with the fields of `new`, and its entries name
    each other by slug. It is written in one commit, or not at all. Applying it again updates the
    same tickets. An entry with the name or slug of someone else's ticket is exit 6.
    With --new it makes fresh tickets each time.
    """
    text = call.file(file, _FILE_BYTES)
    with inputs.naming("stdin" if file == "-" else file):
        entries = _entries(text)
    applied = apply.apply(call.workspace, entries, variables=variables.parsed(var or []), **given)
    return call.emit(applied, partial(_render, "dry_run" in given))
