"""The project's memory as agents get it: a short index, and what bears on a ticket in full."""

import re
from collections.abc import Iterator, Sequence

from gitslop.model import ids
from gitslop.model.text import relevance
from gitslop.model.text.relevance import Titled
from gitslop.model.ticket import Ticket
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.tickets import memory
from gitslop.tracker.tickets.memory import Memory

ROLE_KEY = "role:"

# All in characters. A memory that fits in `_ROOM` is given whole. Otherwise its short facts are.
_ROOM = 1500
_SHORT = 160
_INDEX_ROOM = 400
_INDEX_ROOM_WITHOUT_TICKET = 3000
# What the most relevant fact must score to be given in full, and then the next ones.
_LEAST_SCORES = (0.14, 0.18, 0.2, 0.3, 0.3)


def _whole(fact: Memory) -> str:
    return f"- {fact.key}: {fact.text.strip()}"


def _within(room: int, lines: Sequence[str]) -> Iterator[str]:
    for line in lines:
        if (room := room - len(line)) < 0:
            return
        yield line


def _mentions(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?<![\w-]){re.escape(name)}(?!\w|\.\d)", text))


def _ranked(facts: list[Memory], ticket: Ticket) -> list[tuple[float, Memory]]:
    """The facts with their scores, the most relevant first. One that names the ticket scores 1."""
    names = [ticket.id, ids.handle(ticket.id), *ticket.members("aliases")]
    title = " ".join([ticket.name, *ticket.members("labels")])
    spec = [ticket.get("summary", ""), *ticket.get("context", ()), *ticket.get("acceptance", ())]
    subject = Titled(title, "\n".join([*spec, ticket.get("details_md", "")]))
    scores = relevance.scores(subject, [Titled(fact.key, fact.text) for fact in facts])
    scored = [
        (1.0 if any(_mentions(fact.text, name) for name in names) else score, fact)
        for score, fact in zip(scores, facts, strict=True)
    ]
    return sorted(scored, key=lambda pair: -pair[0])


def lines(reader: Reader, ticket: Ticket | None = None) -> tuple[list[str], list[str]]:
    """The facts that are given whole, the most wanted first, and the index of the others."""
    # `instructions` prints the memories that are for one role.
    facts = [m for m in memory.memories_of(reader.project()) if not m.key.startswith(ROLE_KEY)]
    facts.sort(key=lambda fact: fact.at, reverse=True)
    if sum(len(_whole(fact)) for fact in facts) <= _ROOM:
        return [_whole(fact) for fact in facts], []
    ranked = _ranked(facts, ticket) if ticket else [(0.0, fact) for fact in facts]
    best = zip(ranked, _LEAST_SCORES, strict=False)
    whole = [_whole(fact) for (score, fact), least in best if score >= least]
    others = [fact for _, fact in ranked[len(whole) :]]
    whole += _within(_ROOM, [_whole(fact) for fact in others if len(fact.text) <= _SHORT])
    left = [fact for fact in others if _whole(fact) not in whole]
    if not left:
        return whole, []
    room = _INDEX_ROOM if ticket else _INDEX_ROOM_WITHOUT_TICKET
    keys = list(_within(room, [f"{fact.key}, " for fact in left]))
    index = (
        f"- {len(left):,} of {len(facts):,} left out; `git slop memories KEY` prints one: "
        + "".join(keys)
        + ("… (`git slop memories` prints all)" if len(keys) < len(left) else "")
    )
    return whole, [index.removesuffix(", ")]
