"""What an exchange with the forge reports."""

from typing import Literal

from gitslop.model.base import Model


class Change(Model):
    """One thing that an exchange did, or would do."""

    direction: Literal["in", "out"]
    ticket: str | None  # Its id. A dry run has none for a ticket that it would make.
    url: str | None  # The issue or merge request. A dry run has none for one that it would make.
    what: str  # A few words, such as "new ticket" or "title, 2 comments".
