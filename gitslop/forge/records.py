"""What a forge tells us, in the same words for every forge. All of its text is untrusted.

Users are logins, and "ghost" once deleted. Times have a zone, and whole seconds.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Literal, TypeVar

T = TypeVar("T")

# Gitea has no `not_planned`: it takes that for `closed`, and reports `closed`.
IssueState = Literal["open", "closed", "not_planned"]


@dataclass(frozen=True)
class Repository:
    id: int  # It stays the same when the repository is renamed.
    name: str  # OWNER/NAME, as it is called now.
    url: str
    private: bool
    has_issues: bool
    writable: bool  # By the token's user.


@dataclass(frozen=True)
class Issue:
    id: int  # Unique on the host, and unchanged by a rename.
    number: int
    url: str
    title: str
    body: str
    labels: tuple[str, ...]
    state: IssueState
    author: str
    assignees: tuple[str, ...]
    created_at: datetime
    updated_at: datetime
    closed_at: datetime | None


@dataclass(frozen=True)
class Comment:
    id: int
    issue: int  # The issue's number.
    url: str
    author: str
    body: str
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True)
class Changes(Generic[T]):
    items: list[T]  # Each once, in its latest version, in the order of their creation.
    cursor: str  # Where the next listing starts. Keep it once the items are safe.


@dataclass(frozen=True)
class MergeRequest:
    number: int
    url: str
    title: str
    body: str
    author: str
    state: Literal["open", "merged", "closed"]
    branch: str
    fork_owner: str | None  # None if the branch is in the repository itself.
    head: str  # The commit.
    base: str  # The branch that it would be merged into.
    merge_commit: str | None  # Only once it is merged.
    updated_at: datetime


@dataclass(frozen=True)
class Review:
    id: int
    author: str
    verdict: Literal["approved", "changes_requested", "commented", "dismissed"]
    body: str
    commit: str  # The head that was reviewed.
    submitted_at: datetime


@dataclass(frozen=True)
class LineComment:
    id: int
    author: str
    path: str
    line: int | None  # None for a comment on the whole file.
    body: str


@dataclass(frozen=True)
class Job:
    """The latest run of one CI job on a commit."""

    id: int  # Another run of the job has another.
    name: str
    state: Literal["pending", "passed", "failed", "skipped"]  # A cancelled one is `skipped`.
    summary: str
    url: str
