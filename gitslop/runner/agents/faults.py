"""Telling from a provider's own error that no agent can work now, whatever its ticket."""

import re
from typing import Literal

Fault = Literal["limit", "no_credit", "signed_out"]

# The first that fits counts: OpenAI reports an empty account with the status of a rate limit.
_IN_AN_ERROR: dict[Fault, str] = {
    "no_credit": r"credit balance is too low|insufficient.(quota|credits|balance)|billing_error"
    r"|credits are depleted|payment required",
    "signed_out": r"invalid.(x-)?api.key|api key (is )?(not valid|missing|expired)|run /login"
    r'|authentication_(error|failed)|please set an auth method|status(_?code)?"?:? ?401\b',
    "limit": r"(hit|reached) your .{0,20}limit"
    r"|(usage|rate).?limit(_error|.{0,12}(reached|exceeded))"
    r"|quota.{0,20}(exceeded|exhausted|reached)|exceeded your.{0,20}quota|exhausted your"
    r"|RESOURCE_EXHAUSTED|too many requests|provider\.(rate-limit|quota)"
    r'|status(_?code)?"?:? ?429\b',
}
# How the providers' errors begin when they are printed as plain text.
_NOTICE = re.compile(
    r"(error\W+)?(you\S*( have)? (hit|reached) your .{0,20}limit|(claude ai )?usage limit reached"
    r"|invalid api key\W+(please|fix)|not logged in\W+please|credit balance is too low$"
    r"|please set an auth method|api error: \d{3}|unexpected status \d{3})",
    re.IGNORECASE,
)


def named_in(error: str) -> Fault | None:
    """The fault that this error reports. Never pass it what the model or a tool wrote."""
    found = (fault for fault, sign in _IN_AN_ERROR.items() if re.search(sign, error, re.IGNORECASE))
    return next(found, None)


def is_notice(line: str) -> bool:
    """Whether a plain line is a provider's error. Prose may mention one, but doesn't begin so."""
    return bool(_NOTICE.match(line))
