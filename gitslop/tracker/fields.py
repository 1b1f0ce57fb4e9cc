"""A ticket's fields as users give them, checked and turned into one change."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from gitslop.errors import BadInput
from gitslop.model import limits, slugs, times
from gitslop.model.base import stored_actor
from gitslop.model.events import Change, Stage, State
from gitslop.model.ticket import Ticket
from gitslop.tracker.reader import Reader

_EXTERNAL = re.compile(r"[a-z][a-z0-9_-]*:\S+")
_LISTS = (
    *("acceptance", "context", "labels", "clear_meta"),
    *("blocks", "blocked_by", "relates_to", "discovered_from"),
)


class Fields(TypedDict, total=False):
    """What `new` and `update` share. Labels and edges add, or with a leading `-` remove."""

    summary: str | None
    details: str | None
    acceptance: list[str] | None
    context: list[str] | None
    spec: str | None
    priority: int | None
    labels: list[str] | None
    owner: str | None
    slug: str | None
    parent: str | None
    blocks: list[str] | None
    blocked_by: list[str] | None
    relates_to: list[str] | None
    discovered_from: list[str] | None
    meta: dict[str, Any] | None
    defer: str | None
    adhoc: bool | None


class Changes(Fields, total=False):
    name: str | None
    clear_owner: bool
    clear_parent: bool
    clear_meta: list[str] | None
    undefer: bool
    state: State | None
    progress: str | None
    next: str | None
    stage: Stage | None


@with_config(ConfigDict(strict=True, extra="forbid"))
class _Spec(TypedDict, total=False):
    summary: str
    details_md: str
    acceptance: list[str]
    context: list[str]
    meta: dict[str, Any]
    v: int


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ")


def _from_spec(text: str) -> dict[str, Any]:
    """A JSON object gives several fields. Any other text is the details."""
    limits.check_texts(text, "spec")
    try:
        parsed = json.loads(text)
    except RecursionError:
        raise BadInput(f"the spec is nested deeper than the limit of {limits.META_DEPTH}") from None
    except ValueError as error:
        if re.match(r'\s*\{\s*"', text):
            raise BadInput(f"the spec begins like JSON, but isn't valid: {error}") from None
        parsed = None
    if not isinstance(parsed, dict):
        return {"details": text}
    try:
        spec = TypeAdapter(_Spec).validate_python(parsed)
    except ValidationError as error:
        raise BadInput(f"in the spec, {first_problem(error)}") from None
    return {key.removesuffix("_md"): value for key, value in spec.items() if key != "v"}


def expanded(given: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that were given, with those of `spec` among them."""
    if unknown := given.keys() - Changes.__optional_keys__:
        raise BadInput(f"there is no field {min(unknown)!r}")
    found = {key: value for key, value in given.items() if value is not None}
    for key, value in found.items():
        if isinstance(value, str) and key in _LISTS:
            raise BadInput(f"{key} takes a list, not one text")
    if "spec" in found:
        spec = _from_spec(str(found.pop("spec")))
        if twice := spec.keys() & found.keys():
            raise BadInput(f"{min(twice)} is given twice, once in the spec; keep one")
        found.update(spec)
    for field, clear in (
        ("owner", "clear_owner"),
        ("parent", "clear_parent"),
        ("defer", "undefer"),
    ):
        if field in found and found.get(clear):
            raise BadInput(f"{field} and {clear} contradict each other; keep one")
    return found


def signed(items: Sequence[str]) -> dict[str, bool]:
    """For each name, whether to add it (`x`, `+x`) or remove it (`-x`)."""
    return {item[1:] if item[:1] in "+-" else item: item[:1] != "-" for item in items}


def resolve_parent(reader: Reader, ref: str) -> str:
    if _EXTERNAL.fullmatch(ref) and not reader.candidates(ref):
        return limits.checked_name(ref, "parent")
    return reader.resolve(ref)


def free_slug(reader: Reader, slug: str) -> str:
    sql = "SELECT slug FROM tickets WHERE slug = ?1 OR slug > ?1 || '-0' AND slug < ?1 || '-:'"
    aliased = "SELECT name FROM names WHERE kind = 'alias' AND name = ?"
    return slugs.first_free(
        slug, {*reader.index.column(sql, slug), *reader.index.column(aliased, slug)}
    )


def values(reader: Reader, ticket: Ticket, given: dict[str, Any]) -> dict[str, Any]:
    """The single-valued fields to write, by stored name. `None` clears one."""
    found = {key: given[key] for key in given.keys() & {"acceptance", "context", "adhoc"}}
    for key, stored in (("summary",) * 2, ("details", "details_md"), ("next", "next_action")):
        if key in given:
            found[stored] = given[key] or None
    if "name" in given:
        found["name"] = limits.checked_name(given["name"])
    if "priority" in given:
        if given["priority"] not in range(5):
            raise BadInput(f"the priority is {given['priority']!r}; use 0 (urgent) to 4")
        found["priority"] = given["priority"]
    if "slug" in given:
        slug = slugs.checked(given["slug"])
        found["slug"] = slug if slug == ticket.get("slug") else free_slug(reader, slug)
        if found["slug"] != slug:
            reader.warn(f"the slug {slug} is taken, so this ticket is {found['slug']}")
    if "owner" in given:
        found["owner"] = stored_actor(limits.checked_name(given["owner"], "owner"))
    if "parent" in given:
        found["parent"] = resolve_parent(reader, given["parent"])
    if "defer" in given:
        found["defer_until"] = times.parse_when(given["defer"], future=True)
    if "stage" in given:
        found["stage"] = given["stage"]
        if (ticket.get("stage"), given["stage"]) == ("act", "plan"):
            found["cycle"] = ticket.get("cycle", 1) + 1
    for flag, key in (
        ("clear_owner", "owner"),
        ("clear_parent", "parent"),
        ("undefer", "defer_until"),
    ):
        if given.get(flag):
            found[key] = None
    found |= {f"meta.{key}": None for key in given.get("clear_meta", ())}
    for key, value in given.get("meta", {}).items():
        found[f"meta.{limits.checked_name(key, 'meta key')}"] = limits.meta_text(value)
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
