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
WRITES = {
    "new": lambda run: {"name": f"Job {run}"},
    "update": lambda run: {"ref": "job-0", "progress": f"Step {run}"},
    "start": lambda run: {"ref": f"job-{run}"},
    "done": lambda run: {"ref": f"job-{run}"},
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
    def time(tool, arguments, target, how=""):
        def once(run):
            result = call_tool(tool, arguments(run))
            if result.is_error:
                raise SystemExit(f"{tool} failed: {result.content[0].text}")

        bench.call(f"mcp {tool}{how}, {size:,} tickets", once, target if size <= 10_000 else None)

    for tool, arguments in READS.items():
        time(tool, lambda run, given=arguments: given, 0.5)
    time("search", lambda run: {"words": "task"}, 0.5, " for a word in every ticket")
    for tool, arguments in WRITES.items():
        time(tool, arguments, 1.5)
