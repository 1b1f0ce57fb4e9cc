"""The one remote that carries the tracker: its configuration, fetching and pushing."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from gitslop.errors import BadInput, RemoteFailed
from gitslop.git import run
from gitslop.git.location import Location

REF = "refs/slop/main"
BRANCH = "refs/heads/slop-tickets"
FETCHED_REF = "refs/slop-remote/main"

# Globs, because an exact name fails every `git fetch` until the remote has the ref.
_REFSPECS = {REF: "+refs/slop/*:refs/slop-remote/*", BRANCH: f"+{BRANCH}*:{FETCHED_REF}*"}
_DEFAULT_DEADLINE = 20.0
_RACES = re.compile(
    r"\[rejected\]|cannot lock ref|failed to (update ref|lock)|incorrect old value"
    r"|reference already exists|non-fast-forward"
)


class Push(NamedTuple):
    """`behind`: another clone got there first. `unknown`: no answer came."""

    status: Literal["accepted", "behind", "refused", "unknown"]
    reason: str = ""


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def names(location: Location) -> list[str]:
    return location.config.subsections("remote", "url")


def deadline(location: Location) -> float:
    text = location.config.get("slop.timeout")
    if text is None:
        return _DEFAULT_DEADLINE
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?s?", text) or not float(text.rstrip("s")):
        raise BadInput(f"git config slop.timeout is {text!r}; set it to a number of seconds")
    return float(text.rstrip("s"))


@dataclass(frozen=True)
class Remote:
    location: Location
    name: str
    ref: str = REF

    @classmethod
    def configured(cls, location: Location) -> "Remote | None":
        config = location.config
        marked = [name for name in names(location) if config.flag(f"remote.{name}.slop")]
        if len(marked) > 1:
            raise BadInput(
                f"the remotes {' and '.join(marked)} are each marked to carry the tickets; "
                "choose one with `git slop init --remote NAME`"
            )
        if not marked:
            return None
        on_branch = _REFSPECS[BRANCH] in config.all(f"remote.{marked[0]}.fetch")
        return cls(location, marked[0], BRANCH if on_branch else REF)

    @property
    def url(self) -> str:
        return without_credentials(self.location.config.get(f"remote.{self.name}.url") or "")

    def call(self, *arguments: str, input: bytes = b"") -> run.Outcome:
        """Run a git command that uses the network, within the deadline."""
        outcome = run.attempt(
            self.location, *arguments, input=input, deadline=deadline(self.location)
        )
        return outcome._replace(stderr=without_credentials(outcome.stderr))

    def _required(self, *arguments: str) -> str:
        outcome = self.call(*arguments)
        if outcome.code != 0:
            reason = outcome.stderr.partition("\n")[0].removeprefix("fatal: ")
            raise RemoteFailed(f"can't reach the remote {self.name}: {reason}")
        return outcome.text

    def refs(self, *patterns: str) -> dict[str, str]:
        """The remote's refs that match, with their commits."""
        lines = self._required("ls-remote", "--", self.name, *patterns).splitlines()
        return {ref: commit for commit, ref in (line.split("\t") for line in lines)}

    def fetch(self, *also: str) -> None:
        """Bring FETCHED_REF up to date, and the destinations of any further refspecs."""
        self._required(
            *("fetch", "--quiet", "--prune", "--no-tags", "--refmap=", "--no-write-fetch-head"),
            *("--no-auto-gc", "--no-recurse-submodules", "--", self.name),
            *(_REFSPECS[self.ref], *also),
        )

    def push(self, commit: str) -> Push:
        outcome = self.call(
            *("push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-signed"),
            *("--recurse-submodules=no", "--", self.name, f"{commit}:{self.ref}"),
        )
        if outcome.code == 0:
            return Push("accepted")
        verdict = next((line for line in outcome.text.splitlines() if line.startswith("!")), None)
        if verdict is None or "[remote failure]" in verdict:
            return Push("unknown", outcome.stderr)
        reason = "\n".join([verdict.rpartition("\t")[2], *outcome.stderr.splitlines()])
        return Push("behind" if _RACES.search(reason) else "refused", reason)

    def mark(self) -> None:
        """Make this the tracker's remote. Both settings follow a `git remote rename`."""
        unmark_all(self.location)
        section = f"remote.{self.name}"
        run.git(self.location, "config", "--add", f"{section}.fetch", _REFSPECS[self.ref])
        run.git(self.location, "config", f"{section}.slop", "true")


def unmark_all(location: Location) -> None:
    config = location.config
    for name in config.subsections("remote", "slop"):
        run.attempt(location, "config", "--unset-all", f"remote.{name}.slop")
    for name in config.subsections("remote", "fetch"):
        for refspec in set(config.all(f"remote.{name}.fetch")) & set(_REFSPECS.values()):
            key = f"remote.{name}.fetch"
            run.git(location, "config", "--fixed-value", "--unset-all", key, refspec)
