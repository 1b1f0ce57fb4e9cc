"""What the forge says of one ticket's merge request, as far as it may be believed."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from gitslop.errors import Refused
from gitslop.forge.errors import Declined
from gitslop.forge.interface import Forge
from gitslop.forge.records import Job, MergeRequest, Review
from gitslop.git.code import forges
from gitslop.model.ticket import Ticket
from gitslop.tracker.code import base_branch, fetching
from gitslop.tracker.code.linking import Code
from gitslop.tracker.code.requests import Requests
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.review import checks


@dataclass
class Report:
    request: MergeRequest
    reviews: list[Review] = field(default_factory=list)  # By members alone, oldest first.
    jobs: list[Job] = field(default_factory=list)  # On the request's head.
    branch_tip: str | None = None  # Of a merged request, whose branch may have moved on.

    def verdicts(self, kind: str) -> list[Review]:
        """Return the reviews of that kind which are their author's last word, oldest first."""
        last = {each.author: each for each in self.reviews if each.verdict != "commented"}
        return [each for each in self.reviews if each.verdict == kind and last[each.author] is each]

    def jobs_that(self, state: str) -> list[Job]:
        return [job for job in self.jobs if job.state == state]


def number_of(code: Code, ticket: Ticket, page: str) -> int | None:
    """Return the number of the ticket's request, if the repository with that page has it."""
    if code.is_elsewhere(ticket):
        return None
    return code.request_of(ticket) or forges.request_number(ticket.get("mr", ""), page)


def fetch(workspace: Workspace, *commits: str | None) -> None:
    """Fetch those of the commits that aren't here, if the remote still has them."""
    for commit in filter(None, commits):
        with suppress(Refused):
            checks.require_commit(workspace, commit)


def _of_merged(workspace: Workspace, request: MergeRequest) -> Report:
    listed = Requests(workspace, base_branch.of(workspace))
    listed.look()
    # Gitea reports the branch's tip as the head, even if that was pushed after the merge.
    head = listed.head(request.number) or request.head
    tip = request.head if request.fork_owner else listed.branch_tip(request.branch)
    fetch(workspace, head, tip)
    return Report(replace(request, head=head), branch_tip=tip)


def read(workspace: Workspace, forge: Forge, number: int) -> Report:
    """Ask the forge, and fetch the commits that it speaks of."""
    request = forge.merge_request(number)
    if request.state != "open":
        return _of_merged(workspace, request) if request.state == "merged" else Report(request)
    fetch(workspace, request.head)
    reviews = forge.reviews(number)
    # Whoever gave no verdict isn't looked up, so a crowd of commenters costs no requests.
    judges = {each.author for each in reviews if each.verdict != "commented"}
    members = set(filter(forge.has_write_access, sorted(judges)))
    report = Report(request, [each for each in reviews if each.author in members])
    base = base_branch.of(workspace)
    if request.base != base.name and report.verdicts("approved"):
        # The reviewer was shown only what this branch lacks.
        fetching.fetch_code(workspace, base, base._replace(name=request.base).refspec)
    try:
        report.jobs = forge.jobs(request.head)
    except Declined as refusal:
        workspace.warn(f"the CI of {request.url} can't be read: {refusal}")
    return report
