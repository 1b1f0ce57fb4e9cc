"""The forge that this clone is connected to. That is in git's configuration, never the tracker."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import cast, get_args

from gitslop.errors import Refused
from gitslop.forge import opening
from gitslop.forge.address import Address, Kind
from gitslop.forge.errors import Moved, RateLimited, TimedOut
from gitslop.forge.interface import Forge
from gitslop.git import forge_tokens, run
from gitslop.git.remote import network_deadline
from gitslop.store import lock
from gitslop.store.failures import explaining_write_failures
from gitslop.tracker.bridge import pace
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.remote import exchange

# One value, so that a crash can't leave one forge's address with another's repository.
_KEY = forge_tokens.CONNECTION
_DEADLINES_TO_QUEUE = 6


def _saved(workspace: Workspace) -> tuple[Address, str] | None:
    """Return the address, and the repository's id."""
    match (workspace.location.config.get(_KEY) or "").split():
        case [kind, api, name, id] if kind in get_args(Kind):
            return Address(cast(Kind, kind), api, name), id
    return None


def address(workspace: Workspace) -> Address | None:
    """Return the connected forge's address, if there is one. It asks nobody."""
    saved = _saved(workspace)
    return saved and saved[0]


def save(workspace: Workspace, address: Address, repository_id: int) -> None:
    value = " ".join((*address, str(repository_id)))
    run.git(workspace.location, "config", "--local", "--replace-all", _KEY, value)
    workspace.reload()


def forget(workspace: Workspace) -> None:
    if workspace.location.config.get(_KEY) is not None:
        run.git(workspace.location, "config", "--local", "--unset-all", _KEY)
        workspace.reload()


def require(workspace: Workspace) -> tuple[Address, str]:
    """Refuse unless the clone is connected and online. Returns what `_saved` does."""
    saved = _saved(workspace)
    if saved is None:
        raise Refused("this clone isn't connected to a forge; run `git slop forge connect`")
    exchange.require_network(workspace, "the forge")
    return saved


@contextmanager
def connected(workspace: Workspace) -> Iterator[Forge]:
    """Open the connected forge. Never use it in a body that takes a `Reader` or `Writer`.

    It reads the repository first, to follow a rename and to refuse another of the same name.
    """
    known, id = require(workspace)
    try:
        with closing(opening.open_forge(workspace.location, known)) as forge:
            found = forge.repository()
            if str(found.id) != id:
                raise Moved(
                    f"{known.repository} is now another repository than the one that was "
                    "connected; check the remote's URL, and run `git slop forge connect`"
                )
            if found.name != known.repository:
                with suppress(run.GitFailed):  # A sandbox may guard the configuration.
                    save(workspace, known._replace(repository=found.name), found.id)
            yield forge
            pace.note_cost(workspace, forge.requests_made)
    except (RateLimited, TimedOut) as problem:
        pace.pause(workspace, problem)
        raise


@contextmanager
def turn(workspace: Workspace, *, queue: bool = True) -> Iterator[None]:
    """Take the lock that lets one command of this clone at a time exchange with the forge."""
    wait = _DEADLINES_TO_QUEUE * network_deadline(workspace.location) if queue else 0
    with ExitStack() as held:
        with explaining_write_failures():
            try:
                held.enter_context(lock.locked(workspace.location.state_dir / "forge.lock", wait))
            except lock.Busy:
                raise exchange.NoTurn(
                    "another git slop command here is exchanging with the forge; let it finish"
                ) from None
        yield
