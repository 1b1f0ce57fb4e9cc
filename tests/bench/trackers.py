"""Seeded trackers of several shapes, 9 events a ticket, built once and kept under build/.

Ticket N has the slug `task-N`. The word COMMON is in most tickets, and RARE in one of a hundred.
"""

import random
import subprocess
import zlib
from datetime import timedelta
from pathlib import Path

from gitslop import Tracker
from gitslop.model import ids, times
from gitslop.model.ticket import Ticket
from gitslop.store.tree.snapshot import log_files

COMMON, RARE = "request", "quokka"
SHAPES = ("mostly-closed", "mostly-open", "chain", "hub", "long-texts")

_CACHE = Path(__file__).resolve().parents[2] / "build" / "bench" / "trackers"
_SYLLABLES = "ba ce di fo gu ha ji ko lu me ni po ra se ti vo wa xe yo zu an el in or us".split()  # noqa: SIM905
_LABELS = ("bug", "feature", "docs", "api", "ui", "infra", "chore", "security")


def ticket_id(number):
    return ids.derived_id("t", str(number))


def _triage(number):
    """Fields for the filters, each with a common and a rare value."""
    rare = number % 1000 == 9
    values = {"type": "spike" if rare else "task", "meta.area": '"docs"' if rare else '"core"'}
    if number % 3 == 0:
        values["owner"] = "human:rare" if rare else "human:lead"
    if number % 5 == 0:
        values["due"] = times.ago(timedelta(days=-1 - number % 300))
    return values


class Maker:
    def __init__(self, size, shape):
        self.size, self.shape, self.random = size, shape, random.Random(size)
        words = ("".join(self.random.choices(_SYLLABLES, k=2 + n % 3)) for n in range(4000))
        # Word frequencies fall off with rank, as in real text.
        self.words = [word for rank, word in enumerate(words, 1) for _ in range(1 + 2000 // rank)]

    def text(self, words):
        return " ".join(self.random.choices(self.words, k=words))

    def fate(self, number):
        if self.shape in ("chain", "hub"):
            return "open"
        if number >= self.size - 20:
            return ("in_progress", "review", "open", "open")[number % 4]
        closed = 0.1 if self.shape == "mostly-open" else 0.85
        return "done" if number and self.random.random() < closed else "open"

    def blockers(self, number):
        if self.shape == "chain":
            return [number - 1] if number else []
        if self.shape == "hub":
            return [0] if 0 < number <= 5000 else []
        linked = number % 25 > 3 and self.random.random() < 0.3
        return [number - self.random.randint(1, 3)] if linked else []

    def changes(self, number):
        scale = 20 if self.shape == "long-texts" else 1
        marks = [COMMON] * (number % 10 != 0) + [RARE] * (number % 100 == 7)
        values = {
            "name": self.text(6).capitalize(),
            "slug": f"task-{number}",
            "state": "open",
            "priority": self.random.choices(range(5), (1, 3, 10, 4, 2))[0],
            "details_md": " ".join([self.text(50 * scale), *marks]),
            "acceptance": [self.text(8), self.text(8)],
        }
        values |= _triage(number)
        if number % 25 and self.shape.startswith("mostly"):
            values["parent"] = ticket_id(number - number % 25)
        members = {"labels": self.random.sample(_LABELS, 2)}
        if blockers := self.blockers(number):
            members["blocked_by"] = [ticket_id(blocker) for blocker in blockers]
        yield "ticket.created", {"set": values, "add": members}
        fate, session = self.fate(number), {"session": ids.derived_id("s", str(number))}
        steps = []
        if fate != "open":
            claim = {"claim": {"confirmed": True}, "set": {"state": "in_progress"}}
            yield "session.started", session | claim
            yield "plan.set", session | {"set": {"plan": [self.text(5) for _ in range(3)]}}
        if fate in ("review", "done"):
            mr = f"https://forge.example/pull/{number}"
            steps.append(("review.requested", session | {"set": {"state": "review", "mr": mr}}))
        if fate == "done":
            close = {"set": {"state": "done", "outcome": self.text(10)}, "ends": session["session"]}
            steps.append(("ticket.done", session | close))
        for _ in range(8 - len(steps) - 2 * (fate != "open")):
            yield "ticket.noted", {"note": self.text(15 * scale)}
        yield from steps

    def ticket(self, number):
        ticket = Ticket(ticket_id(number), [])
        began = timedelta(days=365) * (1 - number / self.size) + timedelta(hours=1)
        for step, (verb, change) in enumerate(self.changes(number)):
            at, actor = times.ago(began - timedelta(minutes=step)), f"agent:worker-{number % 7}"
            event = ticket.next_event(verb, actor, change, at=at)
            ticket = Ticket(ticket.id, [*ticket.events, event])
        return ticket


def built(size, shape):
    """A repository that holds such a tracker, packed. Copy it before writing."""
    path = _CACHE / f"{shape}-{size}-{zlib.crc32(Path(__file__).read_bytes()):x}"
    if not path.exists():
        draft = path.with_suffix(".draft")
        subprocess.run(["rm", "-rf", draft], check=True)
        subprocess.run(["git", "init", "--quiet", draft], check=True)
        subprocess.run(["git", "-C", draft, "commit", "-q", "--allow-empty", "-mBegin"], check=True)
        tracker, maker = Tracker(draft), Maker(size, shape)
        tracker.init(local=True, install_hooks=False)
        files = {}
        for number in range(size):
            files.update(log_files(maker.ticket(number), {}))
        repository, tip = tracker.store.repository, tracker.store.tips()[0]
        commit = repository.commit([tip], files, tracker.author, "tracker.filled\n")
        subprocess.run(
            ["git", "-C", draft, "update-ref", "refs/slop/main", str(commit)], check=True
        )
        subprocess.run(["git", "-C", draft, "gc", "--quiet"], check=True)
        tracker.status()
        draft.rename(path)
    return path
