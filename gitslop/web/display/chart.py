"""The chart of open and closed tickets, as shapes in a box of 100 by 100."""

from math import ceil, log10
from typing import NamedTuple

from gitslop.model.times import local_time
from gitslop.tracker.views.console.progress import Trend

_DATES_SHOWN = 4


class Chart(NamedTuple):
    open: str  # The points of a polyline.
    closed: str
    levels: list[int]  # From the top down.
    dates: list[str]


def _levels(most: int) -> list[int]:
    """Round numbers, from one that is at least `most` down to 0."""
    unit = 10 ** max(ceil(log10(max(most, 1) / 4)) - 1, 0)
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times * 4 >= most)
    return [step * number for number in range(max(ceil(most / step), 1), -1, -1)]


def draw(trend: Trend) -> Chart:
    points, last = trend.points, len(trend.points) - 1
    levels = _levels(max(max(point.open, point.closed) for point in points))

    def line(counts: list[int]) -> str:
        return " ".join(
            f"{100 * number / last:.1f},{100 - 100 * count / levels[0]:.1f}"
            for number, count in enumerate(counts)
        )

    form = "%H:%M" if trend.days == 1 else "%b %d" if trend.days < 200 else "%b %Y"
    dated = (points[last * number // _DATES_SHOWN] for number in range(_DATES_SHOWN))
    return Chart(
        open=line([point.open for point in points]),
        closed=line([point.closed for point in points]),
        levels=levels,
        dates=[*(local_time(point.at, form) for point in dated), "now"],
    )
