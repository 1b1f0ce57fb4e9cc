"""The ways in which a request to a forge fails."""

from gitslop.errors import RemoteFailed


class ForgeFailed(RemoteFailed):
    """Any failure of a forge. Unless it is `Uncertain`, the request changed nothing."""

    status: int | None = None  # That of a server error.


class Unavailable(ForgeFailed):
    """Further requests would fail too, so stop for now."""


class Unreachable(Unavailable):
    """No connection, or a read that got a server error or a reply that makes no sense."""


class TimedOut(Unreachable):
    """A connection or a read got no answer in time."""


class Uncertain(Unavailable):
    """A write was sent and its reply was lost. Look whether it happened before repeating it."""


class BadToken(Unavailable):
    """There is no token, or it is wrong, expired or revoked."""


class RateLimited(Unavailable):
    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds  # Until the forge takes requests again.


class Moved(Unavailable):
    """The API now leads to another host, which doesn't get the token."""


class Declined(ForgeFailed):
    """The forge said no to this one request. Others may still succeed."""


class Forbidden(Declined):
    """The token's user or scopes don't allow it, or the issue is locked."""


class Missing(Declined):
    """It doesn't exist, or the token may not see it: forges don't tell these apart."""


class Deleted(Missing):
    """The issue existed, and doesn't any more."""


class Transferred(Missing):
    """The issue is now in another repository."""

    def __init__(self, message: str, url: str) -> None:
        super().__init__(message)
        self.url = url  # Its new page.


class Rejected(Declined):
    """The forge won't take these values. Gitea may have saved other fields of the same edit."""
