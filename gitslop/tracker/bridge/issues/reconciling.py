"""The rules: which events bring a ticket up to date with its issue. It does no I/O."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, cast

from gitslop.forge.records import Comment, Issue
from gitslop.model import ids, times
from gitslop.model.derived.mirror import (
    FORGE_ACTOR,
    TEXTS,
    Mirror,
    awaits_person,
    closing,
    digest,
    issue_state,
    label_digest,
    marker,
    own_comments,
)
from gitslop.model.events import Event, Exchanged
from gitslop.model.registers import Write
from gitslop.model.text.redaction import PLACEHOLDER
from gitslop.model.ticket import Ticket
from gitslop.tracker.bridge.issues import texts
from gitslop.tracker.tickets.closing import forgetting_last_round


class CloserOf(NamedTuple):
    """Whoever closed an issue. Listings don't say, so finding out costs a request."""

    number: int


# Says whether a user has write access.
Trust = Callable[[str | CloserOf], bool]

WORDS = {"name": "title", "details_md": "body", "state": "state"}
_CLOSED = {"closed": "done", "not_planned": "dropped"}


def _id_of(write: Write | None) -> str:
    return write.event["id"] if write else ""


def _is_redacted(write: Write | None) -> bool:
    return bool(write and write.event.get("redacted") and PLACEHOLDER in str(write.value))


def texts_of(issue: Issue) -> dict[str, str]:
    given = zip(TEXTS, (issue.title, issue.body), strict=True)
    return {key: texts.comparable(key, text) for key, text in given}


def labels_of(names: Iterable[str]) -> dict[str, str]:
    """Each label as we would store it, by its digest."""
    return {label_digest(name): name for name in (texts.comparable("name", n) for n in names)}


def as_imported(ticket: Ticket) -> dict[str, Any]:
    """What was last exchanged with an imported ticket's issue: what the import read there."""
    imported = Ticket(ticket.id, [event for event in ticket.events if "source" in event])
    parts: dict[str, Exchanged] = {}
    for key in (*TEXTS, "state"):
        write, value = next(reversed(imported.heads(key)), None), imported.get(key)
        theirs = issue_state(value) if key == "state" else digest(texts.comparable(key, value))
        parts[key] = {"ours": _id_of(write), "theirs": theirs}
    return {"parts": parts, "labels": sorted(labels_of(imported.members("labels")))}


def as_private(ticket: Ticket) -> dict[str, Any]:
    """The same, but what was written here since the import counts as sent, and so stays here."""
    stored = as_imported(ticket)
    for key in TEXTS:
        part, shown = stored["parts"][key], _id_of(next(reversed(ticket.heads(key)), None))
        if shown != part["ours"]:
            part |= {"ours": shown, "altered": True}
    stored["parts"] |= {event["id"]: {"ours": event["id"]} for event in own_comments(ticket)}
    added = labels_of(ticket.members("labels")).keys() - stored["labels"]
    return {**stored, "ignored_labels": sorted(added)}


