"""A review as the console shows it: what would land, and what can be done about it.

A page keeps to the head and base with which it was opened, so that the code never changes under its
reader. Once they are no longer what `land` would merge, the page is outdated, and says so.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple, TypeVar

import pygit2
from pygit2 import Commit

from gitslop.errors import NotFound, SlopError
from gitslop.git.code import diffs, merges
from gitslop.git.code import history as commits
from gitslop.git.code.history import History, Span
from gitslop.model.base import Actor
from gitslop.model.registers import Write
from gitslop.model.ticket import Ticket
from gitslop.tracker.code import branches, linking, shown
from gitslop.tracker.code.linking import Code, Submission
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Row
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.operation import operation, reads
from gitslop.tracker.review import approving, gate, series
from gitslop.tracker.review.stacks import Stack
from gitslop.tracker.views.console.ticket_page import DetailWithGate, with_gate

T = TypeVar("T")
Absent = Literal["commit", "base", "head", "repository", "history"]


class Pin(NamedTuple):
    """The two commits that a page compares. Either is empty if there is none."""

    head: str
    base: str


class SeriesCommit(NamedTuple):
    sha: str
    subject: str
    message: str
    author: str
    is_merge: bool
    of: list[Row]  # The other tickets whose work it is.


class Request(NamedTuple):
    head: str
    text: str
    by: Actor
    at: str


class Review(NamedTuple):
    ticket: DetailWithGate
    base_name: str
    look: shown.Look  # What an approval from this page would hold for.
    request: Request | None  # The latest request for changes.
    is_own: bool
    has_check: bool
    outdated: Literal["head", "base"] | None  # Which of them has moved.
    absent: Absent | None  # What keeps the diff from being shown.
    commits: list[SeriesCommit]
    objections: list[str]  # To other tickets' commits, and to those that nobody was shown.
    needs_approval: bool  # It has none, or one that missed some commits.
    passes_gate: bool


class Comparison(NamedTuple):
    files: list[diffs.FileChange]
    conflicts: list[str]  # The files in which a merge that this rests on has conflicts.


def _followed(reader: Reader, ref: str) -> tuple[Code, Ticket]:
    """Return the ticket with the later commits on its branch, as `approve` and `land` see it."""
    ticket, code = reader.view.ticket(reader.resolve(ref)), Code(reader)
    return code, branches.extended(
        ticket, branches.later_on_own_branch(code, ticket, unpushed=True)
    )


def _last_request(ticket: Ticket) -> Write | None:
    requests = [w for w in ticket.history("approval") if w.value and not w.value["approved"]]
    return next(reversed(requests), None)


@reads
def _current(reader: Reader, ref: str) -> tuple[str, Pin, list[str]]:
    code, ticket = _followed(reader, ref)
    head, base = ticket.get("head") or "", code.base.commit or ""
    if not ticket.live and (work := Submission.under_review(ticket)):
        base = work.fork or base  # The base branch may have all of it by now.
    request = _last_request(ticket)
    wanted = dict.fromkeys([head, request.value["head"] if request else ""])
    return ticket.id, Pin(head, base), list(filter(code.history.lacks, wanted))


@operation
def open_review(workspace: Workspace, ref: str) -> tuple[str, Pin]:
    """Fetch what this clone lacks of a review. Return the ticket's id, and what to compare."""
    _, pin, lacking = _current(workspace, ref)
    series.fetch(workspace, pin.head, lacking)
    return _current(workspace, ref)[:2]


def _absent(code: Code, ticket: Ticket, pin: Pin) -> Absent | None:
    head, base = map(code.history.get, pin)
    if not pin.head:
        return "commit"
    if head is None:
        return "repository" if code.is_elsewhere(ticket) else "head"
    if base is None or code.base_tip is None:
        return "base"
    return "history" if code.history.is_cut_off(head, base) else None


def _base_moved(code: Code, head: Commit, base: Commit) -> bool:
    """Whether the base branch has changed since `base` in a way that alters what would land."""
    history, tip = code.history, code.base_tip
    if tip is None or not history.contains(tip, base):
        return True
    ours = history.files(Span(history.fork(head, base), head))
    return not ours.isdisjoint(history.files(Span(base, tip)))


def _listed(commit: Commit, owners: dict[str, list[Row]]) -> SeriesCommit:
    return SeriesCommit(
        sha=str(commit.id),
        subject=linking.subject(commit),
        message=commit.raw_message.decode(errors="replace").strip(),
        author=commit.author.raw_name.decode(errors="replace"),
        is_merge=commits.is_merge(commit),
        of=owners.get(str(commit.id), []),
    )


