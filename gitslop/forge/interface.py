"""What the bridge needs of a forge. To add one, implement this, and name it in opening.py."""

from collections.abc import Callable, Collection
from typing import Protocol

from gitslop.forge.records import (
    Changes,
    Comment,
    Issue,
    IssueState,
    Job,
    LineComment,
    MergeRequest,
    Repository,
    Review,
)

# It is called after each page, with the number of items so far.
OnPage = Callable[[int], None]


class Forge(Protocol):
    """One repository on a forge. Any method may raise a `ForgeFailed`, and none repeats a write.

    What a write returns is what the forge kept, which may be less than was sent.
    """

    title_limit: int  # In characters. A longer title is cut or rejected.
    body_limit: int  # The same for a body or a comment.

    @property
    def token_source(self) -> str:
        """Where the token was found, in words."""

    @property
    def requests_made(self) -> int: ...

    def close(self) -> None:
        """End the connection."""

    def repository(self) -> Repository:
        """Read the repository, following a rename. It costs a request once for each connection."""

    def was_called(self, name: str) -> bool:
        """Say whether OWNER/NAME leads to this repository, as a former name does."""

    def user(self) -> str:
        """Return the login that the token belongs to."""

    def has_write_access(self, user: str) -> bool:
        """Say whether the user may push. Each user costs a request once for each connection."""

    def changed_issues(self, cursor: str | None, on_page: OnPage | None = None) -> Changes[Issue]:
        """List the issues that were made or changed since the cursor, or all of them.

        With no news it costs one request, and repeats only what changed in the same second as the
        last listing. Deleted issues are never listed.
        """

    def changed_comments(
        self, cursor: str | None, on_page: OnPage | None = None
    ) -> Changes[Comment]:
        """The same for the comments on all issues. These have a cursor of their own."""

    def issue(self, number: int) -> Issue:
        """Read an issue. Like every method that takes one, it may be `Deleted` or `Transferred`."""

    def closer(self, number: int) -> str | None:
        """Return who last closed the issue, or None if the forge doesn't say."""

    def create_issue(self, title: str, body: str) -> Issue: ...

    def edit_issue(
        self,
        number: int,
        *,
        title: str | None = None,
        body: str | None = None,
        state: IssueState | None = None,
    ) -> Issue:
        """Change the fields that are given."""

    def change_labels(
        self, number: int, add: Collection[str] = (), remove: Collection[str] = ()
    ) -> tuple[str, ...]:
        """Return the labels that the issue has afterwards, in the forge's own upper and lower case.

        A label that the repository lacks is created. Repeating a change does no harm.
        """

    def comments(self, number: int) -> list[Comment]:
        """List the comments on one issue, or the conversation of one merge request."""

    def add_comment(self, number: int, body: str) -> Comment: ...

    def merge_request(self, number: int) -> MergeRequest: ...

    def open_merge_requests(self) -> list[MergeRequest]:
        """List those that are open."""

    def create_merge_request(self, branch: str, base: str, title: str, body: str) -> MergeRequest:
        """Open one for a branch, or for OWNER:BRANCH of a fork. A second one is `Rejected`."""

    def reviews(self, number: int) -> list[Review]:
        """List the submitted reviews of a merge request, oldest first."""

    def line_comments(self, number: int, review: int) -> list[LineComment]: ...

    def jobs(self, commit: str) -> list[Job]:
        """List what CI says of a commit."""
