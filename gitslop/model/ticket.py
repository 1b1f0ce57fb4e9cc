"""The fold: a ticket as a pure function of its set of events. The project's log folds alike.

Each key is folded by itself. Its heads are the writes that no other write to it replaces:

    e1  clock 1            set priority = 2
    e2  clock 2, at 09:00  set priority = 1, replaces e1   Ann's clone
    e3  clock 2, at 09:05  set priority = 3, replaces e1   Bob's clone, which hasn't seen e2

The heads of `priority` are e2 and e3. `get` returns the last in order, 3, and `conflicts` lists
both. The next write replaces e2 and e3, which ends the conflict. States are ranked by
`lifecycle.PRECEDENCE` instead, and claims.py says which events are void.
"""

from typing import Any, NamedTuple

from gitslop.model import claims, fields, ids, imports, lifecycle, registers, times
from gitslop.model.base import TRACKER_ACTOR
from gitslop.model.events import SET_FIELDS, Change, Event, State, member_key, writes
from gitslop.model.registers import Write
from gitslop.model.text import limits

DEFAULT_PRIORITY = 2

_SESSION_KEYS = frozenset(key for key, field in fields.VALUES.items() if field.steers_work)


class Rivals(NamedTuple):
    """Different values that stand for one key."""

    key: str
    writes: list[Write]  # The one that shows comes first.


def _is_sign_of_life(event: Event, claim: Event) -> bool:
    by_worker, in_session = (
        event["actor"] == claim["actor"],
        event.get("session") == claim["session"],
    )
    if "comment" in event:  # A person may share the worker's name, or its worktree.
        return by_worker and in_session
    return by_worker or in_session or event["actor"] == TRACKER_ACTOR  # It links their commits.


