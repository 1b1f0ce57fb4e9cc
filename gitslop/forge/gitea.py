"""Gitea, and Forgejo, which has the same API."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any, ClassVar

from gitslop.forge import paging, replies
from gitslop.forge.client import Query
from gitslop.forge.errors import Forbidden, Missing, Unavailable
from gitslop.forge.records import Comment, IssueState, LineComment
from gitslop.forge.rest import RestForge, segment

_GREY = "#cccccc"


def _label_ids(labels: Any) -> dict[str, int]:
    return {each["name"]: int(each["id"]) for each in labels}


class Gitea(RestForge):
    title_limit, body_limit = 255, 1 << 20
    page_size: ClassVar[Query] = {"limit": 50}
    issue_query: ClassVar[Query] = {"state": "all", "type": "issues"}
    comment_query: ClassVar[Query] = {}

    @property
    def _owner(self) -> str:
        return segment(self.repository().name.partition("/")[0])

    @cached_property
    def _assignable(self) -> set[str]:
        reply = self.call("GET", "/assignees")
        return reply.read(lambda users: {each["login"].lower() for each in users})

    def may_push(self, user: str) -> bool:
        with suppress(Forbidden):  # Only the repository's administrators are told.
            return self.permission_is_write(user)
        return user.lower() in self._assignable

    def state_fields(self, state: IssueState) -> dict[str, str]:
        return {"state": "open" if state == "open" else "closed"}

    @cached_property
    def _labels(self) -> dict[str, int]:
        """The ids of the labels of the repository and of its organization, by name."""
        found: dict[str, int] = {}
        for get in (
            partial(self.client.send, "GET", f"/orgs/{self._owner}/labels"),
            partial(self.call, "GET", "/labels"),
        ):
            with suppress(Missing, Forbidden):
                for page in paging.pages(
                    get, self.page_size, lambda rows: [*_label_ids(rows).items()]
                ):
                    found.update(page.rows)
        return found

    def _label_id(self, name: str) -> int:
        alike = (id for known, id in self._labels.items() if known.casefold() == name.casefold())
        if found := self._labels.get(name) or next(alike, None):
            return found
        made = self.call("POST", "/labels", body={"name": name, "color": _GREY})
        self._labels[name] = made.read(lambda data: int(data["id"]))
        return self._labels[name]

    def change_labels(
        self, number: int, add: Collection[str] = (), remove: Collection[str] = ()
    ) -> tuple[str, ...]:
        path, unwanted = f"/issues/{number}/labels", {name.casefold() for name in remove}
        held = self.call("GET", path).read(lambda rows: [(x["name"], x["id"]) for x in rows])
        for name, label in held:
            if name.casefold() in unwanted:
                self.call("DELETE", f"{path}/{int(label)}")
        if not add:
            return tuple(name for name, _ in held if name.casefold() not in unwanted)
        wanted = [self._label_id(name) for name in add]
        return self.call("POST", path, body={"labels": wanted}).read(replies.names)

    @contextmanager
    def _minding_deletion(self, number: int) -> Iterator[None]:
        """The comments of a deleted issue give a server error."""
        try:
            yield
        except Unavailable as failure:
            if failure.status == 500:
                with suppress(Unavailable):
                    self.call("GET", f"/issues/{number}")
            raise

    def comments(self, number: int) -> list[Comment]:
        with self._minding_deletion(number):
            return super().comments(number)

    def add_comment(self, number: int, body: str) -> Comment:
        with self._minding_deletion(number):
            return super().add_comment(number, body)

    def line_comments(self, number: int, review: int) -> list[LineComment]:
        return self.listed(
            f"/pulls/{number}/reviews/{review}/comments",
            lambda data: replies.line_comment(data, data["position"] or data["original_position"]),
        )
