"""What the console says when a request fails."""

import logging

from gitslop.errors import Ambiguous, BadInput, NotFound, SlopError

_STATUS: dict[type[SlopError], int] = {BadInput: 400, NotFound: 404, Ambiguous: 409}


def explain(error: Exception) -> tuple[str, int]:
    """Return a message, and the response's status."""
    if isinstance(error, SlopError):
        return str(error), _STATUS.get(type(error), 500)
    logging.getLogger("gitslop").exception("a request failed")
    return f"unexpected {type(error).__name__}: {error}; the console's terminal shows where", 500
