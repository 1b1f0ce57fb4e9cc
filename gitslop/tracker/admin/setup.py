"""`init` and `deinit`: starting or joining a tracker in a clone, and leaving it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, NamedTuple

from gitslop.errors import BadInput, RemoteFailed
from gitslop.git import hooks, places, refusals
from gitslop.git.remote import (
    BRANCH,
    REF,
    Remote,
    remote_names,
    shield_from_fetch,
    without_credentials,
)
from gitslop.model import ids
from gitslop.model.arguments import Arg
from gitslop.model.base import Model
from gitslop.store.failures import explaining_write_failures
from gitslop.tracker.admin.copies import UPSTREAM, tracker_at
from gitslop.tracker.bridge import connection
from gitslop.tracker.code import hints
from gitslop.tracker.core import perform, settings
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.operation import operation
from gitslop.tracker.remote import consent, exchange, publishing
from gitslop.tracker.tickets import inputs


class Initialized(Model):
    created: bool
    remote: str | None
    url: str | None
    ref: str
    tickets: int
    hooks: list[str]


class Deinitialized(Model):
    remote: str | None
    hooks: list[str]


def _likely_remote(workspace: Workspace) -> str | None:
    names = remote_names(workspace.location)
    return "origin" if "origin" in names else names[0] if len(names) == 1 else None


def _trackers_on(workspace: Workspace, remote: Remote, wants_branch: bool) -> set[str]:
    there = set(remote.listed(REF, BRANCH).refs)
    if BRANCH in there:
        with explaining_write_failures():
            remote.fetch_branch()
        if not exchange.branch_holds_a_tracker(workspace):
            if wants_branch:
                raise BadInput(f"{BRANCH} on {remote.name} isn't a tracker; rename that branch")
            there.remove(BRANCH)
    return there


class _Choice(NamedTuple):
    remote: Remote | None
    places: set[str] | None = None  # To record. None leaves consent as it is.


def _has_consent(workspace: Workspace, remote: Remote, *, can_ask: bool) -> bool:
    """Say whether the remote still leads where the tickets may go.

    With nobody to ask, a doubtful push URL is left for the next push to refuse.
    """
    try:
        if not workspace.offline:
            consent.check_fetching(workspace, remote)
            if can_ask:
                consent.check_pushing(workspace, remote)
    except consent.NotChosen:
        return False
    return remote.name in remote_names(workspace.location)


def _joins_upstream(workspace: Workspace, confirm: Callable[[str], bool] | None) -> bool:
    """In a fork's clone, offer the upstream's tracker. A forge doesn't copy it to the fork."""
    if UPSTREAM not in remote_names(workspace.location) or workspace.offline:
        return False
    try:
        if tracker_at(workspace, UPSTREAM) is None:
            return False
    except RemoteFailed as problem:
        workspace.warn(f"{UPSTREAM} may have a tracker already: {problem}")
        return False
    where = f"{UPSTREAM} ({without_credentials(places.fetched_from(workspace.location, UPSTREAM))})"
    if confirm is None:
        raise BadInput(
            f"{where} has a tracker; join it with `git slop init --remote {UPSTREAM}`\n"
            f"If you can't push there, {refusals.BY_FORK}\n"
            "To start a separate tracker instead, use --remote NAME or --local"
        )
    return confirm(f"{where} has a tracker. Join it?")


def _choose_remote(
    workspace: Workspace,
    name: str | None,
    yes: bool,
    branch: bool,
    confirm: Callable[[str], bool] | None,
) -> _Choice:
    names, shared = remote_names(workspace.location), None if name else workspace.remote
    if name and name not in names:
        raise BadInput(f"there is no remote {name!r}; add it with `git remote add {name} URL`")
    stays = shared and _has_consent(workspace, shared, can_ask=bool(yes or confirm))
    if stays and not branch and workspace.store.exists():
        return _Choice(workspace.remote)
    location, (ours, fetched) = workspace.location, workspace.store.tips()
    usual = shared.name if shared and shared.name in names else _likely_remote(workspace)
    candidate = name or usual
    if branch and not candidate:
        raise BadInput("--branch needs a remote; name one with --remote NAME")
    # --yes never moves tickets to origin from another remote.
    told = name or (yes and candidate == "origin" == (shared.name if shared else "origin"))
    # Tickets that were kept local are never published without a yes.
    kept_local = ours and not shared and not told and not (confirm and candidate)
    if kept_local and not branch and (workspace.offline or not fetched):
        return _Choice(None)
    if candidate and workspace.offline:
        raise RemoteFailed("init must ask the remote for its tracker; go online, or use --local")
    there = _trackers_on(workspace, Remote(location, candidate), branch) if candidate else set()
    starts_one = not (name or there or ours or fetched or shared)
    if starts_one and candidate != UPSTREAM and _joins_upstream(workspace, confirm):
        return _choose_remote(workspace, UPSTREAM, yes, False, confirm)
    on_branch = branch or BRANCH in there
    remote = Remote(location, candidate, BRANCH if on_branch else REF) if candidate else None
    holding = {places.fetched_from(location, candidate)} if candidate and there else set()
    agreed = _Choice(remote, holding | set(remote.push_places()) if remote else None)
    if stays:
        return _Choice(remote)
    if told:
        return agreed
    if there and not ours:
        return _Choice(remote, holding)
    if not branch and not shared and (kept_local or yes):
        if there:
            workspace.warn(
                f"{candidate} has a tracker; `git slop init --remote {candidate}` joins it"
            )
        return _Choice(None)
    ways = "--remote NAME or --local" if shared else "--remote NAME, --local or --yes"
    _ask(remote, confirm, ways)
    return agreed


