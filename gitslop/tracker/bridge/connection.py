"""The forge that this clone is connected to. That is in git's configuration, never the tracker."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import cast, get_args

from gitslop.errors import Refused
from gitslop.forge.interface import Forge
from gitslop.forge.opening import Address, Kind, open_forge
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.remote import exchange

SECTION = "slop.forge"


def address(workspace: Workspace) -> Address | None:
    """Return the connected forge's address, if there is one. It asks nobody."""
    config = workspace.location.config
    kind, api, repository = (config.get(f"{SECTION}.{key}") for key in Address._fields)
    if kind in get_args(Kind) and api and repository:
        return Address(cast(Kind, kind), api, repository)
    return None


@contextmanager
def connected(workspace: Workspace) -> Iterator[Forge]:
    """Open the connected forge. Never use it in a body that takes a `Reader` or `Writer`."""
    found = address(workspace)
    if found is None:
        raise Refused("this clone isn't connected to a forge; run `git slop forge connect`")
    exchange.require_network(workspace, "forge")
    with closing(open_forge(workspace.location, found)) as forge:
        yield forge
