"""`series` and `approve` as tools.

A result has a limited size, and a reviewer must be shown all that it approves. So a series is never
cut: it comes in pages, and an approval waits until the agent has been sent each of them.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from gitslop.errors import BadInput, NotFound, Refused
from gitslop.mcp import bounds
from gitslop.model.arguments import Ref
from gitslop.tracker.core import perform
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.review import approving, series
from gitslop.tracker.review.series import Patch, Series

# The rest of a result is for the ticket and the warnings.
_PAGE_CHARACTERS = bounds.CHARACTERS * 2 // 3


class SeriesPage(Series):
    page: int
    pages: int


class _Reading(NamedTuple):
    head: str | None
    contents: tuple[object, ...]  # Two calls with the same contents have the same pages.
    unread: set[int]


def _size(commit: Patch) -> int:
    return len(commit.model_dump_json())


def _pieces(commit: Patch) -> Iterator[Patch]:
    """The commit, repeated with successive parts of its diff if that is too long for a page."""
    text = commit.patch or ""
    if _size(commit) <= _PAGE_CHARACTERS or len(text) <= _PAGE_CHARACTERS // 10:
        yield commit
        return
    middle = text.rfind("\n", len(text) // 4, len(text) // 2) + 1 or len(text) // 2
    for half in (text[:middle], text[middle:]):
        yield from _pieces(commit.model_copy(update={"patch": half}))


def _pages(commits: list[Patch]) -> list[list[Patch]]:
    pages: list[list[Patch]] = [[]]
    used = 0
    for piece in (piece for commit in commits for piece in _pieces(commit)):
        if used and used + _size(piece) > _PAGE_CHARACTERS:
            pages.append([])
            used = 0
        pages[-1].append(piece)
        used += _size(piece)
    return pages


class Reviews:
    """What one agent has been sent. Others in the clone may go by its name, and look later."""

    def __init__(self) -> None:
        self._readings: dict[str, _Reading] = {}

    def series(
        self, workspace: Workspace, ref: Ref, *, patch: bool = False, page: int = 1
    ) -> SeriesPage:
        whole = series.series(workspace, ref, patch=patch)
        pages, page = _pages(whole.commits), page or 1
        contents = (whole.head, patch, len(pages), *(commit.sha for commit in whole.commits))
        head = whole.head if whole.ticket.state == "review" else None
        reading = self._readings.get(whole.ticket.id)
        is_same = reading and reading.contents == contents
        unread = reading.unread if reading and is_same else set(range(1, len(pages) + 1))
        self._readings[whole.ticket.id] = _Reading(head, contents, unread)
        if not 1 <= page <= len(pages):
            raise BadInput(f"there is no page {page}; choose 1 to {len(pages)}")
        unread.discard(page)
        if unread:
            workspace.warn(f"there is more to read; ask for page {min(unread)}")
        whole.commits = pages[page - 1]
        return SeriesPage(**dict(whole), page=page, pages=len(pages))

    def approve(
        self, workspace: Workspace, ref: Ref, *, head: str | None = None, changes: str | None = None
    ) -> approving.VerdictGiven:
        reading = None
        with suppress(NotFound):  # The fetch may bring the ticket.
            reading = self._readings.get(perform.read(workspace, lambda each: each.resolve(ref)))
        if reading and changes is None:
            if reading.unread:
                raise Refused(f"you haven't read page {min(reading.unread)} of `series` yet")
            head = head or reading.head
        return approving.approve(workspace, ref, head=head, changes=changes)
