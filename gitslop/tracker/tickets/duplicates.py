"""`drop --duplicate-of`: handing what waits for a duplicate over to the ticket that stays."""

from gitslop.errors import Refused
from gitslop.model.ticket import Ticket
from gitslop.store.caches.conditions import IS_LIVE
from gitslop.tracker.core.listing import dependencies
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.tickets import inputs

_UNFINISHED = f"t.{IS_LIVE} OR t.has_live_descendants"


def _relink(
    writer: Writer, id: str, values: dict[str, str | None], **sets: dict[str, bool]
) -> None:
    if change := inputs.change_of(writer.view.ticket(id), values, sets):
        writer.record(id, "ticket.updated", change)


def _keep_parent_waiting(writer: Writer, duplicate: Ticket, kept: Ticket) -> None:
    """A parent waits for its children too, so the kept ticket takes the duplicate's place."""
    parent = duplicate.get("parent")
    if not (parent and kept.live) or kept.id in dependencies.ancestors(writer, duplicate.id):
        return
    if parent in dependencies.ancestors(writer, kept.id):
        return
    siblings = Selection(writer).where("t.parent = ? AND t.id != ?", parent, duplicate.id)
    if not kept.get("parent"):
        _relink(writer, kept.id, {"parent": parent})
    elif writer.rows([parent]) and not siblings.where(_UNFINISHED).total():
        _relink(writer, parent, {}, blocked_by={kept.id: True})
    else:  # As the parent's blocker, it would hold back the other children.
        writer.warn(
            f"{writer.handle(kept.id)} stays under its own parent, so {writer.handle(parent)} "
            "doesn't wait for it"
        )


def hand_over(writer: Writer, duplicate: Ticket, ref: str) -> str:
    """Move the duplicate's dependants and unfinished children. Returns the id that `ref` names."""
    kept = writer.view.ticket(writer.resolve(ref))
    handle = writer.handle(kept.id)
    if kept.id == duplicate.id:
        raise Refused(f"{handle} can't be a duplicate of itself; name the ticket that stays")
    if kept.state == "dropped":
        raise Refused(f"{handle} is dropped too; name the ticket that stays, or reopen that one")
    if duplicate.id in dependencies.ancestors(writer, kept.id):
        _relink(writer, kept.id, {"parent": duplicate.get("parent")})
    waiting = Selection(writer).among(writer.pointing_at(duplicate.id, "blocked_by"))
    for id in waiting.where(_UNFINISHED).ids("t.id"):
        _relink(writer, id, {}, blocked_by={duplicate.id: False, kept.id: id != kept.id})
    for id in Selection(writer).children_of(duplicate.id).where(_UNFINISHED).ids("t.id"):
        _relink(writer, id, {"parent": kept.id})
    _keep_parent_waiting(writer, duplicate, writer.view.ticket(kept.id))
    return kept.id
