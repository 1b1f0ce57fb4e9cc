"""The one remote that carries the tracker: its configuration, fetching and pushing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from gitslop.errors import BadInput, RemoteFailed
from gitslop.git import guard, listing, places, refusals, run
from gitslop.git.listing import Listing
from gitslop.git.location import Location

REF = "refs/slop/main"
BRANCH = "refs/heads/slop-tickets"
FETCHED_REF = "refs/slop-remote/main"
# Exists when a clone that uses REF has seen BRANCH on the remote.
MOVED_REF = "refs/slop-remote/moved"

# Globs, because an exact name fails every `git fetch` until the remote has the ref.
_REFSPECS = {REF: "+refs/slop/*:refs/slop-remote/*", BRANCH: f"+{BRANCH}*:{FETCHED_REF}*"}
_WATCH = f"+{BRANCH}*:{MOVED_REF}*"
_SHIELD = "^refs/slop/*"
FETCH = (
    *("fetch", "--quiet", "--no-tags", "--no-prune-tags", "--refmap=", "--no-write-fetch-head"),
    *("--no-auto-gc", "--no-write-commit-graph", "--no-recurse-submodules"),
)
NOT_OUR_HOOKS = {"SLOP_HOOKS": "0"}
# The user's hooks and settings for a push are meant for code.
_NO_CODE = ("--no-signed", "--recurse-submodules=no")
_NO_CODE_SETTINGS = ("-c", "push.negotiate=false", "-c", "push.pushOption=")
_DEFAULT_DEADLINE = 20.0
_LOCKED = r"cannot lock ref|unable to update local ref|incorrect old value|reference already exists"
_RACES = rf"{_LOCKED}|\[rejected\]|failed to (update ref|lock)|non-fast-forward"
_SENDING = re.compile(r"^(Enumerating|Counting) objects", re.MULTILINE)
_NOISE = re.compile(
    r"hint:|error: failed to push|(remote: )?(Delta compression|Total \d|[\w ]+: +\d+(%|,|$))"
)
_LOCAL_WRITE_FAILURE = re.compile(
    r"^(error|fatal): .*(insufficient permission|Read-only file system|No space left|File too large"
    r"|(create|write|lock) .*(Permission denied|Operation not permitted)).*",
    re.MULTILINE,
)


class Push(NamedTuple):
    """`behind`: another clone was first. `forbidden`: we may only read. `unknown`: no answer.

    `branch moved`: the code that went along doesn't fit the remote's branch.
    """

    status: Literal["accepted", "behind", "branch moved", "forbidden", "refused", "unknown"]
    reason: str = ""
    was_sent: bool = True  # False if git gave up before the remote could have taken it.


class BranchPush(NamedTuple):
    """Code to push. It replaces exactly the commit `old`, or without that only moves forward."""

    branch: str
    old: str | None
    new: str

    def arguments(self, remote: str) -> list[str]:
        ref = f"refs/heads/{self.branch}"
        lease = [f"--force-with-lease={ref}:{self.old}"] if self.old else []
        return [*lease, "--", remote, f"{self.new}:{ref}"]

    def has_moved(self, push: run.Finished) -> bool:
        """Whether an atomic push failed because of where the remote has this branch."""
        ref = re.escape(f"refs/heads/{self.branch}")
        blamed = rf":{ref}\t\[rejected\] \((?!atomic)|cannot lock ref '{ref}'"
        return bool(re.search(blamed, f"{push.text}\n{push.stderr}"))


def push_command(location: Location, remote: str) -> list[str]:
    """Return the start of a push that sends exactly the refs which it names."""
    command = ["-c", f"remote.{remote}.mirror=false", "push", "--no-follow-tags"]
    # With this setting git would send none of them, and report success.
    if location.config.get("push.recursesubmodules") == "only":
        command.append("--recurse-submodules=on-demand")
    return command


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def remote_names(location: Location) -> list[str]:
    return location.config.subsections("remote", "url")


def network_deadline(location: Location) -> float:
    return location.config.seconds("timeout", _DEFAULT_DEADLINE, may_be_zero=False)


@dataclass(frozen=True)
class Remote:
    location: Location = field(compare=False)
    name: str
    ref: str = REF
    source: str | None = None  # A URL to fetch from in place of the remote's own.
    # True while `init` looks at a remote that isn't the tracker's yet.
    joining: bool = field(default=False, compare=False)
    patience: float = field(default=1, compare=False)  # The share of the deadline to wait for.
    # Code that goes with each push: the remote takes both or neither.
    along: BranchPush | None = field(default=None, compare=False)

    @classmethod
    def configured(cls, location: Location) -> "Remote | None":
        """Return the tracker's remote. After a `git remote remove`, it may not exist."""
        config = location.config
        marked = [name for name in remote_names(location) if config.flag(f"remote.{name}.slop")]
        if len(marked) > 1:
            raise BadInput(
                f"the remotes {' and '.join(marked)} are each marked to carry the tickets; "
                "choose one with `git slop init --remote NAME`"
            )
        if not marked:
            return cls._unmarked(location)
        on_branch = _REFSPECS[BRANCH] in config.all(f"remote.{marked[0]}.fetch")
        return cls(location, marked[0], BRANCH if on_branch else REF)

    @classmethod
    def _unmarked(cls, location: Location) -> "Remote | None":
        """Find the remote of a shared tracker after `git remote remove` deleted the mark."""
        chosen, config = places.chosen(location), location.config
        last = config.get(places.LAST_NAME)
        if not chosen or not last or config.subsections("remote", "slop"):
            return None
        there = [
            name for name in remote_names(location) if places.fetched_from(location, name) in chosen
        ]
        return cls(location, there[0] if there and last not in there else last)

    def ticket_places(self) -> set[str]:
        """Return the places that may have the tickets: those recorded, or else the fetch URL's."""
        return places.chosen(self.location) or {places.fetched_from(self.location, self.name)}

    def is_chosen(self) -> bool:
        """Whether it is fetched from a place that has the tickets, going by the configuration."""
        return places.fetched_from(self.location, self.name) in self.ticket_places()

    def push_urls(self) -> list[str]:
        """Return the URLs that a push goes to, with any credentials that they hold."""
        return run.git(self.location, "remote", "get-url", "--push", "--all", self.name).split("\n")

    def push_places(self) -> dict[str, str]:
        """Return each place that a push goes to, with its URL."""
        return {places.of(self.location, url): url for url in self.push_urls()}

    def fetching_where_it_pushes(self) -> "Remote":
        pushes_to = self.push_urls()[0]
        same = pushes_to == run.git(self.location, "remote", "get-url", self.name)
        return self if same else replace(self, source=pushes_to)

    def is_marked(self) -> bool:
        config = self.location.config
        return (
            config.subsections("remote", "slop") == [self.name]
            and self == Remote.configured(self.location)
            and _REFSPECS[self.ref] in config.all(f"remote.{self.name}.fetch")
        )

    def call(
        self, *arguments: str, input: bytes = b"", env: Mapping[str, str] | None = None
    ) -> run.Finished:
        """Run a git command that uses the network, within the deadline."""
        deadline = network_deadline(self.location) * self.patience
        outcome = run.attempt(self.location, *arguments, input=input, env=env, deadline=deadline)
        return outcome._replace(stderr=without_credentials(outcome.stderr))

    def required(self, *arguments: str, input: bytes = b"") -> str:
        """Like `call`, but return the output, and raise if git fails."""
        return self._succeeded(self.call(*arguments, input=input)).text

    def _succeeded(self, outcome: run.Finished) -> run.Finished:
        if outcome.code == 0:
            return outcome
        said = listing.without_trace(outcome.stderr)
        if local := _LOCAL_WRITE_FAILURE.search(said):
            raise run.GitFailed(local[0])
        # Advice follows the first empty line.
        reason = said.partition("\n\n")[0].removeprefix("fatal: ")
        if re.search(_LOCKED, said):
            raise run.RefLocked(reason)
        raise RemoteFailed(f"can't reach the remote {self.name}: {reason}")

    def listed(self, *patterns: str) -> Listing:
        """Return the remote's refs that match, and its default branch if HEAD is one of them."""
        source = self.source or self.name
        return listing.from_ls_remote(
            self.required("ls-remote", "--symref", "--", source, *patterns)
        )

    def fetch(self, *also: str) -> Listing | None:
        """Bring FETCHED_REF up to date, and the destinations of any further refspecs.

        With `listing.EVERY_REF` among those, return the refs that the remote seems to have.
        """
        watch = [_WATCH] if self.ref == REF else []
        # A partial clone wants all of the tracker, but not all of the code.
        whole = [] if also else ["--no-filter"]
        refspecs = (_REFSPECS[self.ref], *watch, *also)
        arguments = (*FETCH, "--prune", *whole, "--", self.source or self.name, *refspecs)
        lists = set(listing.EVERY_REF) <= set(also)
        outcome = self._succeeded(self.call(*arguments, env=listing.TRACING if lists else None))
        return listing.from_trace(outcome.stderr) if lists else None

    def fetch_branch(self) -> None:
        """Bring MOVED_REF alone up to date, which no command merges."""
        self.required(*FETCH, "--no-filter", "--", self.name, _WATCH)

    def fetch_objects(self, ids: list[str]) -> None:
        """Fetch what a partial clone left out."""
        self.required(
            *("-c", "fetch.negotiationAlgorithm=noop", *FETCH),
            *("--filter=blob:none", "--stdin", "--", self.name),
            input="\n".join(ids).encode(),
        )

    def run_push(
        self, *arguments: str, settings: Sequence[str] = (), env: Mapping[str, str] | None = None
    ) -> run.Finished:
        """Push, without running our own hook. The `settings` are options of git itself."""
        command = (*settings, *push_command(self.location, self.name), *arguments)
        return self.call(*command, env={**NOT_OUR_HOOKS, **(env or {})})

    def _push(self, commit: str, only_onto: str | None, to_both: bool) -> run.Finished:
        lease = [f"--force-with-lease={self.ref}:{only_onto}"] if only_onto else []
        # Only the progress tells a push that never connected from one whose answer was lost.
        start = ("--porcelain", "--progress", *lease, *["--atomic"] * bool(self.along or to_both))
        refspecs = [f"{commit}:{ref}" for ref in ((BRANCH, REF) if to_both else (self.ref,))]
        is_guarded = only_onto and self.ref == REF
        if self.along:
            # Git would push a submodule with the guard in place of that submodule's own hooks.
            middle = ["--recurse-submodules=check", *self.along.arguments(self.name)]
        else:
            middle = [*_NO_CODE, "--verify" if is_guarded else "--no-verify", "--", self.name]
        arguments = (*start, *middle, *refspecs)
        settings = () if self.along else _NO_CODE_SETTINGS
        if not is_guarded:
            return self.run_push(*arguments, settings=settings)
        # The lease can't tell of a move to the branch that left REF where we last saw it.
        with guard.variables(self.location, present=REF, absent=BRANCH) as env:
            guarded = (*guard.options(self.location), *settings)
            return self.run_push(*arguments, settings=guarded, env=env)

    def push(self, commit: str, only_onto: str | None = None, *, to_both: bool = False) -> Push:
        """With `only_onto`, an ancestor of the commit, the tracker must be exactly there.

        With `to_both`, REF and BRANCH both get the commit, or neither does.
        """
        outcome = self._push(commit, only_onto, to_both)
        if outcome.code == 0:
            return Push("accepted")
        if guard.STOPPED in outcome.stderr:
            return Push("behind", guard.STOPPED, was_sent=False)
        verdict = next((line for line in outcome.text.splitlines() if line.startswith("!")), "")
        said = (line.rstrip() for line in outcome.stderr.splitlines())
        details = [line for line in said if not _NOISE.match(line)]
        reason = "\n".join(filter(None, [verdict.rpartition("\t")[2], *details]))
        was_sent = bool(_SENDING.search(outcome.stderr))
        if self.along and self.along.has_moved(outcome):
            return Push("branch moved", reason, was_sent)
        if refusals.lacks_permission(reason):
            return Push("forbidden", reason, was_sent)
        if not verdict or "[remote failure]" in verdict:
            return Push("refused" if "HTTP 403" in reason else "unknown", reason, was_sent)
        return Push("behind" if re.search(_RACES, reason) else "refused", reason, was_sent)

    def mark(self) -> None:
        """Make this the tracker's remote. Both settings follow a `git remote rename`."""
        unmark_all(self.location)
        section = f"remote.{self.name}"
        run.git(self.location, "config", "--add", f"{section}.fetch", _REFSPECS[self.ref])
        run.git(self.location, "config", f"{section}.slop", "true")

    def choose(self, chosen: set[str]) -> None:
        """Record the places that may have the tickets, and the name that they go by here."""
        location, before = self.location, places.chosen(self.location)
        if location.config.get(places.LAST_NAME) != self.name:
            run.git(location, "config", places.LAST_NAME, self.name)
        for place in sorted(chosen - before):
            run.git(location, "config", "--add", places.CHOSEN, place)
        for place in before - chosen:
            _unset(location, places.CHOSEN, place)


