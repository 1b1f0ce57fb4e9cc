"""Times are UTC text with microseconds, so that text order is time order."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from gitslop.errors import BadInput

PATTERN = r"^[0-9]{4}-[01][0-9]-[0-3][0-9]T[0-2][0-9]:[0-5][0-9]:[0-5][0-9]\.[0-9]{6}Z$"

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION = re.compile(r"([0-9]{1,9})([smhdw])")
_UNITS = {
    "s": "s sec secs second seconds",
    "m": "m min mins minute minutes",
    "h": "h hour hours",
    "d": "d day days",
    "w": "w week weeks",
    "month": "month months",  # Of 30 days.
}
_SPAN = r"(?P<lead>in |next |last |[+-])?(?P<count>[0-9]{1,9})? ?(?P<unit>[a-z]+)(?P<ago> ago)?"
_DAY_AND_TIME = r"(.*?)(?:(?:^| at | )([0-9]{1,2}):([0-9]{2}.*))?"
_NEAR_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def checked(at: str) -> str:
    """Raises `ValueError` for a time that doesn't exist."""
    datetime.fromisoformat(at)
    return at


def clock() -> datetime:
    return datetime.now(UTC)


def to_text(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def local_time(at: str, form: str = "%Y-%m-%d %H:%M") -> str:
    try:
        return datetime.fromisoformat(at).astimezone().strftime(form)
    except (ValueError, OverflowError):
        return at  # Local time may lie outside the calendar.


def now() -> str:
    return to_text(clock())


def ago(span: timedelta) -> str:
    return to_text(clock() - span)


def seconds_since(at: str) -> float:
    return (clock() - datetime.fromisoformat(at)).total_seconds()


def parse_duration(text: str) -> timedelta:
    match = _DURATION.fullmatch(text.strip().lower())
    seconds = int(match[1]) * _SECONDS[match[2]] if match else None
    if seconds is None or seconds > 1000 * 365 * 86400:
        raise BadInput(f"{text!r} is not a duration; write one such as 90s, 30m, 12h, 2d or 1w")
    return timedelta(seconds=seconds)


def _day(words: str, today: date, *, future: bool, counts_today: bool) -> date | None:
    """The day for `tomorrow`, `friday` or `last fri`. `future` says which Friday is meant."""
    if words in _NEAR_DAYS:
        return today + timedelta(days=_NEAR_DAYS[words])
    which, _, name = words.rpartition(" ")
    named = [n for n, day in enumerate(_WEEKDAYS) if len(name) >= 3 and day.startswith(name)]
    if not named or which not in ("", "next", "last"):
        return None
    if which == "last" or not (which or future):
        return today - timedelta(days=(today.weekday() - named[0]) % 7 or 7)
    ahead = (named[0] - today.weekday()) % 7
    return today + timedelta(days=ahead if counts_today and not which else ahead or 7)


def _from_now(words: str, *, future: bool) -> str | None:
    """The time for `2d`, `in 2 days`, `last week` or `3 hours ago`."""
    match = re.fullmatch(_SPAN, words)
    if not match or not (match["count"] or match["lead"] in ("next ", "last ")):
        return None
    unit = next((unit for unit, names in _UNITS.items() if match["unit"] in names.split()), None)
    if unit is None or (match["lead"] and match["ago"]):
        return None
    count = int(match["count"] or 1)
    span = parse_duration(f"{count * 30}d" if unit == "month" else f"{count}{unit}")
    ahead = match["lead"] in ("in ", "next ", "+") if match["lead"] or match["ago"] else future
    return ago(-span if ahead else span)


def parse_when(text: str, *, future: bool, day_end: bool = False) -> str:
    """Parse a date, a time (local unless it names a zone), a day's name or a duration from now.

    `future` gives the direction of `2d` and `friday`. A day without a time stands for its first
    moment, or with `day_end` for its last second.
    """
    text = text.strip()
    words = re.sub(r"(?<=[a-z])\.|\.(?=[a-z])|\s+", " ", text.lower())  # Git has `2.days.ago`.
    if found := now() if words == "now" else _from_now(words, future=future):
        return found
    today = clock().astimezone().date()
    try:
        named, hour, rest = re.fullmatch(_DAY_AND_TIME, words).groups()  # type: ignore[union-attr]
        day = _day(named, today, future=future, counts_today=day_end) if named else None
        if hour and (day or not named):
            return to_text(datetime.fromisoformat(f"{day or today}T{hour:0>2}:{rest.upper()}"))
        with suppress(ValueError):
            day = day or date.fromisoformat(text)
        if day:
            return to_text(datetime.combine(day, time(23, 59, 59) if day_end else time()))
        return to_text(datetime.fromisoformat(text))
    except (ValueError, OverflowError):
        raise BadInput(
            f"{text!r} is not a time; write 2027-03-01, 2027-03-01T14:30, 14:30, yesterday, friday "
            "or a duration such as 2d"
        ) from None
