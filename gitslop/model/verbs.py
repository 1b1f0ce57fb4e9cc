"""Every verb that this version records, with the words that describe it to people.

A verb only names what was done; an event's other fields say what it changes. So a verb from a
later version, which this table lacks, is stored and folded like any other.
"""

from typing import NamedTuple

from gitslop.model.events import Event


class Verb(NamedTuple):
    """Reads as a sentence: "Ada", the action, the preposition if any, and the ticket's name."""

    action: str
    preposition: str = ""
    implies_state: bool = True  # The action makes plain any state that the event sets.


VERBS = {
    "ticket.created": Verb("created"),
    "ticket.imported": Verb("brought in the fields", "of", implies_state=False),
    "ticket.adopted": Verb("adopted"),
    "ticket.updated": Verb("updated", implies_state=False),
    "ticket.noted": Verb("wrote a note", "on"),
    "ticket.commented": Verb("commented", "on"),
    "ticket.done": Verb("finished"),
    "ticket.landed": Verb("landed"),
    "ticket.dropped": Verb("dropped"),
    "ticket.reopened": Verb("reopened"),
    "ticket.recovered": Verb("recovered the log", "of", implies_state=False),
    "ticket.undone": Verb("undid a change", "to", implies_state=False),
    "ticket.attached": Verb("attached a file", "to"),
    "ticket.healed": Verb("gave a new slug", "to"),
    "session.started": Verb("started work", "on"),
    "session.stopped": Verb("stopped work", "on"),
    "session.ended": Verb("stopped work", "on"),
    "session.takeover": Verb("took over the work", "on"),
    "session.alive": Verb("was still at work", "on"),
    "session.used": Verb("used tokens", "on"),
    "session.failed": Verb("failed an attempt", "at"),
    "session.excused": Verb("took back the failed attempts", "at"),
    "review.requested": Verb("asked for a review", "of"),
    "review.updated": Verb("updated the review", "of"),
    "review.approved": Verb("approved"),
    "review.changes_requested": Verb("asked for changes", "to"),
    "review.dismissed": Verb("took back the approval", "of"),
    "review.resumed": Verb("resumed the review", "of"),
    "question.asked": Verb("asked a question", "about"),
    "question.answered": Verb("answered a question", "about"),
    "plan.set": Verb("set the plan", "of"),
    "plan.checked": Verb("ticked the plan", "of"),
    "plan.step_checked": Verb("ticked the plan", "of"),
    "scratch.set": Verb("wrote the scratchpad", "of"),
    "scratch.appended": Verb("added to the scratchpad", "of"),
    "commit.linked": Verb("linked commits", "to"),
    "commit.unlinked": Verb("unlinked commits", "from"),
    "branch.pushed": Verb("pushed the branch", "of"),
    "mr.linked": Verb("linked a merge request", "to"),
    "mr.ended": Verb("asked about the merge request", "of"),
    "mr.resumed": Verb("withdrew a question", "about"),
    "check.ran": Verb("ran the check", "of"),
    "landing.reverted": Verb("reverted the landing", "of"),
    "landing.restored": Verb("restored the landing", "of"),
    "issue.requested": Verb("asked for an issue", "for"),
    "issue.opened": Verb("opened the issue", "of"),
    "issue.linked": Verb("linked an issue", "to"),
    "issue.edited": Verb("edited the issue", "of"),
    "issue.closed": Verb("closed the issue", "of", implies_state=False),
    "issue.reopened": Verb("reopened the issue", "of", implies_state=False),
    "issue.commented": Verb("commented on the issue", "of"),
    "issue.held": Verb("wrote text that needs accepting", "on"),
    "issue.accepted": Verb("accepted text from the forge", "for"),
    "issue.dismissed": Verb("dismissed text from the forge", "for"),
    "issue.claimed": Verb("began to update the issue", "of"),
    "issue.synced": Verb("was brought in step", "with"),
    "conflict.settled": Verb("settled a conflict", "on", implies_state=False),
    "event.redacted": Verb("redacted text", "from"),
    "memory.set": Verb("added to the memory", "of"),
    "memory.forgotten": Verb("took from the memory", "of"),
    "project.configured": Verb("changed the settings", "of"),
    "tracker.imported": Verb("imported tickets", "into"),
}

_TRAIL = ("ticket.noted", "plan.", "scratch.", "session.alive", "session.used", "commit.")


def is_trail(event: Event) -> bool:
    """Whether it only records how a worker is getting on, which nobody is waiting to hear."""
    return "session" in event and event["verb"].startswith(_TRAIL)
