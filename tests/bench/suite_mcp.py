"""Calls to `git slop mcp` from the SDK's client, over stdio, from request to parsed result."""

import os
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from trackers import RARE

READS = {
    "ready": {},
    "list": {},
    "status": {},
    "questions": {},
    "show": {"ref": "task-7"},
    "context": {"ref": "task-7"},
    "search": {"words": RARE},
}


def run(bench):
    for size in bench.sizes:
        server = StdioServerParameters(
            command="git", args=["slop", "mcp"], cwd=bench.tracker(size), env=dict(os.environ)
        )
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(Client(server)) as client,
        ):
            _time_tools(bench, size, partial(portal.call, client.call_tool))


def _time_tools(bench, size, call_tool):
    def call(tool, **arguments):
        result = call_tool(tool, arguments)
        if result.is_error:
            raise SystemExit(f"{tool} failed: {result.content[0].text}")

    def time(label, once, target, before=None):
        stated = target if size <= 10_000 else None
        bench.call(f"mcp {label}, {size:,} tickets", once, stated, before=before)

    def start(run):
        call("start", ref=f"job-{run}")

    def stop_the_last(run):
        if run:
            call("stop", ref=f"job-{run - 1}")

    for tool, given in READS.items():
        time(tool, lambda _, tool=tool, given=given: call(tool, **given), 0.5)
    time("search for a word in every ticket", lambda _: call("search", words="task"), 0.5)
    time("new", lambda run: call("new", name=f"Job {run}"), 1.5)
    time("update", lambda run: call("update", ref="job-0", progress=f"Step {run}"), 1.5)
    # As an agent does, hold one ticket at a time.
    time("start", start, 1.5, before=stop_the_last)
    call("stop", ref=f"job-{bench.runs}")
    time("done", lambda run: call("done", ref=f"job-{run}"), 1.5, before=start)
