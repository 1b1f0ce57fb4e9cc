"""The branch on which work lands, and the remote that has it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from gitslop.git import library, permissions, places
from gitslop.git.code import forges
from gitslop.git.code.history import History
from gitslop.git.remote import BRANCH, remote_names
from gitslop.tracker.core import perform
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.workspace import Workspace

_USUAL_NAMES = ("main", "master", "trunk", "develop")


class Base(NamedTuple):
    remote: str | None  # Where code goes, which needn't be where tickets do.
    name: str
    commit: str | None  # As last fetched.

    @property
    def ref(self) -> str:
        return self.ref_of(self.name)

    def ref_of(self, branch: str) -> str:
        return f"refs/remotes/{self.remote}/{branch}" if self.remote else f"refs/heads/{branch}"

    @property
    def refspec(self) -> str:
        return f"+refs/heads/{self.name}:{self.ref}"


def tip(workspace: Workspace, ref: str) -> str | None:
    """Return the ref's commit. The name may come from the tracker, and so may be invalid."""
    commit = workspace.store.repository.ref(ref) if library.is_ref_name(ref) else None
    return str(commit) if commit else None


def remotes(workspace: Workspace) -> list[str]:
    """Return the remotes that may have the base branch, the likeliest first."""
    config, known = workspace.location.config, remote_names(workspace.location)
    if (chosen := config.get("slop.coderemote")) in known:
        return [chosen]
    marked = [name for name in known if config.flag(f"remote.{name}.slop")]
    return list(dict.fromkeys(name for name in (*marked, "origin") if name in known)) or known[:1]


def _default_file(workspace: Workspace, remote: str) -> Path:
    return workspace.location.state_dir / f"default.{quote(remote, safe='')}"


def note_default(workspace: Workspace, remote: str, branch: str) -> None:
    """Remember the remote's default branch. Its `HEAD` ref here is the user's to set."""
    with suppress(OSError):
        permissions.write(_default_file(workspace, remote), branch.encode())


def default_of(workspace: Workspace, remote: str) -> str | None:
    """Return the remote's default branch, as last heard of."""
    with suppress(OSError):
        return _default_file(workspace, remote).read_text("utf-8", "replace")
    prefix = f"refs/remotes/{remote}/"
    target = workspace.store.repository.refs.symbolic(f"{prefix}HEAD")
    return target and target.removeprefix(prefix)


def default_is_pruned(workspace: Workspace, remote: str) -> bool:
    name = default_of(workspace, remote)
    return bool(name) and not tip(workspace, f"refs/remotes/{remote}/{name}")


def _places(reader: Reader) -> Iterator[Base]:
    workspace, chosen = reader.workspace, reader.settings.get("base_branch")
    usual = [*_USUAL_NAMES, *workspace.location.config.all("init.defaultbranch")[-1:]]
    for remote in remotes(workspace) or [""]:
        default = default_of(workspace, remote) if remote else None
        # A default branch that is gone was renamed, and not to the name of one beside it.
        names = [default, *_USUAL_NAMES[:2]] if default else usual
        for name in [chosen] if chosen else names:
            base = Base(remote or None, name, None)
            yield base._replace(commit=tip(workspace, base.ref))


def _code_tips(reader: Reader, base: Base) -> Iterator[str | None]:
    """Yield commits that surely are the code: origin's base branch, or else local branches."""
    for other in _places(reader):
        if other.remote == "origin" != base.remote and other.commit:
            yield other.commit
            return
    repository = reader.workspace.store.repository
    yield reader.workspace.head()[1]
    yield tip(reader.workspace, f"refs/heads/{base.name}")
    yield from (
        tip(reader.workspace, f"refs/heads/{name}") for name in repository.git.branches.local
    )


def _is_unrelated(reader: Reader, base: Base) -> bool:
    """Return whether the branch shares no history with the code, like a README-only remote."""
    location = reader.workspace.location
    if f"refs/heads/{base.name}" == BRANCH:
        return True
    for_tickets = location.config.flag(f"remote.{base.remote}.slop")
    if not for_tickets or remote_names(location) == ["origin"]:
        return False
    # To find no common commit, git walks all of the code's history.
    known = location.state_dir / "scan.unrelated"
    with suppress(OSError):
        if known.read_text("ascii") == base.commit:
            return True
    history = History(location, reader.workspace.store.repository.git)
    candidate, unrelated = history.get(base.commit), False
    for commit in filter(None, map(history.get, _code_tips(reader, base))):
        if history.fork(commit, candidate):
            return False
        unrelated = True
    if unrelated and not location.is_shallow:
        with suppress(OSError):
            permissions.write(known, str(base.commit).encode())
    return unrelated


def candidates(reader: Reader) -> Iterator[Base]:
    """Yield the places where the base branch may be, the likeliest first."""
    return (base for base in _places(reader) if not (base.commit and _is_unrelated(reader, base)))


def find(reader: Reader) -> Base:
    unfetched = []
    for base in candidates(reader):
        if base.commit:
            return base
        unfetched.append(base)
    # With nothing fetched, the code is likelier on origin than beside the tickets.
    unfetched.sort(key=lambda base: base.remote != "origin")
    local = (base for base in unfetched if tip(reader.workspace, f"refs/heads/{base.name}"))
    return next(chain(local, unfetched, _places(reader)))._replace(commit=None)


def of(workspace: Workspace) -> Base:
    return perform.read(workspace, find)


def web_address(workspace: Workspace, remote: str | None) -> str | None:
    """Return the page of a remote's repository. It holds no credential."""
    config = workspace.location.config
    url = config.get(f"remote.{remote}.url") or ""
    spelt_out = (
        full + url.removeprefix(short)
        for full in config.subsections("url", "insteadof")
        for short in config.all(f"url.{full}.insteadof")
        if url.startswith(short)
    )
    return next(filter(None, map(forges.web_address, (url, *spelt_out))), None)


def may_show_titles(workspace: Workspace, base: Base) -> bool:
    """Return whether all who can read the code can read the tickets too.

    If not, no title or slug may go into a branch name, commit message or merge request.
    """
    remote, location = workspace.remote, workspace.location
    if remote is None or base.remote is None:
        return remote is None and base.remote is None
    # What lands in a private copy of the code is pushed on to origin sooner or later.
    reached = places.pushed_to(location, base.remote) | places.pushed_to(location, "origin")
    return remote.name == base.remote and remote.is_chosen() and reached <= remote.ticket_places()
