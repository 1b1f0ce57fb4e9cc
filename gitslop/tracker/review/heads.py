"""Which commit `review` submits, and which of the commits behind it are the ticket's work."""

from collections.abc import Iterator
from itertools import chain

from pygit2 import Commit

from gitslop.caller import files
from gitslop.errors import Refused
from gitslop.git import run
from gitslop.git.code.history import commit_named
from gitslop.model.ticket import Ticket
from gitslop.tracker.code import landings
from gitslop.tracker.code.linking import Code


def _on_this_branch_alone(code: Code, commits: list[Commit], branch: str) -> list[Commit]:
    if not commits:
        return []
    others = (f"--exclude={branch}", "--branches", f"--exclude=*/{branch}", "--remotes")
    tips = "".join(f"{commit.id}\n" for commit in commits).encode()
    listing = run.git(code.history.location, "rev-list", "--stdin", "--not", *others, input=tips)
    alone = set(listing.split())
    return [commit for commit in commits if str(commit.id) in alone]


def _nobody_elses(code: Code, ticket: Ticket, head: Commit) -> list[Commit]:
    unlanded = code.unlanded(head, 0) if code.base_tip else []
    return [commit for commit in unlanded if not code.is_anothers(ticket, commit)]


def _made_before_the_start(code: Code, ticket: Ticket, head: Commit, branch: str) -> list[Commit]:
    """Return the commits that only this branch has, for work that was claimed afterwards."""
    sql = "SELECT 1 FROM names WHERE kind = 'branch' AND name = ? AND ticket != ?"
    if code.reader.index.value(sql, branch, ticket.id):
        return []  # Another ticket was started on this branch, and they may be its commits.
    return _on_this_branch_alone(code, _nobody_elses(code, ticket, head), branch)


def _own(code: Code, ticket: Ticket, head: Commit, branch: str | None) -> list[Commit]:
    own, email = code.own(ticket, head), code.reader.workspace.author.email.encode()
    if branch and not any(code.claims(ticket, c) or c.committer.raw_email == email for c in own):
        # The branch may only have been set on a colleague's, or on a newer base.
        own = own if _on_this_branch_alone(code, own, branch) else []
    if branch in (None, code.base.name) or code.base_tip is None:
        return own
    if code.history.contains(code.base_tip, head):
        # It was merged before anyone asked for a review.
        is_work = code.claims(ticket, head) and not landings.is_spent(code, ticket, head)
        return [head] if is_work else []
    ids = {commit.id for commit in (*own, *_made_before_the_start(code, ticket, head, str(branch)))}
    return [commit for commit in code.unlanded(head, 0) if commit.id in ids]


def own_commits(
    code: Code, ticket: Ticket, head: Commit, branch: str | None, *, named: bool
) -> list[Commit]:
    """Return the ticket's commits up to `head`. A head that the user `named` is always work."""
    return _own(code, ticket, head, branch) or (_nobody_elses(code, ticket, head) if named else [])


def _branches(code: Code, *selection: str) -> Iterator[tuple[str, Commit]]:
    """Yield the local branches that the options of `git for-each-ref` select, with their tips."""
    fields = "--format=%(objectname) %(refname:lstrip=2)"
    listing = run.git(code.history.location, "for-each-ref", fields, *selection, "refs/heads")
    for sha, name in (line.split(" ", 1) for line in listing.splitlines()):
        if (tip := code.history.get(sha)) and code.topic(name):
            yield name, tip


def _bookmark(code: Code, ticket: Ticket, parent: Commit) -> tuple[str, Commit]:
    """Return the pushed bookmark. Under jj, HEAD is only the parent of the working copy."""
    pushed = [
        (name, tip)
        for name, tip in _branches(code, f"--contains={parent.id}")
        if tip == code.tip(code.base.ref_of(name)) and not code.is_anothers(ticket, tip)
        if not code.history.contains(code.base_tip, tip)
    ]
    fitting = [each for each in pushed if each[0] == ticket.get("branch")] or pushed
    if len(fitting) != 1:
        raise Refused(
            "under jj, git's HEAD isn't the work, and no single pushed bookmark shows what is; "
            "push one, or name the commit with --head REV"
        )
    return fitting[0]


def named(code: Code, revision: str) -> tuple[str | None, Commit | None]:
    """Return the commit that `--head` names, and its branch: that name, or one that ends there."""
    sha = commit_named(code.history.location, revision)
    short = revision.removeprefix(f"{code.base.remote}/")
    refs = (f"refs/heads/{short}", code.base.ref_of(short))
    by_name = [short] if short != "HEAD" and any(map(code.tip, refs)) else []
    here, checked_out = code.reader.workspace.head()
    at_it = (name for name, _ in _branches(code, f"--points-at={sha}"))
    names = chain(by_name, [here] if here and checked_out == sha else [], at_it)
    return next(names, None), code.history.get(sha)


def at_hand(code: Code, ticket: Ticket) -> tuple[str | None, Commit | None]:
    """Return the branch and commit to review. With no commit, the recorded head stays."""
    recorded = ticket.get("branch")
    if code.reader.holds(ticket):
        branch, sha = code.reader.workspace.head()
        head, top = code.history.get(sha), code.reader.workspace.location.work_tree
        if head is not None and branch is None and top and files.is_folder(f"{top}/.jj"):
            return _bookmark(code, ticket, head)
        # The worktree may have gone on to other work since the ticket went into review.
        elsewhere = ticket.state == "review" and recorded not in (None, branch)
        if head is None or not elsewhere:
            return branch, head
        own = code.own(ticket, head)
        is_free = all(other.state != "in_progress" for other in code.reader.held_tickets())
        if any(code.claims(ticket, commit) for commit in own) or (
            is_free and code.topic(branch) and _on_this_branch_alone(code, own, str(branch))
        ):
            return branch, head
        return recorded, None
    return recorded, code.history.get(last_linked(ticket))


def last_linked(ticket: Ticket) -> str | None:
    """Return the latest commit, if it was linked after any head was recorded."""
    links = [
        (ticket.heads(f"commit.{sha}")[-1].event["clock"], sha) for sha in ticket.table("commit")
    ]
    recorded = max((write.event["clock"] for write in ticket.heads("head")), default=0)
    return (
        max(links)[1] if links and max(links)[0] > recorded and ticket.state != "review" else None
    )