@reads
def review(reader: Reader, ref: str, pin: Pin) -> Review:
    code, ticket = _followed(reader, ref)
    history, absent, request = code.history, _absent(code, ticket, pin), _last_request(ticket)
    head, base = map(history.get, pin)
    is_own = False
    with suppress(SlopError):  # Reading needs no identity.
        is_own = approving.is_own_work(reader.workspace, ticket)
    found = Review(
        ticket=with_gate(reader, ticket),
        base_name=code.base.name,
        # With the head as its fork, a look lets no commit land.
        look=shown.Look(pin.head, shown.Depth.SERIES, pin.head, shown.known_requests(ticket)),
        request=request
        and Request(
            request.value["head"],
            request.value.get("text", ""),
            Actor.of(request.event["actor"]),
            request.event["at"],
        ),
        is_own=is_own,
        has_check=bool(reader.workspace.location.check_command),
        outdated="head" if pin.head != (ticket.get("head") or "") else None,
        absent=absent,
        commits=[],
        objections=[],
        needs_approval=False,
        passes_gate=False,
    )
    if absent or head is None or base is None:
        return found
    owners = {}
    if ticket.state == "review" and not found.outdated:
        stack, fork = Stack(code, ticket, head), history.fork(head, base)
        layers = stack.layers()
        owners, objections = series.owners_of(reader, layers), gate.objections(stack, layers)
        found = found._replace(
            look=found.look._replace(fork=fork and str(fork.id)),
            outdated="base" if _base_moved(code, head, base) else None,
            objections=objections,
            needs_approval=not found.ticket.approved or bool(gate.unseen(stack)),
            passes_gate=not objections and not gate.own_lacks(reader, ticket),
        )
    return found._replace(commits=[_listed(c, owners) for c in history.between([base], head, 0)])


def _commit(history: History, sha: str) -> Commit:
    if (commit := history.get(sha)) is None:
        raise NotFound(f"the commit {sha[:12]} isn't in this clone")
    return commit


def _with_blobs(history: History, spans: list[Span], compare: Callable[[], T]) -> T:
    """Compare. In a partial clone, first have git fetch the files that differ in each span."""
    with suppress(KeyError, OSError, pygit2.GitError):
        return compare()
    for span in spans:
        history.fetch_blobs(span)
    try:
        return compare()
    except (KeyError, OSError, pygit2.GitError) as error:
        raise NotFound(f"this clone can't work out the diff: {error}") from None


def _comparison(
    history: History, old: pygit2.Oid | None, new: pygit2.Oid, conflicts: list[str]
) -> Comparison:
    files = diffs.changes(history.git, old, new)
    for side in (side for file in files for side in file):
        diffs.size(history.git, side)  # Raises if the blob isn't here.
    return Comparison(files, conflicts)


def _merging(history: History, base: Commit, head: Commit) -> list[Span]:
    return [Span(history.fork(head, base), tip) for tip in (base, head)]


def history_of(workspace: Workspace) -> History:
    return History(workspace.location, workspace.store.repository.git)


def whole(history: History, pin: Pin) -> Comparison:
    """Return what merging the head would change on the base branch."""
    head, base = (_commit(history, sha) for sha in pin)

    def compare() -> Comparison:
        return _comparison(history, base.tree_id, *merges.preview(history, base, head))

    return _with_blobs(history, _merging(history, base, head), compare)


def since(history: History, pin: Pin, earlier: str) -> Comparison:
    """Return how that differs from what an earlier head would change.

    Both are merged into the same base, so what a rebase took from there doesn't show.
    """
    head, base, before = (_commit(history, sha) for sha in (*pin, earlier))

    def compare() -> Comparison:
        old, new = (merges.preview(history, base, each) for each in (before, head))
        return _comparison(history, old.tree, new.tree, old.conflicts)

    spans = [*_merging(history, base, head), *_merging(history, base, before)]
    return _with_blobs(history, spans, compare)


def of_commit(history: History, sha: str) -> Comparison:
    """Return a commit's changes. For a merge of two, they are what was changed by hand."""
    commit = _commit(history, sha)
    parents = [_commit(history, str(id)) for id in commit.parent_ids]

    def compare() -> Comparison:
        if len(parents) == 2:
            merged = merges.preview(history, *parents)
            return _comparison(history, merged.tree, commit.tree_id, merged.conflicts)
        return _comparison(history, parents[0].tree_id if parents else None, commit.tree_id, [])

    spans = _merging(history, *parents) if len(parents) == 2 else []
    return _with_blobs(history, [Span.of(commit), *spans], compare)
