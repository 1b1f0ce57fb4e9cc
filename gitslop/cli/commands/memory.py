from typing import Annotated

from typer import Argument, Option

from gitslop.cli import rendering
from gitslop.cli.call import Call
from gitslop.cli.options import Budget, Limit, Offset, Ref
from gitslop.cli.text import Page, Styled, age
from gitslop.tracker import memory
from gitslop.tracker.memory import Memories, Memory, Scratchpad
from gitslop.tracker.paging import DEFAULT_LIMIT

Key = Annotated[str, Argument(metavar="KEY", help="A short name for the fact")]


def scratch(
    call: Call,
    ref: Ref,
    text: Annotated[
        str | None, Argument(metavar="[TEXT]", help="The new notes; - reads stdin")
    ] = None,
    append: Annotated[bool, Option("--append", help="Add to the notes that are there")] = False,
) -> Scratchpad:
    """Without TEXT it prints them, and an empty TEXT clears them. Appends made at the same time,
    on any clones, are all kept.
    """

    def render(page: Page, pad: Scratchpad) -> None:
        if text is not None:
            verb = "Added to" if append else "Wrote" if pad.text else "Cleared"
            rendering.outcome(page, f"{verb} the scratchpad of", pad.ticket)
        elif pad.text:
            page.block(pad.text)

    return call.emit(memory.scratch(call.workspace, ref, call.text(text), append=append), render)


def remember(
    call: Call,
    key: Key,
    text: Annotated[str, Argument(metavar="TEXT", help="The fact; - reads stdin")],
) -> Memory:
    """Every context pack holds it. The key role:NAME adds to `instructions --role NAME` instead."""
    kept = memory.remember(call.workspace, key, call.text(text) or "")
    return call.emit(kept, lambda page, kept: page.line("Remembered ", Styled(kept.key, "cyan")))


def forget(call: Call, key: Key) -> Memory:
    """The text stays in the tracker's history; `redact` removes it from there."""
    gone = memory.forget(call.workspace, key)
    return call.emit(gone, lambda page, gone: page.line("Forgot ", Styled(gone.key, "cyan")))


def _render_memories(page: Page, found: Memories) -> None:
    for fact in found.memories:
        page.line(Styled(fact.key, "cyan"), Styled(f"  {fact.by}, {age(fact.at)}", "dim"))
        page.block(fact.text, "  ")
    if not found.total:
        page.line("Nothing is remembered yet; add a fact with `git slop remember KEY TEXT`")


def memories(
    call: Call, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0, budget: Budget = None
) -> Memories:
    found = memory.memories(call.workspace, limit=limit, offset=offset)
    found = call.emit_listing(found, _render_memories, budget)
    call.note_cut(len(found.memories), found.total, offset)
    return found
