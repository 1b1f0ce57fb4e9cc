"""Telling from a provider's own error that no agent can work now, whatever its ticket."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Literal

Fault = Literal["limit", "no_credit", "signed_out"]

# The first that fits counts: an empty account often comes with the status of a rate limit.
_IN_AN_ERROR: dict[Fault, str] = {
    "no_credit": r"credit balance is too low|insufficient.(quota|credits|balance)|billing_error"
    r"|credits are depleted|quota exceeded\. check your plan|(status|error:) 402\b",
    "signed_out": r"(invalid|incorrect).(x-)?api.key|api key (is )?(not valid|missing|expired)"
    r"|authentication_(error|failed)|run /login|please set an auth method"
    r"|missing environment variable|(status|error:) 401\b",
    "limit": r"(hit|reached|exceed) your .{0,20}limit|exceeded your.{0,20}quota|exhausted your"
    r"|(usage|rate).?limit(_error|.{0,12}(reached|exceeded))|quota.{0,20}(exceeded|exhausted|reached)"
    r"|RESOURCE_EXHAUSTED|too many requests|provider\.(rate-limit|quota)|(status|error:) 429\b",
}
# How the providers' errors begin when they are printed as plain text.
_NOTICE = re.compile(
    r"(error\W+)?(you\S*( have)? (hit|reached) your .{0,20}limit|please set an auth method"
    r"|api error: (\d{3} ?[{·]|request rejected)|unexpected status \d{3} \w+.*, url: "
    r"|((claude ai )?usage limit reached|invalid api key|api key not valid|not logged in"
    r"|credit balance is too low) ?($|[|.·]))",
    re.IGNORECASE,
)
# OpenCode's log is its only word of an error that it means to retry. A `small` model writes titles.
_LOGGED = re.compile(r'timestamp=\S+ level=ERROR .* small=false .* error\.error="(\w+: )?(.*)"')
# Codex gives the local time, with a date unless that is today.
_TRY_AGAIN = re.compile(r"try again at (?:(\w+ \d+)\w\w, (\d+) )?(\d+:\d+ [AP]M)", re.IGNORECASE)


def named_in(error: str) -> Fault | None:
    """The fault that this error reports. Never pass it what the model or a tool wrote."""
    found = (fault for fault, sign in _IN_AN_ERROR.items() if re.search(sign, error, re.IGNORECASE))
    return next(found, None)


def is_notice(line: str) -> bool:
    """Whether a plain line is a provider's error. Prose may mention one, but doesn't begin so."""
    return bool(_NOTICE.match(line))


def logged_error(line: str) -> str | None:
    found = _LOGGED.match(line)
    return found[2] if found else None


def reset_time(error: str) -> float | None:
    """When the error says that its limit resets: at the end of the minute that it names."""
    if found := _TRY_AGAIN.search(error):
        day = f"{found[1]} {found[2]}" if found[1] else f"{datetime.now():%b %d %Y}"
        with suppress(ValueError):
            return datetime.strptime(f"{day} {found[3]}", "%b %d %Y %I:%M %p").timestamp() + 60
    return None
