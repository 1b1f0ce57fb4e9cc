"""Taking a form, acting on it once, and sending the browser to the page that shows the outcome."""

import re
from functools import partial
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

from gitslop.errors import NotFound
from gitslop.web.actions.table import ACTIONS
from gitslop.web.console import Console
from gitslop.web.failures import explain
from gitslop.web.outcomes import Done, Form, Outcome, Upload
from gitslop.web.request import Visit

# Both are well above the operations' own limits, whose refusals say more and keep what was typed.
_MOST_BYTES = 64 << 20
_MOST_FIELDS = 10_000
_OWN_ADDRESS = re.compile(r"/(?![/\\])[!-~]*")


async def _read(request: Request) -> Form:
    form = Form([])
    async with request.form(max_fields=_MOST_FIELDS, max_part_size=_MOST_BYTES) as sent:
        for name, value in sent.multi_items():
            if isinstance(value, str):
                form.fields.append((name, value))
            elif value.filename:
                form.upload = Upload(value.filename, await value.read())
    return form


def _act(console: Console, request: Request, form: Form) -> Outcome:
    name = request.path_params["action"]
    warnings: list[str] = []
    try:
        if name not in ACTIONS:
            raise NotFound(f"there is no action {name!r}")
        visit = Visit(request, console, console.find(request.path_params.get("repository")))
        visit.workspace.warn = warnings.append
        visit.workspace.allow_secret = "_allow_secret" in form
        done = ACTIONS[name](visit, form)
        return Outcome(done, warnings, commit=visit.workspace.last_commit)
    except Exception as error:
        return Outcome(Done(explain(error)[0]), warnings, refused=Form(form.fields))


async def post(console: Console, request: Request) -> Response:
    if int(request.headers.get("Content-Length", 0)) > _MOST_BYTES:
        return PlainTextResponse(f"The console takes at most {_MOST_BYTES >> 20} MiB at once.", 413)
    form = await _read(request)
    # Each rendering of a page has its own basis, so equal forms are one click, repeated.
    # In a thread and under no lock of the console's, because a hand-off waits for the remote.
    outcome = await run_in_threadpool(
        console.outcomes.once,
        (request.url.path, form.digest()),
        partial(_act, console, request, form),
    )
    address = outcome.done.go_to or form.text("_back")
    page = urlsplit(address if _OWN_ADDRESS.fullmatch(address) else "/")
    query = "&".join(filter(None, [page.query, f"outcome={outcome.id}"]))
    place = f"refusal-{outcome.id}" if outcome.refused else page.fragment
    return RedirectResponse(page._replace(query=query, fragment=place).geturl(), 303)