def _ask(remote: Remote | None, confirm: Callable[[str], bool] | None, ways: str) -> None:
    """Raise unless a person agrees. `ways` names the options that choose without a terminal."""
    visible = "only here"
    if remote:
        visible = f"to everyone who can read {remote.name} ({_destination(remote)})"
    if confirm is None:
        raise BadInput(f"tickets would be visible {visible}; choose with {ways}")
    if not confirm(f"Tickets will be visible {visible}. Go on?"):
        raise BadInput("nothing was changed; use --local or --remote NAME to choose another place")


def _destination(remote: Remote) -> str:
    return without_credentials(" and ".join(remote.push_urls()))


@operation
def init(
    workspace: Workspace,
    *,
    remote: Annotated[str | None, Arg("Share tickets on this remote", "NAME")] = None,
    local: Annotated[bool, Arg("Keep tickets in this repository")] = False,
    yes: Annotated[bool, Arg("Use origin, or stay local without one")] = False,
    branch: Annotated[
        bool, Arg("Publish as the branch slop-tickets, for hosts that need one")
    ] = False,
    install_hooks: bool = True,
    project: Annotated[str | None, Arg("The project's name", "NAME")] = None,
    jira: Annotated[str | None, Arg("Where jira: parents link to", "URL")] = None,
    confirm: Callable[[str], bool] | None = None,
) -> Initialized:
    """Start a tracker, or join the one on the remote.

    Everyone who can read the remote can read the tickets, so before starting a new tracker this
    asks. Without a terminal it needs --remote, --local or --yes. In a fork's clone it offers the
    tracker of the remote `upstream`. It is safe to repeat, and asks again if the remote's URL now
    leads to a place that lacks this tracker.
    """
    if local and (remote or branch):
        raise BadInput("--local contradicts --remote and --branch; keep one")
    given = {"project": project, "jira": jira}
    values = {f"setting.{key}": settings.checked(key, text) for key, text in given.items() if text}
    author = workspace.author
    choice = _Choice(None) if local else _choose_remote(workspace, remote, yes, branch, confirm)
    chosen = choice.remote

    online = chosen is not None and not workspace.offline
    with explaining_write_failures():
        shield_from_fetch(workspace.location)
        if chosen and online:
            joining = replace(chosen, joining=True)
            if chosen.ref == BRANCH and (branch or chosen != workspace.remote):
                # Tickets published before the move to a branch come along.
                publishing.fetch(workspace, replace(joining, ref=REF))
            publishing.fetch(workspace, joining)
        created = not workspace.store.exists()
        workspace.store.create(author)
        # A tracker that we can't read is refused before the configuration changes.
        workspace.store.catch_up()
        if chosen and choice.places:
            chosen.choose(choice.places)
        if chosen and not chosen.is_marked():
            chosen.mark()
        if not chosen and (local or workspace.remote):
            consent.keep_local(workspace)
    workspace.reload()

    def configure(writer: Writer) -> int:
        if change := inputs.change_of(writer.project(), values):
            writer.record(ids.PROJECT, "project.configured", change)
        return int(writer.index.value("SELECT total(tickets) FROM tally"))

    tickets = perform.write(workspace, configure)
    installed = hooks.install(workspace.location, workspace.warn) if install_hooks else []
    if workspace.remote and online and len(set(workspace.store.tips())) > 1:
        publishing.fetch_and_push(workspace, workspace.remote)
    if found := consent.finding(workspace):
        workspace.warn("; ".join(found))
    hints.update(workspace)
    chosen = workspace.remote  # It may have followed the tracker to a branch.
    return Initialized(
        created=created,
        remote=chosen.name if chosen else None,
        url=_destination(chosen) if chosen else None,
        ref=chosen.ref if chosen else REF,
        tickets=tickets,
        hooks=installed,
    )


@operation
def deinit(workspace: Workspace) -> Deinitialized:
    """Remove the hooks and configuration, and keep the tickets."""
    config = workspace.location.config
    remote = next(iter(config.subsections("remote", "slop")), config.get(places.LAST_NAME))
    with explaining_write_failures():
        connection.forget(workspace)
        consent.keep_local(workspace)
        removed = hooks.uninstall(workspace.location)
    workspace.reload()
    return Deinitialized(remote=remote, hooks=removed)
