"""What an operation writes through. All that it records becomes one commit, or none."""

from gitslop.errors import Refused
from gitslop.model.derived import mirror
from gitslop.model.events import Change
from gitslop.model.text import limits
from gitslop.model.ticket import Ticket
from gitslop.store.caches.waits import Node
from gitslop.store.view import Transaction
from gitslop.tracker.core import screening
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.workspace import Workspace

_CYCLE_SHOWN = 12


class Writer(Reader):
    def __init__(
        self, workspace: Workspace, transaction: Transaction, *, confirmed: bool = False
    ) -> None:
        """`confirmed`: this write counts only if no other clone got ahead of it."""
        super().__init__(workspace, transaction)
        self.transaction = transaction
        self.confirmed = confirmed
        # The kind of file that is being applied, so that applying it again recognises these events.
        self.via: str | None = None

    def acting_in(self, workspace: Workspace) -> "Writer":
        """Return a writer that adds to the same commit, for another caller."""
        other = Writer(workspace, self.transaction, confirmed=self.confirmed)
        other.warnings, other.via = self.warnings, self.via
        return other

    def record(
        self,
        log_id: str,
        verb: str,
        change: Change,
        *,
        id: str | None = None,
        replacing: bool = True,
    ) -> Ticket:
        """Add an event by the caller, in their session if they have one. Returns the ticket.

        Without `replacing`, its values stand beside the present ones, as if made elsewhere.
        """
        if self.via:
            change = {**change, "via": self.via}
        ticket = self.view.ticket(log_id)
        if mirror.lets_agents_in(ticket, change) and not self.workspace.is_person:
            raise Refused(
                f"{self.handle(ticket.id)} is from someone without write access to the forge, so "
                "only a person can open it; ask one with `git slop ask`"
            )
        session = self.session_on(ticket) if ticket.active_claim and id is None else None
        if session and (self.holds(ticket) or ticket.displaced(session)):
            change = {"session": session, **change}
        event = ticket.next_event(verb, self.workspace.actor, change, id=id)
        if not self.workspace.allow_secret:
            event = screening.screened(self.view, ticket, event, self.warn)
        limits.check_texts(change)
        if not replacing:
            event.pop("replaces", None)
        return self.transaction.add(log_id, [event], past_limit="state" in change.get("set", {}))

    def refuse_if_displaced(self, ticket: Ticket) -> None:
        notice = self.displacement(ticket)
        if notice and ticket.active_claim:
            self.warnings = [warning for warning in self.warnings if warning != notice]
            raise Refused(f"{notice}. Pick other work with `git slop start --next`")

    def propagate(self) -> list[str]:
        """Bring `blocked` and the like up to date, and return the tickets that were unblocked.

        Refuses if the edges recorded since the last call close a cycle.
        """
        consequences = self.index.propagate()
        if consequences.new_cycle:
            raise Refused(
                "that would make tickets wait for each other for ever: "
                f"{describe_cycle(self, consequences.new_cycle)}. Remove one of those links first"
            )
        return consequences.unblocked


def describe_cycle(reader: Reader, cycle: list[Node]) -> str:
    slugs = {row.id: row.slug for row in reader.rows(id for id, _ in cycle[:_CYCLE_SHOWN])}
    steps = [slugs.get(cycle[0][0], cycle[0][0])]
    for id, gate in [*cycle[1:], cycle[0]][: _CYCLE_SHOWN - 1]:
        steps.append(f"{'is under' if gate else 'waits for'} {slugs.get(id, id)}")
    rest = f", and so on through {len(cycle)} tickets" if len(cycle) >= _CYCLE_SHOWN else ""
    return f"{steps[0]} {', which '.join(steps[1:])}{rest}"
