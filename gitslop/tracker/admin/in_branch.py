"""`sync --in-branch`: putting the unpublished events in an empty commit on the current branch."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from pydantic import Field
from pygit2 import Oid, Signature

from gitslop.errors import BadInput, Refused, RemoteFailed
from gitslop.git import places, refusals, run
from gitslop.git.remote import BRANCH, Remote
from gitslop.model.base import TRACKER_ACTOR, Model
from gitslop.model.text import carrying, credentials
from gitslop.store.failures import explaining_write_failures
from gitslop.store.tree import signing
from gitslop.store.tree.snapshot import Snapshot
from gitslop.store.view import Backlog, View
from gitslop.tracker.code import base_branch, carried
from gitslop.tracker.core import perform
from gitslop.tracker.core.describe import counted
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.remote import admission, carried_ids, last_time, publishing, suspects
from gitslop.tracker.remote.admission import Verdict

_LIMIT = f"the limit of {carrying.MESSAGE_BYTES // 1024} KiB for one commit"


class Carried(Model):
    branch: str
    commit: str | None = Field(description="The new commit, which is still to be pushed")
    events: int
    waiting: int = Field(description="Events that didn't fit")


def _push_remote(workspace: Workspace, branch: str) -> str:
    """Return the remote that a plain `git push` of the branch goes to."""
    keys = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
    return next((name for key in keys if (name := workspace.location.config.get(key))), "origin")


def _check_privacy(workspace: Workspace, branch: str) -> Remote:
    remote = workspace.remote
    if remote is None:
        raise Refused("this tracker is local, and a commit would show it to all who read the code")
    reached = places.pushed_to(workspace.location, _push_remote(workspace, branch))
    is_with_the_code = base_branch.may_show_titles(workspace, base_branch.of(workspace))
    if not (is_with_the_code and reached <= remote.ticket_places()):
        raise Refused(
            f"the tickets are on {remote.name} and the code goes elsewhere too, so a commit could "
            f"show them to others. If you work in a fork, {refusals.BY_FORK}"
        )
    return remote


def _unpublished(reader: Reader) -> Iterator[Verdict]:
    """Judge the events that the remote lacks, as the clones that receive them will."""
    theirs, ours = Backlog.of(reader.index).theirs, reader.view.snapshot
    if theirs is None:
        raise Refused(
            "the remote has no tracker to add these events to; "
            "someone who can push it must run `git slop init` first"
        )
    published = View(Snapshot(ours.repository, theirs), reader.index)
    for log_id, events in admission.logs_beyond(ours, published.snapshot):
        yield from admission.judged(published.ticket(log_id), events or ())


def _ids_in(workspace: Workspace, tips: set[str], without: Iterable[str] = ()) -> set[str]:
    """Return the ids of the events that these branches carry, and of those made from them."""
    loads = carried.loads(workspace, tips, without)
    found = {event["id"] for load in loads for _, event in load.events}
    return found | set(map(admission.stand_in_id, found))


def _tell_of_losses(workspace: Workspace, verdicts: list[Verdict]) -> None:
    told = carried_ids.read(workspace)
    for verdict in (each for each in verdicts if each.id not in told):
        if verdict.remark:
            workspace.warn(str(verdict))
        elif "attachment" in verdict.offered:
            workspace.warn(str(verdict._replace(remark="only the file's name is carried")))


def _fitting(workspace: Workspace, verdicts: list[Verdict]) -> dict[str, str]:
    """Return the lines that fit in one message, by event id. The oldest go first."""
    lines, room = {}, carrying.room()
    for verdict in sorted(verdicts, key=lambda each: each.offered["at"]):
        line = carrying.line(verdict.log, credentials.masked_within(verdict.offered))
        size = len(line.encode())
        if size > carrying.room():
            advice = f"it passes {_LIMIT}; `git slop redact {verdict.id}` empties it"
            workspace.warn(str(verdict._replace(remark=advice)))
        elif size > room:
            workspace.warn(f"more events wait than {_LIMIT} allows; run this again")
            break
        else:
            lines[verdict.id], room = line, room - size
    return lines


def _commit(workspace: Workspace, branch: str, head: str, message: str) -> str:
    """Add a commit with the files of `head`. Unlike `git commit`, it takes nothing that is staged.

    No commit hook runs, since those are for code and may rewrite the message.
    """
    location, repository = workspace.location, workspace.store.repository
    parent, by = Oid(hex=head), Signature(*workspace.author)
    tree = repository.tree_of(parent)
    with explaining_write_failures():
        if signing.is_wanted(location.config):
            commit = signing.sign(location, tree, [parent], message.encode(), silent=False)
        else:
            commit = repository.commit_tree(tree, [parent], by, by, message)
        move = (f"refs/heads/{branch}", str(commit), head)
        run.git(location, "update-ref", "-m", "git slop sync --in-branch", *move)
    return str(commit)


def carry(workspace: Workspace) -> Carried:
    """Commit the events that neither the remote nor a commit on the way to it has."""
    branch, head = workspace.head()
    if branch is None or head is None or f"refs/heads/{branch}" == BRANCH:
        raise BadInput("--in-branch needs a branch of the code; run `git switch -c NAME` first")
    remote = _check_privacy(workspace, branch)
    suspects.refuse_any(workspace)
    if not workspace.offline:
        with suppress(RemoteFailed):  # An event that is carried needlessly does no harm.
            publishing.fetch(workspace, remote)
    workspace.store.catch_up()
    # From the commits themselves, since a reset or a rebase may have dropped one.
    tips = carried.remote_tips(workspace)
    pushed, committed = _ids_in(workspace, tips), _ids_in(workspace, {head}, tips)
    unpublished = perform.read(workspace, lambda reader: list(_unpublished(reader)))
    new = [v for v in unpublished if v.id not in pushed and v.id not in committed]
    _tell_of_losses(workspace, new)
    wanted = [verdict for verdict in new if verdict.taken]
    written = {verdict.id for verdict in wanted if verdict.offered["actor"] != TRACKER_ACTOR}
    # Links alone make no commit: each clone derives those from the branch.
    lines = _fitting(workspace, wanted) if written else {}
    if written and not lines:
        raise BadInput(f"nothing was committed: {counted(len(written), 'event')} can't be carried")
    commit = _commit(workspace, branch, head, carrying.message(lines.values())) if lines else None
    carried_ids.add(workspace, [*committed, *lines], commit or head)
    carried_ids.add(workspace, [v.id for v in unpublished if v.id in pushed or not v.taken])
    last_time.record(workspace, "refused")
    last_time.forget(workspace, "failed")
    waiting = len(written - lines.keys())
    return Carried(branch=branch, commit=commit, events=len(lines), waiting=waiting)
