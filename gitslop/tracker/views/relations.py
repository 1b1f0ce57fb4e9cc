"""The tickets that a ticket is linked to, for `show`, the context pack and the console."""

from gitslop.model.ticket import Ticket
from gitslop.tracker.core.listing.selection import BY_URGENCY
from gitslop.tracker.core.reader import Reader

# In the order in which they are shown.
TITLES = {
    "blocked_by": "Blocked by",
    "blocks": "Blocks",
    "children": "Children",
    "relates_to": "Related",
    "discovered_from": "Discovered from",
}


def of(reader: Reader, ticket: Ticket) -> dict[str, list[str]]:
    """The ids of the linked tickets, for each key of `TITLES`."""
    own = ticket.sets()
    children = f"SELECT id FROM tickets t WHERE parent = ? ORDER BY state, {BY_URGENCY}"
    related = {*own.get("relates_to", ()), *reader.pointing_at(ticket.id, "relates_to")}
    return {
        "blocked_by": own.get("blocked_by", []),
        "blocks": reader.pointing_at(ticket.id, "blocked_by"),
        "children": reader.index.column(children, ticket.id),
        "relates_to": sorted(related),
        "discovered_from": own.get("discovered_from", []),
    }
