"""A slopwork ticket's sessions and events, as the history of its record.

Sessions and plans come from the session files, which hold more than their events do.
"""

from typing import Any

from gitslop.formats import extract, normalize
from gitslop.formats.extract import Fields
from gitslop.formats.records import Record
from gitslop.model import ids
from gitslop.model.events import Change, Claim
from gitslop.model.text import limits

_STATE_AFTER = {"ticket.done": "done", "ticket.dropped": "dropped", "review.requested": "review"}


class _History:
    def __init__(self, record: Record, source: str) -> None:
        self.record, self.source = record, source
        self.sessions: dict[str, str] = {}  # Our id for each of theirs.
        self.plans: dict[str, list[tuple[str, str]]] = {}  # By session: each one's time and our id.
        self.options: dict[str, list[str]] = {}  # By question.

    def id(self, *name: str) -> str:
        return self.record.event_id(self.source, *name)

    def session(self, fields: Fields) -> None:
        theirs, actor = extract.required(fields, "id"), extract.actor(fields, "actor")
        started_at = fields.pop("started_at")
        ours = ids.derived_id("s", self.source, theirs)
        harness, git = extract.table(fields, "harness"), extract.table(fields, "git")
        details: dict[str, Any] = {
            "after": next(reversed(self.sessions.values()), None),
            "harness": extract.name(harness, "kind"),
            "harness_session": extract.name(harness, "session_id"),
            "branch": extract.name(git, "branch"),
            "commit": extract.name(git, "commit_at_start"),
        }
        claim = Claim(confirmed=False)
        claim.update({k: v for k, v in details.items() if v})  # type: ignore[typeddict-item]
        self.sessions[theirs] = ours
        start = Change(session=ours, claim=claim, set={"state": "in_progress"})
        self.record.add_event(self.id(theirs), "session.started", start, started_at, actor)
        for number, plan in enumerate(extract.objects(fields, "plan", "steps"), 1):
            id = self.id(theirs, "plan", str(number))
            at = extract.time(plan, "created_at") or started_at or ""
            steps = extract.objects(plan, "steps", "text")
            texts = [extract.text(step, "text") or "" for step in steps]
            self.record.add_event(id, "plan.set", {"set": {"plan": texts}}, at, actor)
            self.plans.setdefault(theirs, []).append((at, id))
            for position, step in enumerate(steps, 1):
                self.record.values[f"tick.{id}.{position}"] = bool(step.get("checked")) or None
        if ended_at := extract.time(fields, "ended_at"):
            end = Change(session=ours, ends=ours)
            if summary := extract.text(fields, "end_summary"):
                end["note"] = summary
            self.record.add_event(self.id(theirs, "end"), "session.ended", end, ended_at, actor)
        fields.pop("ticket", None)
        if rest := {key: value for key, value in fields.items() if value}:
            self.record.keep_in_meta({theirs: rest})

    def _effects(self, event: Fields, verb: str, payload: Fields) -> Change | None:
        """Translate an event. Returns None if it only repeats the ticket's or session's file."""
        session = str(event.get("session"))
        has_file = session in self.sessions
        if verb == "ticket.created":
            return {"set": {"state": "draft"}} if payload.get("state") == "draft" else None
        if verb == "question.asked":
            options = self.options[str(event["id"])] = extract.texts(payload, "options")
            return {"question": {"text": extract.text(payload, "text") or "", "options": options}}
        if verb == "question.answered":
            asked, text = str(payload.pop("question_id", "")), extract.text(payload, "text") or ""
            answer: dict[str, Any] = {"text": text}
            if text in self.options.get(asked, ()):
                answer["option"] = self.options[asked].index(text) + 1
            return {"set": {f"answer.{self.id(asked)}": answer}}
        if verb == "plan.step_checked":
            plans = [id for at, id in self.plans.get(session, ()) if at <= (event["at"] or "")]
            if plans and isinstance(payload.get("step"), int):
                key = f"tick.{plans[-1]}.{payload.pop('step')}"
                return {"set": {key: True}} if payload.pop("checked", True) else {"unset": [key]}
        if has_file and verb.startswith(("session.", "plan.")) and verb != "session.takeover":
            return None
        if verb == "review.requested" and extract.table(event, "entity").get("kind") == "session":
            return None
        change = Change()
        if note := extract.text(payload, "progress") or extract.text(payload, "note"):
            change["note"] = note
        if state := _STATE_AFTER.get(verb) or normalize.state(str(payload.pop("to", ""))):
            if has_file and state == "in_progress":
                return None
            payload.pop("from", None)
            change["set"] = {"state": state}
            for key in ("mr", "reason"):
                if value := extract.text(payload, key):
                    change["set"][key] = value
        return change

    def event(self, event: Fields) -> None:
        verb, payload = extract.required(event, "verb"), extract.table(event, "payload")
        change = self._effects(event, verb, payload)
        if change is None:
            return
        if list(change) == ["note"] and not payload:
            verb = "ticket.noted"
        # A write in a session's name would count as a conflict once the ticket is taken over.
        if "set" not in change and (session := self.sessions.get(str(event.get("session")))):
            change["session"] = session
        verbs = {"plan.step_checked": "plan.checked", "ticket.created": "ticket.updated"}
        if payload and verb != "ticket.created":
            change["original"] = limits.meta_text(payload)  # type: ignore[typeddict-unknown-key]
        actor = extract.actor(event, "actor")
        self.record.add_event(
            self.id(event["id"]), verbs.get(verb, verb), change, event["at"], actor
        )


def _in_order(found: list[Fields], time: str) -> list[Fields]:
    """Sort by time, and drop repeats: an event may be in an archive and in a file of its own."""
    by_id = {}
    for fields in found:
        fields["id"], fields[time] = extract.required(fields, "id"), extract.time(fields, time)
        by_id[fields["id"]] = fields
    return sorted(by_id.values(), key=lambda fields: (fields[time] or "", fields["id"]))


def add_history(record: Record, sessions: list[Fields], events: list[Fields], source: str) -> None:
    history = _History(record, source)
    for session in _in_order(sessions, "started_at"):
        history.session(session)
    for event in _in_order(events, "at"):
        history.event(event)
    # slopwork doesn't move the ticket's `updated_at` when a step is ticked or a session ends.
    changes = [each["at"] for each in record.history if "set" in each or "unset" in each]
    record.updated_at = max([record.updated_at or "", *changes]) or None
