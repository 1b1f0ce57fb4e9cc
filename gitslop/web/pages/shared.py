"""What several pages read alike."""

from collections.abc import Callable, Iterable
from functools import partial, wraps

from gitslop.tracker.core.rows import Row
from gitslop.tracker.views.console import as_of, badges
from gitslop.web.request import Context, Visit

ROWS = 50
CARDS = 15


def badges_of(visit: Visit, tickets: Iterable[Row | None]) -> dict[str, badges.Badges]:
    return badges.of(visit.workspace, [each.id for each in tickets if each])


def rewound(page: Callable[[Visit], Context]) -> Callable[[Visit], Context]:
    """Make a page show the past when it is given `at`, though its operations don't take that."""

    @wraps(page)
    def at_any_time(visit: Visit) -> Context:
        at = visit.get("at")
        return as_of.run(visit.workspace, at, partial(page, visit)) if at else page(visit)

    return at_any_time
