"""`slop.scope`: the label of this repository's tickets, in a tracker that several share."""

from typing import NamedTuple

from gitslop.errors import BadInput
from gitslop.model.events import Change
from gitslop.model.text import credentials, limits
from gitslop.model.ticket import Ticket
from gitslop.store.caches import keys
from gitslop.tracker.core.listing import filters
from gitslop.tracker.core.listing.selection import Selection
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.workspace import Workspace


def label(workspace: Workspace) -> str | None:
    configured = (workspace.location.config.get("slop.scope") or "").strip()
    if credentials.masked(configured) != configured:
        raise BadInput("slop.scope looks like a credential, and would be published; change it")
    return limits.checked_name(configured, "slop.scope") if configured else None


def select(reader: Reader, wanted: filters.Filters) -> Selection:
    """This repository's tickets that pass the filters."""
    own = label(reader.workspace)
    return filters.select(reader, wanted).with_labels([own] if own else [])


class Scope(NamedTuple):
    label: str
    known: list[str]  # The labels that stand for a repository, without their case.

    def is_anothers(self, ticket: Ticket) -> bool:
        """Whether the ticket has another repository's label, and not this one's."""
        labels = set(map(keys.caseless, ticket.members("labels")))
        return keys.caseless(self.label) not in labels and not labels.isdisjoint(self.known)

    def for_new(self, ticket: Ticket) -> Change | None:
        """The change that makes a new ticket this repository's, unless it is another's.

        It also sets `scope`, from which other clones learn that the label stands for a repository.
        """
        if self.is_anothers(ticket):
            return None
        change: Change = {"set": {"scope": self.label}}
        if keys.caseless(self.label) not in map(keys.caseless, ticket.members("labels")):
            change["add"] = {"labels": [self.label]}
        return change


def of(reader: Reader) -> Scope | None:
    own = label(reader.workspace)
    return Scope(own, reader.index.names("scope")) if own else None
