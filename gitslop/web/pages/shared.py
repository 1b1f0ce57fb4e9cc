"""What several pages read alike."""

from collections.abc import Iterable

from gitslop.tracker.core.rows import Row
from gitslop.tracker.views.console import badges
from gitslop.web.request import Visit

ROWS = 50
CARDS = 15


def badges_of(visit: Visit, tickets: Iterable[Row | None]) -> dict[str, badges.Badges]:
    return badges.of(visit.workspace, [each.id for each in tickets if each])
