"""The table of actions. A form posts to `/do/NAME`, and the action of that name runs.

An action passes the form's fields to an operation, with `visit.workspace`, and says what happened.
A `SlopError` is a refusal: the page comes back with the reason and with what was typed.
"""

from collections.abc import Callable

from gitslop.web.actions import needs
from gitslop.web.outcomes import Done, Form
from gitslop.web.request import Visit

ACTIONS: dict[str, Callable[[Visit, Form], Done]] = {
    "answer": needs.answer,
    "comment": needs.comment,
}
