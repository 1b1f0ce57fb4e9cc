from datetime import UTC, datetime

import pytest

from gitslop.errors import BadInput
from gitslop.model import times


@pytest.fixture(autouse=True)
def friday_noon(monkeypatch):
    monkeypatch.setattr(times, "clock", lambda: datetime(2027, 3, 12, 12).astimezone(UTC))


def when(text, **how):
    return times.local_time(times.parse_when(text, **how), "%d %H:%M")


@pytest.mark.parametrize(
    ("text", "past", "future", "due"),
    [
        ("Yesterday", "11 00:00", "11 00:00", "11 23:59"),
        ("today", "12 00:00", "12 00:00", "12 23:59"),
        ("tomorrow 9:30", "13 09:30", "13 09:30", "13 09:30"),
        ("friday", "05 00:00", "19 00:00", "12 23:59"),
        ("Mon", "08 00:00", "15 00:00", "15 23:59"),
        ("next friday", "19 00:00", "19 00:00", "19 23:59"),
        ("last tues at 14:00", "09 14:00", "09 14:00", "09 14:00"),
        ("2027-03-20", "20 00:00", "20 00:00", "20 23:59"),
        ("2027-03-20 00:00", "20 00:00", "20 00:00", "20 00:00"),
        ("1d", "11 12:00", "13 12:00", "13 12:00"),
        ("3 hours", "12 09:00", "12 15:00", "12 15:00"),
        ("in 1 day", "13 12:00", "13 12:00", "13 12:00"),
        ("+1d", "13 12:00", "13 12:00", "13 12:00"),
        ("2.days.ago", "10 12:00", "10 12:00", "10 12:00"),
        ("last week", "05 12:00", "05 12:00", "05 12:00"),
        ("now", "12 12:00", "12 12:00", "12 12:00"),
    ],
)
def test_a_time_in_words_goes_the_way_that_its_use_needs(text, past, future, due):
    assert when(text, future=False) == past
    assert when(text, future=True) == future
    assert when(text, future=True, day_end=True) == due


@pytest.mark.parametrize("text", ["", "fr", "day", "some friday", "in 2 days ago", "1.5 days"])
def test_what_is_no_time_is_refused(text):
    with pytest.raises(BadInput, match="is not a time"):
        times.parse_when(text, future=True)
