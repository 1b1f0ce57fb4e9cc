"""What GitHub's and Gitea's APIs have in common, which is most of `Forge`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, TypeVar
from urllib.parse import quote

from gitslop.forge import paging, replies
from gitslop.forge.client import Client, Query, Redirected, Reply
from gitslop.forge.errors import Declined, Deleted, Missing, Transferred, Unavailable
from gitslop.forge.interface import OnPage
from gitslop.forge.records import (
    Changes,
    Comment,
    Issue,
    IssueState,
    Job,
    MergeRequest,
    Repository,
    Review,
)

T = TypeVar("T")

WRITING = ("write", "admin", "owner")


def segment(text: str) -> str:
    """Return the text as one part of a path. Dots are escaped too, or `..` would lead upwards."""
    return quote(text, safe="") if text.strip(".") else text.replace(".", "%2E")


class RestForge(ABC):
    page_size: ClassVar[Query]
    issue_query: ClassVar[Query]
    comment_query: ClassVar[Query]

    def __init__(self, client: Client, name: str) -> None:
        self.client, self._name = client, name
        self._repository: Repository | None = None
        self._writers: dict[str, bool] = {replies.GHOST: False}

    def close(self) -> None:
        self.client.close()

    @property
    def token_source(self) -> str:
        assert self.client.token
        return self.client.token.source

    @property
    def requests_made(self) -> int:
        return self.client.requests_made

    def _repository_at(self, name: str) -> Repository:
        try:
            reply = self.client.send("GET", f"/repos/{'/'.join(map(segment, name.split('/')))}")
        except Redirected as redirect:
            reply = self.client.follow(redirect)
        return reply.read(replies.repository)

    def was_called(self, name: str) -> bool:
        with suppress(Declined):
            return self._repository_at(name).id == self.repository().id
        return False

    def _read_repository(self) -> Repository:
        try:
            self._repository = self._repository_at(self._name)
        except Missing:
            raise Unavailable(
                f"{self.client.api} has no repository {self._name} that the token from "
                f"{self.token_source} may see; check the remote's URL and the token's access"
            ) from None
        self._name = self._repository.name
        return self._repository

    def repository(self) -> Repository:
        return self._repository or self._read_repository()

    def call(self, method: str, path: str, query: Query | None = None, body: Any = None) -> Reply:
        """Make a request below the repository, and tell a rename from a transfer or a deletion."""
        name, of_issue = self._name, re.match(r"/issues/(\d+)(/comments|/labels)?$", path)
        try:
            return self.client.send(method, f"/repos/{quote(name)}{path}", query, body)
        except Redirected as redirect:
            if self._read_repository().name != name:
                return self.call(method, path, query, body)
            if not of_issue:
                raise
            redirect.url = redirect.url.copy_with(
                path=redirect.url.path.removesuffix(of_issue[2] or ""), query=None
            )
            url = self.client.follow(redirect).read(lambda data: str(data["html_url"]))
            raise Transferred(f"issue {of_issue[1]} was transferred to {url}", url) from None
        except Missing:
            # A token that lost its access, and issues that were turned off, look the same.
            if not of_issue:
                raise
            if not self._read_repository().has_issues:
                raise Missing(f"{self._name} has its issues turned off") from None
            if method != "GET" or of_issue[2]:
                self.call("GET", f"/issues/{of_issue[1]}")
                raise
            raise Deleted(f"issue {of_issue[1]} of {self._name} was deleted") from None

    def listed(
        self, path: str, parse: Callable[[Any], T | None], query: Query | None = None, key: str = ""
    ) -> list[T]:
        """Read all pages. `key` is for a reply that wraps its list."""

        def rows(data: Any) -> list[T | None]:
            return list(map(parse, (data[key] if key else data) or []))

        get = partial(self.call, "GET", path)
        found = paging.pages(get, {**self.page_size, **(query or {})}, rows)
        return [row for page in found for row in page.rows if row is not None]

    def user(self) -> str:
        return self.client.send("GET", "/user").read(lambda data: str(data["login"]))

    def permission_is_write(self, user: str) -> bool:
        try:
            reply = self.call("GET", f"/collaborators/{segment(user)}/permission")
        except Missing:
            return False
        return reply.read(lambda data: data["permission"] in WRITING)

    @abstractmethod
    def may_push(self, user: str) -> bool: ...

    def has_write_access(self, user: str) -> bool:
        if user not in self._writers:
            self._writers[user] = self.may_push(user)
        return self._writers[user]

    def changed_issues(self, cursor: str | None, on_page: OnPage | None = None) -> Changes[Issue]:
        get, query = partial(self.call, "GET", "/issues"), {**self.page_size, **self.issue_query}
        return paging.Listing(get, query, replies.issue, on_page).changes(cursor)

    def changed_comments(
        self, cursor: str | None, on_page: OnPage | None = None
    ) -> Changes[Comment]:
        get = partial(self.call, "GET", "/issues/comments")
        query = {**self.page_size, **self.comment_query}
        return paging.Listing(get, query, replies.issue_comment, on_page).changes(cursor)

    def _issue(self, method: str, path: str, body: Any = None) -> Issue:
        found = self.call(method, path, body=body).read(replies.issue)
        if found is None:
            raise Missing(f"{self._name}{path} is a merge request, and no issue")
        return found

    def issue(self, number: int) -> Issue:
        return self._issue("GET", f"/issues/{number}")

    def create_issue(self, title: str, body: str) -> Issue:
        return self._issue("POST", "/issues", {"title": title, "body": body})

    @abstractmethod
    def state_fields(self, state: IssueState) -> dict[str, str]: ...

    def edit_issue(
        self,
        number: int,
        *,
        title: str | None = None,
        body: str | None = None,
        state: IssueState | None = None,
    ) -> Issue:
        fields = {"title": title, "body": body, **(self.state_fields(state) if state else {})}
        given = {name: value for name, value in fields.items() if value is not None}
        return self._issue("PATCH", f"/issues/{number}", given)

    def comments(self, number: int) -> list[Comment]:
        return self.listed(f"/issues/{number}/comments", replies.comment)

    def add_comment(self, number: int, body: str) -> Comment:
        reply = self.call("POST", f"/issues/{number}/comments", body={"body": body})
        return reply.read(replies.comment)

    def merge_request(self, number: int) -> MergeRequest:
        return self.call("GET", f"/pulls/{number}").read(replies.merge_request)

    def open_merge_requests(self) -> list[MergeRequest]:
        found = self.listed("/pulls", replies.merge_request, {"state": "open"})
        return list({each.number: each for each in found}.values())

    def create_merge_request(self, branch: str, base: str, title: str, body: str) -> MergeRequest:
        fields = {"head": branch, "base": base, "title": title, "body": body}
        return self.call("POST", "/pulls", body=fields).read(replies.merge_request)

    def reviews(self, number: int) -> list[Review]:
        found = self.listed(f"/pulls/{number}/reviews", replies.review)
        return sorted(found, key=lambda each: (each.submitted_at, each.id))

    def jobs(self, commit: str) -> list[Job]:
        return self.listed(f"/commits/{segment(commit)}/status", replies.status, key="statuses")
