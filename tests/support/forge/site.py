"""What tests do on a forge, in the same words for the GitHub stand-in and the real Gitea.

Owen owns the repository, Ada and Grace may write, and Ruth is an outsider. What they do here
doesn't pass `front`, which sees our own requests alone.
"""

from abc import ABC, abstractmethod
from contextlib import closing, contextmanager
from typing import NamedTuple

from gitslop.forge.address import Address
from gitslop.forge.opening import open_forge


class SeenIssue(NamedTuple):
    number: int
    title: str
    body: str
    state: str  # open or closed
    labels: list  # Sorted.
    author: str


class SeenComment(NamedTuple):
    id: int
    author: str
    body: str


class SeenRequest(NamedTuple):
    number: int
    title: str
    body: str
    state: str  # open, merged or closed
    branch: str
    base: str
    head: str
    url: str


class Site(ABC):
    """It has a `kind`, `name` (OWNER/NAME), `address` (its page), `api`, `tokens` and `front`."""

    def __init__(self, world):
        self.world = world

    def clone(self, user="ada", *, connect=True, folder=None):
        """A clone that shares the tracker, and whose credential helper has the user's token."""
        self.world.at().git("clone", "--quiet", *self.clone_arguments(user), folder or user)
        clone = self.world.at(folder or user).named(user.title())
        self.sign_in(clone, user)
        clone.api().init(yes=True, install_hooks=False)
        if connect:
            clone.api().forge_connect(api=self.api)
        return clone

    def sign_in(self, clone, user):
        answer = f"echo username={user}; echo password={self.tokens[user]}"
        clone.git("config", "credential.helper", f"!f() {{ {answer}; }}; f")

    @contextmanager
    def client(self, user="ada"):
        """Our own `Forge`, without a tracker."""
        home = self.world.repository(f"client-{user}")
        self.sign_in(home, user)
        address = Address(self.kind, self.api, self.name)
        with closing(open_forge(home.api().location, address)) as forge:
            yield forge

    def issue(self, number):
        return next(each for each in self.issues() if each.number == number)

    def seed(self, count):
        """Open that many issues, called "Issue 1" and so on."""
        return [self.open_issue(f"Issue {each + 1}") for each in range(count)]

    @abstractmethod
    def clone_arguments(self, user): ...

    @abstractmethod
    def git(self, *arguments):
        """Run git in the forge's own copy."""

    @abstractmethod
    def rename(self, name): ...

    @abstractmethod
    def issues(self):
        """Every `SeenIssue`, by number."""

    @abstractmethod
    def open_issue(self, title, body="", *, user="owen", labels=()):
        """Returns its number."""

    @abstractmethod
    def edit_issue(self, number, *, user="owen", labels=None, **fields):
        """The fields are title, body and state. `labels` replaces them all."""

    @abstractmethod
    def delete_issue(self, number): ...

    @abstractmethod
    def comments(self, number):
        """Every `SeenComment` of an issue or request."""

    @abstractmethod
    def comment(self, number, body, *, user="owen"):
        """Returns its id."""

    @abstractmethod
    def edit_comment(self, comment, body, *, user="owen"): ...

    @abstractmethod
    def delete_comment(self, comment): ...

    @abstractmethod
    def requests(self):
        """Every `SeenRequest`, by number."""

    @abstractmethod
    def open_request(self, branch, base="main", *, user="ada"):
        """Returns its number. A fork's branch is OWNER:BRANCH."""

    @abstractmethod
    def review(self, number, verdict, body="", *, user="owen", lines=()):
        """`verdict` is approved, changes_requested or commented. A line is (path, number, text).

        Returns its id.
        """

    @abstractmethod
    def dismiss(self, number, review): ...

    @abstractmethod
    def fork(self, clone, user):
        """Make the user's fork, as the clone's remote `fork`."""

    @abstractmethod
    def report(self, commit, job, state, summary=""):
        """Act as CI. `state` is pending, success or failure."""

    @abstractmethod
    def merge(self, number, style="merge"):
        """Merge or squash, delete the branch, and return the base branch's new tip."""

    @abstractmethod
    def close_request(self, number): ...

    @abstractmethod
    def reopen_request(self, number): ...
