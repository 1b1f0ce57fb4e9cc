"""Routes, and what every response goes through: the guards, the version, and error pages."""

import hashlib
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import jinja2
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gitslop.model import fields, ids, lifecycle, times
from gitslop.model.times import local_time
from gitslop.tracker.bulk import seen
from gitslop.tracker.core.describe import age, counted
from gitslop.tracker.views.console import sides
from gitslop.web import api, query
from gitslop.web.actions import posting
from gitslop.web.actions.tickets import CHANGES
from gitslop.web.console import Console
from gitslop.web.display import attention, text
from gitslop.web.failures import explain
from gitslop.web.pages.routes import ALSO_FOLLOWS, ROUTES, WITH_A_PAST
from gitslop.web.request import Context, Visit

_FOLDER = Path(__file__).parent
STATIC = _FOLDER / "static"
_HOSTS = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # With none at all, a form's Origin would be "null".
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-cache",
}
_ACTION = re.compile("(/r/[^/]+)?/do/[^/]+")


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        auto_reload=False,
        finalize=text.shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(STATES=lifecycle.STATES, LIVE=lifecycle.LIVE, PROJECT=ids.PROJECT)
    templates.globals.update(CHANGES=CHANGES, sides_of=sides.of, WITH_A_PAST=WITH_A_PAST)
    switches = [each.flag(name) for name, each in query.FILTERS.items() if each.type is bool]
    templates.globals.update(SWITCHES=switches)
    templates.filters.update(
        age=age,
        as_text=text.as_text,
        clipped=text.clipped,
        counted=counted,
        deadline=fields.DEADLINE.show,
        link=text.link,
        local_time=local_time,
        markdown=text.markdown,
        verbatim=text.verbatim,
        number="{:,}".format,
    )
    return templates


def render(visit: Visit, summary: attention.Sidebar | None, name: str, context: Context) -> str:
    frame = {"visit": visit, "summary": summary, "version": visit.version, "template": name}
    return _templates().get_template(f"{name}.html").render(context | frame)


def _visit(console: Console, request: Request) -> Visit:
    return Visit(request, console, console.find(request.path_params.get("repository")))


def _version(visit: Visit, summary: attention.Sidebar | None, also: object = None) -> str:
    """The pages' ETag. It changes with the tracker, and each minute, because pages show ages."""
    console = visit.console
    shown = (
        console.read_only,
        summary,
        also,
        summary and visit.workspace.store.tips(),
        summary and console.fetch_error(visit.repository, summary.status.last_fetch_at),
        [(each, each.gone) for each in console.repositories()],
        f"{times.clock():%F %R}",
    )
    return f'"{hashlib.sha256(repr(shown).encode()).hexdigest()[:20]}"'


def _page(
    console: Console, page: Callable[[Visit], Context | Response], request: Request
) -> Response:
    outcome = console.outcomes.get(request.query_params.get("outcome", ""))
    request = Request(query.without(request.scope, "outcome"))
    if page.__name__ not in WITH_A_PAST:
        request = Request(query.without(request.scope, "at"))
    visit, summary, version = Visit(request, console, console.home), None, ""

    def response(name: str, context: Context, status: int = 200) -> Response:
        visit.outcome, visit.version = outcome, version
        return HTMLResponse(render(visit, summary, name, context), status, {"ETag": version})

    try:
        visit = _visit(console, request)
        with console.lock(visit.repository):
            summary = attention.summary(visit.workspace)
        # Taken before the page is read, so that a write in between shows with the next poll.
        version = _version(visit, summary, page in ALSO_FOLLOWS and ALSO_FOLLOWS[page](visit))
        if request.headers.get("If-None-Match") == version:
            return Response(status_code=304, headers={"ETag": version})
        if visit.acts:
            visit.basis = seen.basis(visit.workspace)
        with console.lock(visit.repository, page):
            found = page(visit)
            if not isinstance(found, Response):
                return response(page.__name__, found)
            found.headers["ETag"] = version
            return found
    except Exception as error:
        message, status = explain(error)
        version = version or _version(visit, None)
        return response("error", {"message": message, "code": status}, status)


def _data(console: Console, operation: Callable[..., Any], request: Request) -> Response:
    try:
        visit = _visit(console, request)
        with console.lock(visit.repository, operation):
            return Response(api.answer(visit, operation), media_type="application/json")
    except Exception as error:
        message, status = explain(error)
        return JSONResponse({"error": message, "exit_code": getattr(error, "exit_code", 1)}, status)


def _refusal(console: Console, request: Request) -> Response | None:
    """Turn away all but reading, and forms that were sent from the console's own pages."""
    if request.method in ("GET", "HEAD"):
        return None
    if (
        console.read_only
        or request.method != "POST"
        or not _ACTION.fullmatch(request.scope["path"])
    ):
        why = "The console is read-only" if console.read_only else "This address only reads"
        return PlainTextResponse(f"{why}: it answers GET and HEAD.", 405, {"Allow": "GET, HEAD"})
    # The cookie doesn't settle this: to a browser, all ports of this machine are one site.
    if request.headers.get("Origin") != f"http://{request.headers.get('Host')}":
        return PlainTextResponse("The console takes forms only from its own pages.", 403)
    return None


def _guarded(console: Console, app: ASGIApp) -> ASGIApp:
    # Checking the host keeps out a site that points its own name at the loopback address.
    checked = TrustedHostMiddleware(app, _HOSTS, www_redirect=False)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (_refusal(console, Request(scope)) or checked)(scope, receive, send_with_headers)

    return guarded


def application(console: Console) -> ASGIApp:
    own = [
        Route("/do/{action}", partial(posting.post, console), methods=["POST"]),
        *(Route(path, partial(_data, console, each)) for path, each in api.ROUTES.items()),
        *(Route(path, partial(_page, console, each)) for path, each in ROUTES.items()),
    ]
    routes = [
        Route("/healthz", lambda request: JSONResponse({"ok": True})),
        Mount("/static", StaticFiles(directory=STATIC)),
        Mount("/r/{repository}", routes=own),
        *own,
    ]
    return _guarded(console, Starlette(routes=routes))
