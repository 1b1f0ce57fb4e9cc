"""The table of actions. A form posts to `/do/NAME`, and the action of that name runs.

An action passes the form's fields to an operation, with `visit.workspace`, and says what happened.
A `SlopError` is a refusal: the page comes back with the reason and with what was typed.
"""

from collections.abc import Callable

from gitslop.web.actions import needs, review, tickets
from gitslop.web.outcomes import Done, Form
from gitslop.web.request import Visit

ACTIONS: dict[str, Callable[[Visit, Form], Done]] = {
    "answer": needs.answer,
    "comment": needs.comment,
    "hand-back": needs.hand_back,
    "settle": needs.settle,
    "keep-slug": needs.keep_slug,
    "unlink": needs.unlink,
    "reschedule": needs.reschedule,
    "decide-held": needs.decide_held,
    "heal": needs.heal,
    "new": tickets.new,
    "edit": tickets.edit,
    "move": tickets.move,
    "change-several": tickets.change_several,
    "attach": tickets.attach,
    "undo": tickets.undo,
    "approve": review.approve,
    "request-changes": review.request_changes,
    "check": review.check,
    "land": review.land,
    "stop-job": review.stop_job,
}
