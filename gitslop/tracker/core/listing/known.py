"""Labels and people as someone typed them, matched with those that the tracker knows."""

from collections.abc import Iterable

from gitslop.model import typed
from gitslop.model.base import split_actor
from gitslop.model.text import credentials, limits
from gitslop.store.caches import keys
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.workspace import Workspace

_SUGGESTED = 3


def actor(workspace: Workspace, text: str) -> str:
    """`me` and `@me` stand for the caller, as `kind:name`, and `@ada` for `ada`."""
    name = text.strip().removeprefix("@") or text
    return workspace.actor if name.lower() == "me" else name


def _is_label(reader: Reader, text: str) -> bool:
    limits.check_texts(text, "label")
    sql = "SELECT 1 FROM names WHERE kind = 'label' AND name = ?"
    return bool(reader.index.value(sql, keys.caseless(text)))


def labels(reader: Reader, given: Iterable[str]) -> list[str]:
    """The labels, with their signs. `a,b` is two, unless some ticket has it as one."""
    found = []
    for text in given:
        bare = text[1:] if text[:1] in "+-" else text
        found += [text] if "," not in text or _is_label(reader, bare) else typed.split(text)
    return found


def _warn_unknown(reader: Reader, what: str, text: str, names: Iterable[str]) -> None:
    from difflib import get_close_matches

    wanted, spelled = keys.caseless(text), {keys.caseless(name): name for name in names}
    near = get_close_matches(wanted, spelled, _SUGGESTED)
    near += sorted(name for name in spelled if wanted in name and name not in near)
    advice = " or ".join(repr(spelled[name]) for name in near[:_SUGGESTED])
    if advice:
        reader.warn(
            f"no ticket has the {what} {credentials.masked(text)!r}; did you mean {advice}?"
        )


def types_to_find(reader: Reader, given: list[str]) -> list[str]:
    """The types for a filter. A warning suggests the near ones for any that no ticket has."""
    stored = reader.index.column("SELECT DISTINCT type FROM tally WHERE tickets AND type != ''")
    for each in given:
        if each.strip().lower() not in stored:
            _warn_unknown(reader, "type", each, stored)
    return given


def check_addressee(reader: Reader, name: str) -> None:
    """Warn of a name that looks like a slip, since its question would be in nobody's --mine."""
    stored = reader.index.column("SELECT owner FROM tally UNION SELECT worker FROM tally")
    names = [split_actor(each)[1] for each in (*stored, reader.workspace.actor) if each]
    names += [first for each in names for first in each.split()[:1]]
    if keys.caseless(name) not in map(keys.caseless, names):
        _warn_unknown(reader, "owner or worker", name, names)


def labels_to_find(reader: Reader, given: Iterable[str]) -> list[str]:
    """The labels for a filter. A warning suggests the near ones for any that no ticket has."""
    found = labels(reader, given)
    for label in found:
        if not _is_label(reader, label):
            _warn_unknown(reader, "label", label, reader.index.names("label"))
    return found


def owner_to_find(reader: Reader, text: str) -> str:
    """The owner for a filter. A warning suggests the near ones if no ticket has that owner."""
    owner = actor(reader.workspace, text)
    name = split_actor(owner)[1]
    if owner != text and split_actor(owner)[0] and not split_actor(text)[0]:
        return name  # As with their name, callers find what their agents own too.
    stored = reader.index.column("SELECT DISTINCT owner FROM tally WHERE tickets AND owner != ''")
    names = [split_actor(each)[1] for each in stored]
    if keys.caseless(name) not in map(keys.caseless, names):
        _warn_unknown(reader, "owner", name, names)
    return owner
