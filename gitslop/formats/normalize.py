"""Times, states and priorities, in the ways that people and other programs write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from gitslop.errors import BadInput
from gitslop.model import times
from gitslop.model.events import State
from gitslop.model.typed import PRIORITIES, STATES
from gitslop.model.typed import word as word

# Beyond the words that a user may type, those that have only a near state here.
_NEAR_STATES: dict[State, str] = {
    "open": "active",
    "in_progress": "hooked",
    "dropped": "tombstone deleted",
    "draft": "blocked deferred pinned on_hold paused",
}
_STATES = STATES | {word: state for state, words in _NEAR_STATES.items() for word in words.split()}
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y")
_DATES_IN_WORDS = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y")
_DATE_AND_TIME = re.compile(
    r"(?P<date>.+?)(?:[ T]+(?P<hour>\d\d?)(?P<rest>:[\d:.]+) ?(?P<half>[AP]M)?"
    r" ?(?:Z|UTC|GMT)?(?P<zone>[+-][\d:]+)?(?:(?<=[+-]\d{4}) [A-Z]{3,5})?)?"
)
# As seconds this is the year 5138, and as milliseconds 1973.
_MILLISECONDS_FROM = 1e11


def state(text: str) -> State | None:
    """Return our state for another tracker's word, or None if we don't know the word."""
    return _STATES.get(text) or _STATES.get(word(text))


def priority(value: object) -> int | None:
    return PRIORITIES.get(str(value).strip().lower())


def _spelled_out(text: str) -> datetime:
    parts = _DATE_AND_TIME.fullmatch(text.upper().replace(",", "")) if len(text) < 80 else None
    if parts is None:
        raise ValueError
    days = set()
    for pattern in (*_DATES, *_DATES_IN_WORDS):
        with suppress(ValueError):
            days.add(datetime.strptime(parts["date"], pattern))
    if len(days) > 1:
        raise BadInput(f"{text!r} could be two different days; write it as YYYY-MM-DD")
    if not days:
        return parsedate_to_datetime(text)
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "PM")
    clock = f"{hour:02}{parts['rest'] or ''}{parts['zone'] or ''}"
    return datetime.fromisoformat(f"{days.pop().date()}T{clock}")


def _moment(text: str) -> datetime:
    if ":" not in text and re.fullmatch(r"\d{9,}(\.\d+)?", text):
        number = float(text)
        return datetime.fromtimestamp(number / 1000 if number > _MILLISECONDS_FROM else number, UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _spelled_out(text)


def time(value: object) -> str | None:
    """Parse a time. One without a zone counts as UTC, so that every clone reads it alike."""
    if not value or not (text := str(value).strip()):
        return None
    try:
        moment = _moment(text)
        if moment.year == 1:  # How Go writes "never".
            return None
        return times.to_text(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError, OSError):
        raise BadInput(f"{text[:80]!r} is not a time; write it as 2027-03-01T14:30:00Z") from None
