"""The context pack: what a reader with no memory needs in order to carry on.

briefing.py supplies the passages, and this module fits them into a number of characters. A passage
has one rank for its start and another for its rest. Room is given out from the lowest rank up.
"""

from collections import Counter
from typing import Self

from pydantic import Field, PrivateAttr

from gitslop.errors import NotFound
from gitslop.model.arguments import Budget, OptionalRef
from gitslop.model.ticket import Ticket
from gitslop.tracker.code import shown
from gitslop.tracker.core.listing import paging
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.operation import reads
from gitslop.tracker.views.agents import briefing
from gitslop.tracker.views.agents.briefing import ESSENTIAL, Passage

# Without a budget: the most characters for the essential passages, and for all the others.
_ESSENTIAL_ROOM = 24_000
_HISTORY_ROOM = 3_500
_SHORTEST_USEFUL = 40
_SECTIONS_NAMED = 3
_ROOM_TO_NAME_THEM = 600


class Pack(paging.Listing):
    ticket: Row
    text: str = Field(description="Markdown. Its last line repeats `elided`, if anything was cut")

    _passages: list[Passage] = PrivateAttr(default_factory=list)
    _room: int = PrivateAttr(default=0)

    def entry_count(self) -> int:
        """A pack is counted, and cut, in characters."""
        return self._room

    def cut(self, keep: int) -> Self:
        text, elided = _markdown(self._passages, _fitted_lengths(self._passages, keep))
        shorter = self.model_copy(update={"text": text, "elided": elided})
        shorter._room = keep
        return shorter


def _fitted_lengths(passages: list[Passage], room: int) -> list[int]:
    """How many characters of each passage fit."""
    lengths = [0] * len(passages)
    requests = [
        (rank, is_rest, number, end)
        for number, passage in enumerate(passages)
        for rank, is_rest, end in (
            (passage.rank, False, passage.start),
            (passage.rest_rank, True, len(passage.text)),
        )
    ]
    # The end of a long spec mustn't crowd out the latest decisions and hand-offs.
    history = sum(passage.start for passage in passages if passage.rank > ESSENTIAL)
    reserved = min(history, _HISTORY_ROOM, room // 3)
    for rank, is_rest, number, end in sorted(requests):
        gives_way = is_rest and rank == ESSENTIAL
        wanted, free = end - lengths[number], max(room - reserved * gives_way, 0)
        granted = wanted if wanted <= free else free if free >= _SHORTEST_USEFUL else 0
        lengths[number], room = lengths[number] + granted, room - granted
        if granted < wanted and not gives_way:
            break
    return lengths


def _markdown(passages: list[Passage], lengths: list[int]) -> tuple[str, list[str]]:
    """The pack's text, and the note on what was cut, if anything was."""
    lines: list[str] = []
    section, losses = "", Counter[str]()
    for passage, length in zip(passages, lengths, strict=True):
        if length < len(passage.text):
            losses[passage.section.lower() or "heading"] += 1
        if length:
            if passage.section != section:
                lines += ["", f"## {passage.section}"]
                section = passage.section
            lines.append(passage.text[:length] + " […]" * (length < len(passage.text)))
    named = [f"{name} ({count})" for name, count in losses.most_common(_SECTIONS_NAMED)]
    more = ", and more" * (len(losses) > _SECTIONS_NAMED)
    which = f": {', '.join(named)}{more}" if sum(lengths) >= _ROOM_TO_NAME_THEM else ""
    elided = [f"cut to fit --budget{which}"] if losses else []
    return "\n".join([*lines, *(f"({note})" for note in elided)]), elided


def pack(reader: Reader, ticket: Ticket, budget: int | None = None) -> Pack:
    passages = briefing.passages(reader, ticket)
    whole = Pack(ticket=reader.row(ticket.id), text="")
    whole._passages = passages
    room = sum(len(passage.text) for passage in passages)
    if budget is None:
        essential = sum(len(passage.text) for passage in passages if passage.rest_rank <= ESSENTIAL)
        return whole.cut(min(room, min(essential, _ESSENTIAL_ROOM) + _HISTORY_ROOM))
    return paging.within(whole.cut(min(room, max(budget, 0))), budget, lambda cut: len(cut.text))


@reads
def context(reader: Reader, ref: OptionalRef = None, *, budget: Budget = None) -> Pack:
    """Print all that is needed to carry on with a ticket.

    Without REF, for the ticket that this worktree is working on. Old notes and other history are
    left out first, and the next action and open questions last. A large --budget gives all.
    """
    held = [reader.find(ref, news=False)] if ref is not None else reader.held_tickets()
    if not held:
        raise NotFound("no ticket is being worked on here; name one, or `git slop start --next`")
    *others, ticket = sorted(held, key=_recency)
    if others:
        named = ", ".join(reader.handle(other.id) for other in others)
        reader.warn(f"this worktree also holds {named}; name one for its context")
    shown.remember(reader, ticket, shown.Depth.SUMMARY)
    packed = pack(reader, ticket, budget)
    whole = [id for id, each in briefing.comments(ticket).items() if each.text in packed.text]
    reader.tell_news(ticket, already_shown=whole)
    return packed


def _recency(ticket: Ticket) -> tuple[bool, str]:
    """A sort key that puts work in progress after work in review, and the latest claim last."""
    return ticket.state == "in_progress", ticket.claim_chain[-1]["at"] if ticket.claim_chain else ""