def _unset(location: Location, key: str, *value: str) -> None:
    outcome = run.attempt(
        location, "config", *["--fixed-value"] * len(value), "--unset-all", key, *value
    )
    if outcome.code not in (0, 5):  # 5: it is set elsewhere, or no longer.
        raise run.GitFailed(f"git config failed: {outcome.stderr}")


def forget_places(location: Location) -> None:
    for key in (places.CHOSEN, places.LAST_NAME):
        if location.config.all(key):
            _unset(location, key)


def unmark_all(location: Location) -> None:
    config = location.config
    for name in config.subsections("remote", "slop"):
        _unset(location, f"remote.{name}.slop")
    for name in config.subsections("remote", "fetch"):
        for refspec in set(config.all(f"remote.{name}.fetch")) & set(_REFSPECS.values()):
            _unset(location, f"remote.{name}.fetch", refspec)


def overwriting_remotes(location: Location) -> list[str]:
    """Return the remotes whose plain `git fetch` would overwrite REF, as a mirror's does."""
    found = []
    for name in location.config.subsections("remote", "fetch"):
        refspecs = location.config.all(f"remote.{name}.fetch")
        if _SHIELD not in refspecs and any(fnmatchcase(REF, r.partition(":")[2]) for r in refspecs):
            found.append(name)
    return found