class Ticket:
    def __init__(self, id: str, events: list[Event]) -> None:
        """`events` are in canonical order, without repeats."""
        self.id = id
        self.events = events
        self._history = imports.without_outdated(registers.by_key(events), events)
        self.claims = [event for event in events if "claim" in event and "session" in event]
        self.claim_chain = self.claims
        self._overruled: set[str] = set()
        states = self._history.get("state", [])
        if len(self.claims) > 1:
            self.claim_chain = claims.winning_chain(self.claims)
            self._overruled = claims.overruled(events, self.claim_chain, states)
        self._baseless: set[str] = set()
        if any("rests_on" in event for event, _ in states):
            self._baseless = claims.baseless_closes(states, self._history.get("head", []))
        self._void = self._overruled | self._baseless
        heads = self._state_heads = self._rank_states()
        self.state_event = heads[-1].event if heads else None
        self.state: State = (heads and heads[-1].value) or "open"

    def history(self, key: str) -> list[Write]:
        """Every write to the key that counts, oldest first."""
        history = self._history.get(key, [])
        if self._void and key in _SESSION_KEYS:
            return [write for write in history if write.event["id"] not in self._void]
        return history

    def heads(self, key: str) -> list[Write]:
        """The writes to the key that no other replaces. The last of them gives its value."""
        if key == "state":
            return self._state_heads
        history = self.history(key)
        if len(history) < 2:
            return history
        heads = registers.outranking(registers.unreplaced(history))
        return heads if len(heads) < 2 else registers.without_outdated_clears(heads)

    def _rank_states(self) -> list[Write]:
        standing = [w for w in self._standing_states() if w.event["id"] not in self._overruled]
        heads = registers.outranking(standing or self.history("state")[-1:])
        return sorted(heads, key=lambda write: lifecycle.PRECEDENCE.index(write.value or "open"))

    def _standing_states(self) -> list[Write]:
        history = self._history.get("state", [])
        return registers.unreplaced([w for w in history if w.event["id"] not in self._baseless])

    def get(self, key: str, default: Any = None) -> Any:
        if key not in self._history:
            return default
        heads = self.heads(key)
        return default if not heads or heads[-1].value is None else heads[-1].value

    def keys_of(self, table: str) -> list[str]:
        """Every key that the table ever had."""
        prefix = f"{table}."
        return sorted([key[len(prefix) :] for key in self._history if key.startswith(prefix)])

    def table(self, name: str) -> dict[str, Any]:
        """The entries of `meta`, `commit`, `answer`, `setting` and so on."""
        entries = ((key, self.get(f"{name}.{key}")) for key in self.keys_of(name))
        return {key: value for key, value in entries if value is not None}

    def sets(self) -> dict[str, list[str]]:
        """Labels, edges and aliases. A removal takes only the additions that it saw."""
        found: dict[str, list[str]] = {}
        for key in sorted([key for key in self._history if ":" in key]):
            field, _, member = key.partition(":")
            if field in SET_FIELDS and any(write.value for write in self.heads(key)):
                found.setdefault(field, []).append(member)
        return found

    def members(self, field: str) -> list[str]:
        return self.sets().get(field, [])

    def has(self, field: str, member: str) -> bool:
        return any(write.value for write in self.heads(member_key(field, member)))

    @property
    def name(self) -> str:
        return str(self.get("name", "(untitled)"))

    @property
    def slug(self) -> str:
        return str(self.get("slug", self.id))

    @property
    def priority(self) -> int:
        return int(self.get("priority", DEFAULT_PRIORITY))

    @property
    def live(self) -> bool:
        return self.state in lifecycle.LIVE

    @property
    def meta(self) -> dict[str, Any]:
        return {key: limits.meta_value(text) for key, text in self.table("meta").items()}

    @property
    def resolution(self) -> str | None:
        text: str | None = self.get("outcome" if self.state == "done" else "reason")
        return None if self.live else text

    @property
    def created_at(self) -> str:
        return self.events[0]["at"]

    @property
    def updated_at(self) -> str:
        """When a field last changed."""
        changed = [history[-1].event["at"] for history in self._history.values()]
        return max(changed, default=self.created_at)

    @property
    def last_activity_at(self) -> str:
        return max([event["at"] for event in self.events])

    @property
    def quiet_since(self) -> str:
        """The time from which staleness counts.

        Asking a dead worker whether it is still there, or labelling its ticket, doesn't revive it.
        An answer does, since the worker had to wait for it.
        """
        claim = self.active_claim
        if claim is None or self.state != "in_progress":
            return self.last_activity_at
        return max(
            event["at"]
            for event in self.events
            if event is self.state_event
            or event["verb"] == "question.answered"
            or _is_sign_of_life(event, claim)
        )

    @property
    def active_claim(self) -> Event | None:
        return (
            self.claim_chain[-1] if self.claim_chain and self.state in lifecycle.WORKING else None
        )

    def displaced(self, session: str) -> bool:
        """Whether the session lost its claim, or was taken over."""
        held = [claim["session"] for claim in self.claim_chain]
        if session not in held:
            return any(claim["session"] == session for claim in self.claims)
        successors = self.claim_chain[held.index(session) + 1 :]
        return bool(successors and successors[0]["claim"].get("takeover"))

    def notes(self) -> list[Event]:
        """Progress notes, hand-off notes and comments."""
        return [event for event in self.events if "note" in event]

    def comments_for_worker(self) -> list[Event]:
        """The comments that reach an agent: in its news, its context pack and its lane."""
        return [event for event in self.notes() if event.get("comment")]

    def questions(self) -> list[Event]:
        """A question's id is its event's, and its answer is the entry `answer.ID`."""
        return [event for event in self.events if "question" in event]

    def open_questions(self) -> list[Event]:
        return [asked for asked in self.questions() if self.get(f"answer.{asked['id']}") is None]

    def conflicts(self) -> list[Rivals]:
        found = []
        for key, history in self._history.items():
            if len(history) < 2:
                continue
            if key == "state":
                rivals = self._rival_states()
            elif (field := fields.of(key)) and field.conflicts:
                rivals = self.heads(key)[::-1]
            else:
                continue
            distinct: list[Write] = []
            for write in rivals:
                if all(write.value != other.value for other in distinct):
                    distinct.append(write)
            if len(distinct) > 1:
                found.append(Rivals(key, distinct))
        return sorted(found, key=lambda conflict: conflict.key)

    def _rival_states(self) -> list[Write]:
        heads = self._state_heads
        if len(heads) < 2 and not self._overruled:
            return []
        closes = [write for write in heads if write.value in lifecycle.CLOSED]
        overruled = [
            write
            for write in self._standing_states()
            if write.event["id"] in self._overruled and "claim" not in write.event
        ]
        return [*heads[-1:], *closes, *overruled]

    def replaced_by(self, change: Change) -> list[str]:
        """The events whose values the change overwrites or removes.

        An import replaces only imports, and an automatic close only what it rests on.
        """
        seen: set[str] = set()
        for key, _ in writes(change):
            history = self._history.get(key, [])
            if "source" in change:
                heads = registers.unreplaced([w for w in history if "source" in w.event])
            elif "rests_on" in change:
                heads = registers.unreplaced(self.history(key))
            else:
                heads = registers.unreplaced(history) + registers.unreplaced(self.history(key))
            seen.update(write.event["id"] for write in heads)
        return sorted(seen)

    def next_event(
        self, verb: str, actor: str, change: Change, *, id: str | None = None, at: str | None = None
    ) -> Event:
        """The event that makes the change, having seen all of this ticket."""
        event: Event = {
            "id": id or ids.random_id("e"),
            "verb": verb,
            "at": at or times.now(),
            "actor": actor,
            "clock": self.events[-1]["clock"] + 1 if self.events else 1,
        }
        if replaces := self.replaced_by(change):
            event["replaces"] = replaces
        event.update(change)  # type: ignore[typeddict-item]
        return event
