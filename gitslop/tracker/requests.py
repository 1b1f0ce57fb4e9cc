"""Merge requests, as far as the remote's refs show them."""

from contextlib import suppress

from gitslop.errors import RemoteFailed
from gitslop.git import forges
from gitslop.git.remote import Remote, without_credentials
from gitslop.model import limits
from gitslop.model.ticket import Ticket
from gitslop.store.view import Draft, View
from gitslop.store.waits import IN_REVIEW
from gitslop.tracker import base_branch, branches, follow, linking
from gitslop.tracker.base_branch import Base
from gitslop.tracker.linking import Code, Work
from gitslop.tracker.workspace import Workspace
from gitslop.tracker.writer import Writer


def checked(mr: str) -> str:
    return without_credentials(limits.checked_name(mr, "merge request").strip())


class Requests:
    """The remote's merge requests and branches: none, until `look` has asked."""

    def __init__(self, workspace: Workspace, base: Base) -> None:
        self.base, self.address = base, base_branch.web_address(workspace, base)
        self.refs: dict[str, str] = {}
        self._by_number: dict[int, str] = {}
        self._by_head: dict[str, str] = {}
        self._workspace = workspace

    def look(self) -> None:
        if self.base.remote and not self._workspace.offline:
            remote = Remote(self._workspace.location, self.base.remote)
            self.refs = remote.refs(*forges.REQUEST_REFS, "refs/heads/*")
        numbered = ((forges.request_number(ref), ref) for ref in self.refs)
        self._by_number = dict(sorted((n, ref) for n, ref in numbered if n is not None))
        self._by_head = {self.refs[ref]: ref for ref in self._by_number.values()}

    def at(self, head: str | None) -> str | None:
        """The address of the latest request that has this head."""
        ref = self._by_head.get(head or "")
        return ref and forges.request_address(self.address, ref)

    def other_than(self, known: str | None, head: str | None) -> str | None:
        """The request at this head, unless `known` is that one, or isn't on this remote at all."""
        ref = self._by_number.get(forges.request_number(known or "", self.address) or 0)
        return self.at(head) if known is None or (ref and self.refs[ref] != head) else None

    def ref_of(self, ticket: Ticket) -> str | None:
        """The ref that has the ticket's work: its request's, or else its branch."""
        branch = ticket.get("branch")
        number = forges.request_number(ticket.get("mr", ""), self.address)
        for ref in (self._by_number.get(number or 0), f"refs/heads/{branch}"):
            if ref in self.refs and ref != f"refs/heads/{self.base.name}":
                return ref
        return None

    def address_to_open(self, branch: str | None) -> str | None:
        if self.address is None or branch in (None, self.base.name):
            return None
        gitlab = any(ref.startswith("refs/merge-requests/") for ref in self._by_head.values())
        return forges.new_request_address(self.address, str(branch), self.base.name, gitlab=gitlab)


def refresh(workspace: Workspace, only: str | None = None) -> None:
    """For the tickets in review: follow the remote's heads, and attach new requests."""

    def in_review(view: View) -> list[Ticket]:
        sql = f"SELECT id FROM tickets WHERE {IN_REVIEW} AND id = coalesce(?, id)"
        return [view.ticket(id) for id in view.index.column(sql, only)]

    tickets, base = workspace.store.read(in_review), base_branch.of(workspace)
    if not tickets or base.remote is None:
        return
    requests = Requests(workspace, base)
    requests.look()
    refs = filter(None, map(requests.ref_of, tickets))
    if missing := {ref for ref in refs if requests.refs[ref] not in workspace.store.repository.git}:
        with suppress(RemoteFailed):  # It may have been deleted since.
            follow.fetch_code(workspace, base, *sorted(missing))

    def record(draft: Draft) -> None:
        writer = Writer(workspace, draft)
        code = Code(writer)
        for ticket in in_review(draft):
            tip = code.history.get(requests.refs.get(requests.ref_of(ticket) or ""))
            if tip is not None:
                ticket = branches.add(writer, ticket, branches.moved_head(code, ticket, tip))
            head = ticket.get("head")
            mr = requests.at(head) or requests.at(str(tip.id) if tip else None)
            if mr and not ticket.get("mr") and Work.of(ticket, head):
                round = str(len(ticket.history("mr")))
                event = linking.derived(ticket, "mr.linked", {"set": {"mr": mr}}, mr, round)
                branches.add(writer, ticket, [event])

    workspace.store.write_derived(record, wait=True)
