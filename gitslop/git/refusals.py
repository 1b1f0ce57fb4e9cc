"""A refused push: whether the host lets this clone write at all, and what the clone can do."""

import re

from gitslop.git import places
from gitslop.git.location import Location

BY_FORK = (
    "`git slop init --remote FORK` keeps this clone's copy on your fork, "
    "and a maintainer takes it with `git slop sync --from URL`"
)

_NO_PERMISSION = (
    # GitHub
    r"permission to \S+ denied",
    r"write access to repository not granted",
    # GitLab
    r"not allowed to (push|upload) code",
    r"can't push code to",
    r"(not|n't) have (write access|permission|push access)",
    # Gitea and Forgejo, whose "User permission denied" is below
    r"not authorized to (write|push)",
    r"repo\w* (is|was) archived",
    # Bitbucket
    r"lack one or more required privilege",
    r"insufficient permission",
    r"^(remote: )?(unauthorized|forbidden)\b",
    # Deploy keys and mirrors on any of them
    r"\b(is|as) read.only",
    # ssh, git's own daemon, gitolite, and a folder
    r"(permission|access) denied",
    r"service not enabled",
    r"W any .* DENIED",
    r"read-only file system",
    r"unable to create temporary object directory",
    # HTTP. This 403 comes before git has named a ref. A later one, "RPC failed", may be about it.
    r"unable to access .* error: 40[13]",
    r"authentication failed|could not read (username|password)",
)


def lacks_permission(output: str) -> bool:
    return bool(re.search("|".join(_NO_PERMISSION), output, re.IGNORECASE | re.MULTILINE))


def unpushed_submodules(output: str) -> list[str]:
    """Return the submodules for whose unpushed commits git gave up a push of code."""
    if listed := re.search(r"not be found on any remote:\n((?:  .+\n)+)", output):
        return [line.strip() for line in listed[1].splitlines()]
    return re.findall(r"process for submodule '(.+)' failed", output)


def advice(location: Location, *, forbidden: bool) -> str:
    """Name the ways into a tracker that the remote has. None of them moves it for the team."""
    ways = [f"If you can push only to a fork, {BY_FORK}"] if forbidden else []
    # Where the code goes elsewhere, a branch must not carry tickets.
    if places.pushed_to(location, "origin") <= places.chosen(location):
        ways.append(
            "If you can push only your own branch, claim with `git slop start --offline`; after "
            "your last write, run `git slop sync --in-branch` and push the branch"
        )
    return "".join(f"\n{way}" for way in ways)
