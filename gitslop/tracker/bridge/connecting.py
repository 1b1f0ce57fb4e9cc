"""`forge connect` and `forge disconnect`, and what `doctor` says of the connection."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress

from gitslop.errors import BadInput
from gitslop.forge import opening
from gitslop.forge.address import Address, Kind
from gitslop.forge.errors import Forbidden, ForgeFailed, Missing
from gitslop.forge.interface import Forge
from gitslop.model.base import Model
from gitslop.tracker.bridge import connection
from gitslop.tracker.code import base_branch
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.operation import operation
from gitslop.tracker.remote import exchange

_OWNER_AND_NAME = re.compile(r"(?P<site>.*?)[/:](?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/*")


class Connected(Model):
    kind: Kind
    api: str
    repository: str
    url: str
    private: bool
    has_issues: bool
    writable: bool
    user: str | None  # None for a token that belongs to no user, or may not say.
    token_source: str
    tracker_remote: str | None  # Who can read this can read the issues.
    tickets_apart: bool  # They aren't kept with the code, and may be more private.


class Disconnected(Model):
    repository: str | None  # None if there was no connection.


def _find(workspace: Workspace, remote: str | None, api: str | None) -> Address:
    if remote is None:
        raise BadInput(
            "this clone has no remote to find the forge by; add one with `git remote add`"
        )
    page = base_branch.web_address(workspace, remote)
    url = page or workspace.location.config.get(f"remote.{remote}.url") or ""
    found = _OWNER_AND_NAME.fullmatch(url)
    if found is None:
        raise BadInput(
            f"the URL of the remote {remote} doesn't end in OWNER/NAME; "
            "set git config slop.codeRemote to the remote that is on the forge"
        )
    if api is None and page is None:
        raise BadInput(f"the URL of the remote {remote} names no host; give the API with --api URL")
    kind, api = opening.find_api(
        workspace.location, found["site"] if api is None else api, given=api is not None
    )
    return Address(kind, api, found["name"])


def _refusal_of_issues(forge: Forge) -> str | None:
    """Return why the token may not read issues, if its scopes leave them out."""
    try:
        with suppress(Missing):
            forge.issue(1)
    except Forbidden as refusal:
        return f"the token from {forge.token_source} can't read issues: {refusal}"
    return None


@operation
def forge_connect(workspace: Workspace, *, api: str | None = None) -> Connected:
    """Find the forge from the code's remote, and check the token. Nothing travels yet."""
    exchange.require_network(workspace, "forge connect")
    base = base_branch.of(workspace)
    address = _find(workspace, base.remote, api)
    with closing(opening.open_forge(workspace.location, address)) as forge:
        repository = forge.repository()
        try:
            user = forge.user()
        except Forbidden:
            user = None
        if refusal := _refusal_of_issues(forge):
            workspace.warn(refusal)
        connection.save(workspace, address._replace(repository=repository.name), repository.id)
        return Connected(
            kind=address.kind,
            api=address.api,
            repository=repository.name,
            url=repository.url,
            private=repository.private,
            has_issues=repository.has_issues,
            writable=repository.writable,
            user=user,
            token_source=forge.token_source,
            tracker_remote=workspace.remote.name if workspace.remote else None,
            tickets_apart=not base_branch.may_show_titles(workspace, base),
        )


@operation
def forge_disconnect(workspace: Workspace) -> Disconnected:
    """Stop this clone's exchanges. Tickets and issues stay as they are."""
    address = connection.address(workspace)
    connection.forget(workspace)
    return Disconnected(repository=address.repository if address else None)


def findings(workspace: Workspace) -> Iterator[tuple[str, str]]:
    """Yield what is wrong with the connection, and its fix."""
    if workspace.offline or connection.address(workspace) is None:
        return
    try:
        with connection.connected(workspace) as forge:
            if not (repository := forge.repository()).writable:
                problem = f"the token from {forge.token_source} can't write to {repository.name}"
                yield problem, "Use the token of someone with write access"
            if refusal := _refusal_of_issues(forge):
                yield refusal, "Give the token access to issues"
    except ForgeFailed as error:
        problem, _, fix = str(error).rpartition("; ")
        yield problem or fix, fix if problem else "git slop forge connect"
