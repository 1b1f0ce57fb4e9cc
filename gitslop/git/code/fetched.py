"""Which branches this clone has fetched from a remote, as git's refs and FETCH_HEAD tell."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from gitslop.git import places, run
from gitslop.git.location import Location
from gitslop.git.remote import remote_names

_BRANCH_LINE = re.compile(r"^([0-9a-f]{40})\t[^\t]*\tbranch '(\S+)' of (.*)", re.MULTILINE)


class Fetched(NamedTuple):
    commit: str
    branch: str
    url: str


def latest(location: Location) -> list[Fetched]:
    """Return the branches that this worktree's last `git fetch` asked for, from any remote."""
    with suppress(OSError):
        listing = (location.git_dir / "FETCH_HEAD").read_text("utf-8", "replace")
        return [Fetched(*line) for line in _BRANCH_LINE.findall(listing)]
    return []


def _plain(place: str) -> str:
    """Shorten a place as FETCH_HEAD does, which leaves out the user and `.git`."""
    return re.sub(r"^(\w+://)?[^/@]*@", r"\1", place).rstrip("/").removesuffix(".git")


def _filled_by_others(location: Location, name: str) -> Iterator[str]:
    """Yield patterns for the refs that are fetched from elsewhere than this remote's branches."""
    for remote in remote_names(location):
        for refspec in location.config.all(f"remote.{remote}.fetch"):
            source, _, target = refspec.removeprefix("+").partition(":")
            if remote != name or not source.startswith("refs/heads/"):
                yield target


def _began_as_no_branch(location: Location, ref: str) -> bool:
    """Whether a fetch by hand made the ref of a merge request. For a branch, git logs `head`."""
    with suppress(OSError), (location.common_dir / "logs" / ref).open("rb") as log:
        return log.readline().endswith(b": storing ref\n")
    return False


def branch_tips(location: Location, name: str) -> set[str]:
    """Return the commits at which the remote's own branches were last seen."""
    others = list(_filled_by_others(location, name))
    fields = "--format=%(objectname) %(refname) %(symref)"
    listing = run.git(location, "for-each-ref", fields, f"refs/remotes/{name}/")
    tracked = {
        commit
        for commit, ref, symbolic in (line.split(" ") for line in listing.split("\n") if line)
        if not (symbolic or any(fnmatchcase(ref, pattern) for pattern in others))
        and not _began_as_no_branch(location, ref)
    }
    # A single-branch clone keeps no ref for the other branches that it fetches.
    place, last = _plain(places.fetched_from(location, name)), latest(location)
    urls = {url for url in {each.url for each in last} if _plain(places.of(location, url)) == place}
    return tracked | {each.commit for each in last if each.url in urls}
