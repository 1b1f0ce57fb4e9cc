"""Checking the fields that a user gives, and turning them into one change."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, time
from typing import Any

from typing_extensions import TypedDict

from gitslop.errors import BadInput, SlopError
from gitslop.model import fields, times
from gitslop.model.events import Change
from gitslop.model.fields import Changes
from gitslop.model.text import limits, slugs
from gitslop.model.ticket import Ticket
from gitslop.store.caches.keys import caseless
from gitslop.tracker import parameters
from gitslop.tracker.core.listing import known
from gitslop.tracker.core.reader import Reader

SLUG_OR_NUMBERED = "slug = ?1 OR slug > ?1 || '-0' AND slug < ?1 || '-:'"
LINKS = ("blocked_by", "blocks", "relates_to", "discovered_from")


class _Spec(TypedDict, total=False):
    summary: str
    details_md: str
    acceptance: list[str]
    context: list[str]
    meta: dict[str, Any]
    v: int


def said(text: str, what: str) -> str:
    """The text, unless it is blank."""
    if not text.strip():
        raise BadInput(f"the {what} is empty; give a few words")
    return text


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Say where in a larger input a failure lies."""
    try:
        yield
    except SlopError as error:
        raise type(error)(f"{place}: {error}") from None


def _from_spec(text: str) -> dict[str, Any]:
    """A JSON object gives several fields. Any other text is the details."""
    limits.check_texts(text, "spec")
    try:
        parsed = json.loads(text.removeprefix("\ufeff"))
    except RecursionError:
        raise BadInput(f"the spec is nested deeper than the limit of {limits.META_DEPTH}") from None
    except ValueError as error:
        if re.match(r'\ufeff?\s*\{\s*"', text):
            raise BadInput(f"the spec begins like JSON, but isn't valid: {error}") from None
        parsed = None
    if not isinstance(parsed, dict):
        return {"details": text}
    with naming("in the spec"):
        parameters.check_fields(parsed, _Spec.__annotations__)
    return {key.removesuffix("_md"): value for key, value in parsed.items() if key != "v"}


def expanded(given: Mapping[str, Any], allowed: type = Changes) -> dict[str, Any]:
    """The fields that were given, checked against `allowed`, with those of `spec` among them."""
    found = {key: value for key, value in given.items() if value is not None}
    found = parameters.check_fields(found, allowed.__annotations__)
    if "spec" in found:
        spec = _from_spec(str(found.pop("spec")))
        if twice := spec.keys() & found.keys():
            raise BadInput(f"{min(twice)} is given twice, once in the spec; keep one")
        found.update(spec)
    for name, field in fields.ARGUMENTS.items():
        if name in found and field.cleared_by and found.get(field.cleared_by):
            raise BadInput(f"{name} and {field.cleared_by} contradict each other; keep one")
    return found


def signed(items: Sequence[str]) -> dict[str, bool]:
    """For each name, whether to add it (`x`, `+x`) or remove it (`-x`)."""
    return {item[1:] if item[:1] in "+-" else item: item[:1] != "-" for item in items}


def labels(reader: Reader, ticket: Ticket, given: Sequence[str]) -> dict[str, bool]:
    """For each label, whether to add or remove it. One that the ticket has matches in any case."""
    wanted = signed(known.labels(reader, given))
    had = ticket.members("labels")
    found: dict[str, bool] = {}
    # Removals come first, so that `-bug` with `+Bug` changes the spelling.
    for text, add in sorted(wanted.items(), key=lambda item: item[1]):
        label = limits.checked_name(text, "label")
        same = [each for each in (*had, *found) if caseless(each) == caseless(label)]
        if add:
            found[next((each for each in same if found.get(each, True)), label)] = True
        else:
            found |= dict.fromkeys(same or [label], False)
    return found


def with_signs(wanted: Mapping[str, bool]) -> list[str]:
    return [f"{'+' if add else '-'}{name}" for name, add in wanted.items()]


def dated(table: Mapping[str, Any]) -> dict[str, Any]:
    """The table with its dates as text. TOML lets people write a date without quotes."""
    dates = {
        name: when.isoformat()
        for name, field in fields.ARGUMENTS.items()
        if field.kind in (fields.TIME, fields.DEADLINE)
        and isinstance(when := table.get(name), date | time)
    }
    return {**table, **dates}


def free_slug(reader: Reader, slug: str) -> str:
    """The slug, with a number appended if it is taken."""
    sql = f"SELECT slug FROM tickets WHERE {SLUG_OR_NUMBERED}"
    aliased = "SELECT name FROM names WHERE kind = 'alias' AND name = ?"
    return slugs.first_free(
        slug, {*reader.index.column(sql, slug), *reader.index.column(aliased, slug)}
    )


def _parsed(given: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, field in fields.ARGUMENTS.items():
        if field.cleared_by and given.get(field.cleared_by):
            found[field.key] = None
        elif name in given:
            empty = given[name] is False or given[name] in ("", [])
            clears = empty and not (field.required or field.cleared_by)
            found[field.key] = None if clears else field.kind.parse(given[name])
    found |= {f"meta.{key}": None for key in given.get("clear_meta", ())}
    for key, value in given.get("meta", {}).items():
        found[f"meta.{limits.checked_name(key, 'meta key')}"] = limits.meta_text(value)
    return found


def values(reader: Reader, ticket: Ticket, given: dict[str, Any]) -> dict[str, Any]:
    """The single-valued fields to write, by stored name. `None` clears one."""
    if "owner" in given:
        given = given | {"owner": known.actor(reader.workspace, given["owner"])}
    found = _parsed(given)
    if (slug := found.get("slug")) and slug != ticket.get("slug"):
        found["slug"] = free_slug(reader, slug)
        if found["slug"] != slug:
            reader.warn(f"the slug {slug} is taken, so this ticket is {found['slug']}")
    if "parent" in given:
        found["parent"] = reader.resolve_parent(given["parent"])
        if (left := ticket.get("parent")) not in (None, found["parent"]):
            moved, old = reader.handle(ticket.id), reader.handle(left)
            reader.warn(
                f"{moved} moved out of {old}, as a ticket has one parent; to add a ticket to a "
                "milestone and leave it in place, use --blocks MILESTONE"
            )
    until = found.get("defer_until")
    if until and until < times.now() and until != ticket.get("defer_until"):
        reader.warn(f"{given['defer']} has passed, so the deferral holds nothing back")
    # If a rival value is `plan`, that clone has started the cycle already.
    stages = [write.value for write in ticket.heads("stage")]
    if found.get("stage") == "plan" and ticket.get("stage") == "act" and "plan" not in stages:
        found["cycle"] = ticket.get("cycle", 1) + 1
    return found


def change_of(
    ticket: Ticket, values: dict[str, Any], members: dict[str, dict[str, bool]] | None = None
) -> Change:
    """The change that gives the ticket these values and members, less what it has already."""
    change: Change = {}
    for key, value in values.items():
        standing = [write.value for write in ticket.heads(key)] or [None]
        if any(other != value for other in standing):
            if value is None:
                change.setdefault("unset", []).append(key)
            else:
                change.setdefault("set", {})[key] = value
    for field, wanted in (members or {}).items():
        for member, present in wanted.items():
            if ticket.has(field, member) != present:
                side = change.setdefault("add", {}) if present else change.setdefault("remove", {})
                side.setdefault(field, []).append(member)
    return change
