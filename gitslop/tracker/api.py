"""The Python API: the operations, as methods."""

from gitslop.tracker import (
    claiming,
    context,
    ending,
    joining,
    listing,
    plans,
    review,
    shaping,
    show,
    status,
    sync,
)
from gitslop.tracker.workspace import Workspace


class Tracker(Workspace):
    """A repository's tracker. Methods are named after commands, and return their JSON as models.

    A failure raises a subclass of `gitslop.errors.SlopError`. Use one `Tracker` in each thread.
    """

    init = joining.init
    deinit = joining.deinit
    sync = sync.sync

    new = shaping.new
    update = shaping.update
    split = shaping.split
    draft = shaping.draft
    undraft = shaping.undraft
    reopen = ending.reopen

    ready = listing.ready
    start = claiming.start
    context = context.context
    plan = plans.plan
    stop = ending.stop
    review = review.review
    done = ending.done
    drop = ending.drop

    show = show.show
    list = listing.list_tickets
    status = status.status