class Reconciling:
    """Collects the events for one ticket. `finished` returns them."""

    def __init__(self, mirror: Mirror, trusts: Trust = lambda user: False) -> None:
        self.mirror, self._ticket, self._trusts = mirror, mirror.ticket, trusts
        self.news: Counter[str] = Counter()  # What people will find changed, by its word.
        self.stored: dict[str, Any] = {}
        self._parts: dict[str, Exchanged] = {}
        self._events: list[Event] = []
        self._imported_notes: dict[str, list[Event]] = {}
        known = {part.get("ours") for part in mirror.parts.values()}
        for event in self._ticket.notes():
            if "source" in event and event["id"] not in known:
                said = texts.comparable("note", event["note"])
                self._imported_notes.setdefault(said, []).append(event)
        self._own = {marker(event): event for event in own_comments(self._ticket)}

    def _add(self, verb: str, change: Any, actor: str = FORGE_ACTOR, at: str | None = None) -> str:
        previous = (self._events or self._ticket.events)[-1]
        id = ids.derived_id("e", previous["id"], verb, actor, repr(change))
        event = self._ticket.next_event(verb, actor, change, id=id, at=at)
        event["clock"] = previous["clock"] + 1
        self._events.append(event)
        return id

    def _hold(self, part: str, text: str, actor: str, at: str | None = None) -> str:
        self.news["held text"] += 1
        return self._add("issue.held", {"held": {"part": part, "text": text}}, actor, at)

    def _is_trusted(self, issue: Issue) -> bool:
        """Only its author and those with write access can edit an issue."""
        return self.mirror.was_published or self._trusts(issue.author)

    def _agree(self, key: str, write: Write | None, theirs: str) -> None:
        self._parts[key] = {"ours": _id_of(write), "theirs": digest(theirs)}
        if texts.comparable(key, write and write.value) != theirs:
            self._parts[key]["altered"] = True

    def _take_text(self, key: str, theirs: str, issue: Issue) -> None:
        mirror, last = self.mirror, self.mirror.parts.get(key, {})
        shown, unsure = mirror.shown(key), self._unsure(key)
        attempt = texts.comparable(key, unsure and unsure.value)
        if texts.comparable(key, shown and shown.value) == theirs:
            self._agree(key, shown, theirs)
        elif unsure and (attempt == theirs or texts.is_cut_from(theirs, attempt)):
            self._agree(key, unsure, theirs)
        elif _is_redacted(shown):  # The forge's text may still hold the secret.
            self._parts[key] = {**last, "theirs": digest(theirs)}
        elif unsure or last.get("altered") or not self._is_trusted(issue):
            # In the first two cases it may be, or rest on, a damaged copy of ours.
            held = self._hold(key, theirs, FORGE_ACTOR)
            self._parts[key] = {**last, "theirs": digest(theirs), "held": held}
        else:
            change: dict[str, Any] = {"set": {key: theirs}} if theirs else {"unset": [key]}
            if mirror.has_changed(key) or key in dict(self._ticket.conflicts()):
                change["replaces"] = [last["ours"]] if last.get("ours") else []
            self._parts[key] = {"ours": self._add("issue.edited", change), "theirs": digest(theirs)}
            self.news[WORDS[key]] += 1

    def _move(self, issue: Issue) -> str:
        if issue.state == "open":
            change = {"set": {"state": "open"}, **forgetting_last_round(self._ticket)}
            if not self._is_trusted(issue):  # Its author may have reopened it.
                change |= {"set": {"state": "draft"}, "outsider": True}
            return self._add("issue.reopened", change)
        closed_at = times.to_text(issue.closed_at or issue.updated_at)
        return self._add("issue.closed", closing(self._ticket, _CLOSED[issue.state]), at=closed_at)

    def _may_close(self, issue: Issue, has_dependants: bool) -> bool:
        """An outsider may take back a draft, but not end the team's work or release more."""
        is_only_theirs = awaits_person(self._ticket) and not has_dependants
        return is_only_theirs or self._is_trusted(issue) or self._trusts(CloserOf(issue.number))

    def _take_state(self, issue: Issue, has_dependants: bool) -> None:
        is_open, unsure = issue.state == "open", self._unsure("state")
        last = self.mirror.parts.get("state", {})
        if is_open == (last.get("theirs", "open") == "open"):
            return
        if is_open == self._ticket.live:
            ours = _id_of(self.mirror.shown("state"))
        elif unsure and is_open == (issue_state(unsure.value) == "open"):
            ours = _id_of(unsure)
        elif not (is_open or self._may_close(issue, has_dependants)):
            held = self._hold("state", _CLOSED[issue.state], FORGE_ACTOR)
            self._parts["state"] = {**last, "theirs": issue.state, "held": held}
            return
        else:
            ours = self._move(issue)
            self.news["state"] += 1
        self._parts["state"] = {"ours": ours, "theirs": issue.state}

    def _take_labels(self, issue: Issue) -> None:
        mirror, theirs = self.mirror, labels_of(issue.labels)
        ours = {label_digest(name): name for name in self._ticket.members("labels")}
        sides = {
            "add": [theirs[each] for each in theirs.keys() - mirror.labels - ours.keys()],
            "remove": [ours[each] for each in (mirror.labels - theirs.keys()) & ours.keys()],
        }
        change = {
            side: {"labels": kept}
            for side, names in sides.items()
            if (kept := sorted(n for n in names if not mirror.label_changed_since_claim(n)))
        }
        if change:
            self._add("issue.edited", change)
            self.news["labels"] += 1
        if moved := mirror.labels ^ set(theirs):
            ignored = mirror.ignored_labels - moved
            self.stored |= {"labels": sorted(theirs), "ignored_labels": sorted(ignored)}

    def _unsure(self, key: str) -> Write | None:
        """The write that a clone may have sent without recording it."""
        claimed = self.mirror.claimed(key)
        return None if claimed == self.mirror.exchanged(key) else claimed

    def take_issue(self, issue: Issue, *, has_dependants: bool) -> None:
        """Take what has changed on the forge."""
        mirror, updated = self.mirror, times.to_text(issue.updated_at)
        if updated < mirror.updated:
            return
        for key, theirs in texts_of(issue).items():
            if digest(theirs) != mirror.parts.get(key, {}).get("theirs"):
                self._take_text(key, theirs, issue)
        self._take_state(issue, has_dependants)
        self._take_labels(issue)
        if mirror.gone:
            self.stored["gone"] = ""
        if self._parts or self.stored:
            self.stored["updated"] = updated

    def note_sent(self, replies: Mapping[str, Issue], labels: Mapping[str, bool]) -> None:
        """Record what the forge kept of each field that was sent, and of the `labels`."""
        mirror = self.mirror
        for key, issue in replies.items():
            if (updated := times.to_text(issue.updated_at)) < mirror.updated:
                continue
            self.stored["updated"] = max(updated, self.stored.get("updated", ""))
            if key in TEXTS:
                self._agree(key, mirror.claimed(key), texts_of(issue)[key])
            elif key == "state":
                self._parts[key] = {"ours": _id_of(mirror.claimed(key)), "theirs": issue.state}
        if labels:
            sent = {label_digest(name): add for name, add in labels.items()}
            there = labels_of(replies["labels"].labels).keys() & sent.keys()
            self.stored["labels"] = sorted(mirror.labels - set(sent) | there)
            # A change that the forge took without making it isn't sent again.
            ignored = {each for each, add in sent.items() if add != (each in there)}
            self.stored["ignored_labels"] = sorted(mirror.ignored_labels | ignored)

    def _original(self, comment: Comment, text: str) -> Event | None:
        """The event that holds this comment already: we sent it, or an import brought it."""
        own = self._own.get(texts.marker_in(comment.body) or "")
        if own and self.mirror.could_be_ours(comment.author):
            return own
        if same := self._imported_notes.get(text):
            return same.pop(0)
        at = times.to_text(comment.created_at)
        redacted = (e for e in self._ticket.notes() if "source" in e and e.get("redacted"))
        return next((event for event in redacted if event["at"] == at), None)

    def take_comment(self, comment: Comment, sent_for: Event | None = None) -> None:
        key, text = str(comment.id), texts.comparable("note", comment.body)
        last = self.mirror.parts.get(key, {})
        part = cast(Exchanged, {**last, "theirs": digest(text)})
        part["updated"] = updated = times.to_text(comment.updated_at)
        if last and (last.get("theirs") == part["theirs"] or updated < last.get("updated", "")):
            return
        self._parts[key] = part
        if not last and (original := sent_for or self._original(comment, text)):
            part["ours"] = original["id"]
            return
        earlier = (
            e for e in self._ticket.events if e["id"] in (last.get("ours"), last.get("held"))
        )
        if not text or (last and any(event.get("redacted") for event in earlier)):
            return
        note = f"(edited)\n{text}" if last.get("ours") else text
        actor, at = (
            f"human:{comment.author}",
            updated if last else times.to_text(comment.created_at),
        )
        if self._trusts(comment.author):
            id = self._add("issue.commented", {"note": note, "comment": True}, actor, at)
            part.setdefault("ours", id)
            part.pop("held", None)
            self.news["comment"] += 1
        else:
            part["held"] = self._hold(key, note, actor, at)

    def finished(self) -> list[Event]:
        """Return the events. The last records what was exchanged."""
        if self._parts:
            self.stored["parts"] = self._parts
        if self.stored:
            self._add("issue.synced", {"issue": self.stored})
        return self._events
