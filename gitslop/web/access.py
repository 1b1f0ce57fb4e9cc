"""Who may use the console. Every user of the machine can reach its port, so it asks for a token."""

import hashlib
import hmac
import secrets
from contextlib import suppress
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gitslop.git import permissions
from gitslop.web import query
from gitslop.web.repositories import state_folder

_REFUSAL = "the console needs its token; open the address that `git slop web` printed"
_COOKIE_SECONDS = 365 * 86400


def _write_private(name: str, text: str) -> Path:
    """Write a file that only this user can read, all at once."""
    path = state_folder() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    permissions.write(path, text.encode(), mode=0o600)
    return path


def token() -> str:
    """This user's token. It is kept, where that is possible, so that bookmarks go on working."""
    with suppress(OSError):
        path = state_folder() / "token"
        if not path.stat().st_mode & 0o077 and (kept := path.read_text().strip()):
            return kept
    fresh = secrets.token_urlsafe(32)
    with suppress(OSError):
        _write_private("token", fresh)
    return fresh


def launcher(url: str) -> str:
    """An address that leads to `url`, for a browser's command line, which other users can read."""
    page = f'<meta http-equiv="refresh" content="0; url={url}">'
    return _write_private("open.html", page).as_uri()


def requiring(secret: str, app: ASGIApp) -> ASGIApp:
    """Take the token from the address, from a cookie that this sets, or as a bearer token."""
    # A browser shares cookies among ports, and a tunnel may lead to another machine's console.
    cookie = f"slop-token-{hashlib.sha256(secret.encode()).hexdigest()[:8]}"

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        in_address = request.query_params.get("token", "")
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        by_address, *otherwise = (
            hmac.compare_digest(given.encode(), secret.encode())
            for given in (in_address, bearer, request.cookies.get(cookie, ""))
        )

        async def send_with_cookie(message: Message) -> None:
            if by_address and message["type"] == "http.response.start":
                terms = f"Path=/; Max-Age={_COOKIE_SECONDS}; HttpOnly; SameSite=Strict"
                MutableHeaders(scope=message).append("Set-Cookie", f"{cookie}={secret}; {terms}")
            await send(message)

        if by_address or any(otherwise) or scope["path"] == "/healthz":
            await app(query.without(scope, "token"), receive, send_with_cookie)
        elif "/api/" in scope["path"]:
            await JSONResponse({"error": _REFUSAL, "exit_code": 2}, 401)(scope, receive, send)
        else:
            await PlainTextResponse(_REFUSAL, 401)(scope, receive, send)

    return checked
