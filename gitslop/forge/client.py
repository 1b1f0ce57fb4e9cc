"""One request to a forge's API, and the error that each kind of failure becomes."""

import json
import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx2

from gitslop.forge import errors
from gitslop.forge.tokens import Token

T = TypeVar("T")
Query = Mapping[str, str | int]

_NOT_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_TRIES = 3
_SHORT_WAIT = 5
# What GitHub asks for when a limit names no time.
_USUAL_WAIT = 60
_DECLINED = {403: errors.Forbidden, 404: errors.Missing, 410: errors.Deleted, 423: errors.Forbidden}


class Redirected(errors.Moved):
    """The answer is at another path of the same host."""

    def __init__(self, url: httpx2.URL) -> None:
        super().__init__(f"the forge redirects to {url.path}; run `git slop forge connect` again")
        self.url = url


def _lost(method: str, what: str, kind: type[errors.Unreachable]) -> errors.Unavailable:
    if method == "GET":
        return kind(f"{what}; try again later")
    return errors.Uncertain(f"{what}, so a change may or may not have been made; try again later")


@dataclass
class Reply:
    response: httpx2.Response
    content: bytes
    seconds: float  # How long it took.

    @property
    def asked_at(self) -> datetime:
        """When the request arrived at the earliest, by the forge's clock."""
        try:
            answered = parsedate_to_datetime(self.response.headers.get("date", "")).astimezone(UTC)
        except ValueError:
            answered = datetime.now(UTC).replace(microsecond=0)
        return answered - timedelta(seconds=round(self.seconds))

    def read(self, parse: Callable[[Any], T]) -> T:
        try:
            return parse(json.loads(self.content or "null"))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            request = self.response.request
            what = f"{request.url.host} sent a reply that isn't its API's"
            raise _lost(request.method, what, errors.Unreachable) from None

    def complaint(self) -> str:
        """Return what the forge says is wrong."""
        with suppress(errors.Unavailable):
            return self.read(_complaint)
        return ""


def _complaint(data: Any) -> str:
    details = (
        each.get("message") or f"{each.get('field')} {each.get('code')}"
        if isinstance(each, dict)
        else each
        for each in data.get("errors") or []
    )
    return ": ".join([data["message"], *details])


def _wait_asked_for(reply: Reply) -> float | None:
    """Return the seconds to wait, if the reply is a rate limit's."""
    status, headers = reply.response.status_code, reply.response.headers
    if status not in (403, 429):
        return None
    waits = []
    with suppress(KeyError, ValueError):
        waits.append(float(int(headers["retry-after"])))
    if headers.get("x-ratelimit-remaining") == "0":
        with suppress(KeyError, ValueError):
            waits.append(int(headers["x-ratelimit-reset"]) - reply.asked_at.timestamp())
    if waits:
        return min(max(*waits, 1), 24 * 3600)
    return _USUAL_WAIT if status == 429 or "rate limit" in reply.complaint().lower() else None


class Client:
    """Sends the token to the API's own scheme, host and port, and nowhere else."""

    def __init__(self, http: httpx2.Client, api: str, token: Token | None) -> None:
        self.api, self.token, self.requests_made = api, token, 0
        self._http, self._origin = http, httpx2.URL(api)
        self._host = self._origin.netloc.decode()
        http.headers.update({"User-Agent": "git-slop", "Accept": "application/json"})
        if token:
            http.headers["Authorization"] = token.header

    def close(self) -> None:
        self._http.close()

    def ask(self, method: str, url: httpx2.URL, body: object = None) -> Reply:
        """Make one request, and return its reply whatever the status."""
        if (url.scheme, url.netloc) != (self._origin.scheme, self._origin.netloc):
            raise errors.Moved(
                f"{self._host} redirects to {url.scheme}://{url.netloc.decode()}, which gets "
                "no token; if the forge has moved, run `git slop forge connect --api URL`"
            )
        self.requests_made += 1
        started, limit, content = time.monotonic(), self._http.timeout.read or math.inf, bytearray()
        try:
            with self._http.stream(method, url, json=body) as response:
                for part in response.iter_bytes():
                    content += part
                    if time.monotonic() - started > limit:
                        raise httpx2.ReadTimeout("the reply trickles")
        except httpx2.RequestError as error:
            sent = "GET" if isinstance(error, _NOT_SENT) else method
            if isinstance(error, httpx2.TimeoutException):
                what = f"{self._host} gave no answer within {limit:g} s (slop.timeout)"
                raise _lost(sent, what, errors.TimedOut) from None
            what = f"the connection to {self._host} failed: {self._shown(str(error))}"
            raise _lost(sent, what, errors.Unreachable) from None
        return Reply(response, bytes(content), time.monotonic() - started)

    def _shown(self, text: str) -> str:
        """Return a forge's words as one short line. Some repeat the token that they refuse."""
        text = self.token.hidden_in(text) if self.token else text
        return "".join(filter(str.isprintable, " ".join(text.split())))[:300].rstrip(".")

    def _failure(self, reply: Reply) -> errors.ForgeFailed:
        response = reply.response
        status, request = response.status_code, response.request
        said = f"{status} {self._shown(reply.complaint() or response.reason_phrase)}"
        if response.next_request:
            return Redirected(response.next_request.url)
        if seconds := _wait_asked_for(reply):
            wait = f"{math.ceil(seconds / 60)} min" if seconds > 90 else f"{seconds:.0f} s"
            return errors.RateLimited(f"{self._host} limits requests; try again in {wait}", seconds)
        if status == 401:
            source = self.token.source if self.token else "this machine"
            return errors.BadToken(
                f"{self._host} refuses the token from {source} ({said}); replace it"
            )
        if not 400 <= status < 500 or status == 408:
            lost = _lost(request.method, f"{self._host} answered {said}", errors.Unreachable)
            lost.status = status
            return lost
        kind = _DECLINED.get(status, errors.Rejected)
        return kind(f"{self._host} refused {request.method} {request.url.path}: {said}")

    def send(
        self, method: str, path: str, query: Query | None = None, body: object = None
    ) -> Reply:
        """Return a successful reply. A write is repeated only if a rate limit turned it away."""
        url, tries = httpx2.URL(self.api + path, params=query), 0
        while True:
            tries += 1
            try:
                reply = self.ask(method, url, body)
                if reply.response.is_success:
                    return reply
                raise self._failure(reply)
            except errors.RateLimited as limit:
                if limit.seconds > _SHORT_WAIT or tries == _TRIES:
                    raise
                time.sleep(limit.seconds)
            except errors.Unreachable as problem:
                if isinstance(problem, errors.TimedOut) or tries == _TRIES:
                    raise
                time.sleep(0.1 * tries)

    def follow(self, redirect: Redirected) -> Reply:
        """Read what a redirect points at."""
        for _ in range(_TRIES):
            reply = self.ask("GET", redirect.url)
            if reply.response.is_success:
                return reply
            failure = self._failure(reply)
            if not isinstance(failure, Redirected):
                raise failure
            redirect = failure
        raise redirect
