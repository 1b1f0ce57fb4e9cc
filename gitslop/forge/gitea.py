"""Gitea, and Forgejo, which has the same API."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any, ClassVar, TypeVar

from gitslop.forge import paging, replies
from gitslop.forge.client import Query, Redirected
from gitslop.forge.errors import Declined, Forbidden, Rejected, Unavailable
from gitslop.forge.records import Comment, IssueState, LineComment
from gitslop.forge.rest import WRITING, RestForge, segment

T = TypeVar("T")

_GREY = "#cccccc"


def _label(data: Any) -> tuple[str, int]:
    return data["name"], int(data["id"])


def _login(data: Any) -> str:
    return str(data["login"]).lower()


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
        return reply.read(lambda users: set(map(_login, users)))

    def _everything(self, path: str, parse: Callable[[Any], T]) -> list[T] | None:
        """List something outside the repository, or return None if the token isn't shown it."""
        get = partial(self.client.send, "GET", path)
        try:
            found = paging.pages(get, self.page_size, lambda rows: list(map(parse, rows)))
            return [row for page in found for row in page.rows]
        except (Declined, Redirected):
            return None

    @cached_property
    def _teams(self) -> list[tuple[bool, list[str] | None]]:
        """For each team of the repository, whether it may push, and its members if we are told."""

        def team(data: Any) -> tuple[bool, list[str] | None]:
            access = (data["units_map"] or {}).get("repo.code", data["permission"])
            return access in WRITING, self._everything(f"/teams/{int(data['id'])}/members", _login)

        try:
            return self.call("GET", "/teams").read(lambda rows: list(map(team, rows)))
        except Rejected:  # It belongs to a person.
            return []
        except Declined:
            return [(False, None)]

    def _owns_organization(self, user: str) -> bool:
        with suppress(Declined):
            path = f"/users/{segment(user)}/orgs/{self._owner}/permissions"
            return self.client.send("GET", path).read(lambda data: bool(data["is_owner"]))
        return False

    def may_push(self, user: str) -> bool:
        """Gitea tells only administrators, and overlooks teams then. In doubt the answer is no."""
        with suppress(Forbidden):
            if self.permission_is_write(user):
                return True
        name = user.lower()
        if name not in self._assignable:
            return False
        # Those who may push can be assigned, but so can the members of a team that only reads.
        if any(pushes and name in (members or ()) for pushes, members in self._teams):
            return True
        readers = (members for pushes, members in self._teams if not pushes)
        if all(members is not None and name not in members for members in readers):
            return True
        return self._owns_organization(user)

    def closer(self, number: int) -> str | None:
        def closer(data: Any) -> str | None:
            return (
                (data["user"] or {}).get("login", replies.GHOST)
                if data["type"] == "close"
                else None
            )

        with suppress(Declined), self._minding_deletion(number):
            return next(reversed(self.listed(f"/issues/{number}/timeline", closer)), None)
        return None

    def state_fields(self, state: IssueState) -> dict[str, str]:
        return {"state": "open" if state == "open" else "closed"}

    @cached_property
    def _labels(self) -> dict[str, int]:
        """The ids of the labels of the repository and of its organization, by name."""
        shared = self._everything(f"/orgs/{self._owner}/labels", _label) or []
        return dict([*shared, *self.listed("/labels", _label)])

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
        held = self.call("GET", path).read(lambda rows: list(map(_label, rows)))
        for name, label in held:
            if name.casefold() in unwanted:
                self.call("DELETE", f"{path}/{label}")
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