def shield_from_fetch(location: Location) -> None:
    """Keep `git fetch` off REF."""
    for name in overwriting_remotes(location):
        run.git(location, "config", "--add", f"remote.{name}.fetch", _SHIELD)


def promisors(location: Location) -> list[str]:
    """Return the remotes from which a partial clone gets the objects that it left out."""
    config = location.config
    marked = [name for name in remote_names(location) if config.flag(f"remote.{name}.promisor")]
    return marked or config.all("extensions.partialclone")


def fetch_missing_objects(
    location: Location, tip: str, known: str | None, *, offline: bool
) -> None:
    """In a partial clone, fetch the objects of `tip`'s history since `known`. libgit2 won't."""
    owing = promisors(location)
    asked: list[str] = []
    while owing:
        since = [f"^{known}"] if known else []
        listed = run.git(
            location, "rev-list", "--objects", "--missing=print", "--quiet", tip, *since
        )
        missing = [line[1:] for line in listed.splitlines() if line.startswith("?")]
        if not missing:
            return
        if offline or missing == asked:
            raise RemoteFailed(
                "this partial clone lacks some of the tracker's files; run `git slop sync` online"
            )
        marked = Remote.configured(location)
        name = marked.name if marked and marked.name in owing else owing[0]
        # Trees that arrive may name further objects.
        Remote(location, name).fetch_objects(asked := missing)
