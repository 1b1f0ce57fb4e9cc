"""The server: each call runs its operation in a thread, on a workspace of its own."""

from collections import defaultdict
from importlib import metadata
from typing import Any

import anyio
import anyio.to_thread
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from gitslop.errors import SlopError
from gitslop.mcp import bounds, schemas, tools
from gitslop.mcp.sessions import OwnSessions
from gitslop.mcp.tools import Tool
from gitslop.mcp.workspaces import Workspaces
from gitslop.tracker.core import identity
from gitslop.tracker.core.identity import Harness

_INTRODUCTION = (
    "This repository's work tracker. Call `instructions` once, then `context` for your current "
    "ticket or `start` to claim one. Heed the `warnings` in any result. The other listings and "
    "`start` take the filters of `list` too."
)
_CALLS_OF_ONE_TOOL = 8


def _listed(name: str, tool: Tool) -> types.Tool:
    return types.Tool(
        name=name,
        description=tool.description,
        input_schema=schemas.of(tool.listed),
        # A write only ever adds to a ticket's history.
        annotations=types.ToolAnnotations(read_only_hint=True)
        if tool.read_only
        else types.ToolAnnotations(destructive_hint=False),
    )


def _failure(message: str, warnings: list[str]) -> types.CallToolResult:
    text = "\n".join([message, *(f"warning: {warning}" for warning in warnings)])
    safe = text[: bounds.CHARACTERS].encode(errors="backslashreplace").decode()
    return types.CallToolResult(content=[types.TextContent(text=safe)], is_error=True)


class Service:
    def __init__(self, actor: str | None, offline: bool, allow_secret: bool) -> None:
        self._workspaces = Workspaces(actor, offline, allow_secret)
        listed = [_listed(*each) for each in tools.for_one_agent().items()]
        self._listing = types.ListToolsResult(tools=listed)
        # Each tool has its own threads, so that calls which wait for the remote hold up no others.
        self._threads: dict[str, anyio.CapacityLimiter] = defaultdict(
            lambda: anyio.CapacityLimiter(_CALLS_OF_ONE_TOOL)
        )
        # By Codex's thread, since one server may serve several of them.
        self._sessions: dict[str | None, OwnSessions] = defaultdict(OwnSessions)
        self._tools: dict[str | None, dict[str, Tool]] = defaultdict(tools.for_one_agent)

    def _run(
        self, tool: Tool, given: dict[str, Any], harness: Harness, sessions: OwnSessions
    ) -> types.CallToolResult:
        warnings: list[str] = []
        try:
            with self._workspaces.lent() as workspace:
                workspace.harness, workspace.warn = harness, warnings.append
                sessions.apply_to(workspace)
                result = tool(workspace, given)
        except SlopError as error:
            return _failure(str(error), warnings)
        except Exception as error:
            return _failure(f"unexpected {type(error).__name__}: {error}", warnings)
        # Inside the result, because agents show their model either the text or the structure.
        warned = {"warnings": list(dict.fromkeys(warnings))} if warnings else {}
        value = bounds.bounded(warned | result)
        text = types.TextContent(text=bounds.as_json(value))
        return types.CallToolResult(content=[text], structured_content=value)

    async def list_tools(self, _context: object, _params: object) -> types.ListToolsResult:
        return self._listing

    async def call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        client = context.session.client_params
        harness = identity.client_harness(
            client.client_info.name if client else "", dict(params.meta or {}).get("threadId")
        )
        offered = self._tools[harness.session_id]
        if params.name not in offered:
            return _failure(f"there is no tool {params.name!r}; use {', '.join(offered)}", [])
        return await anyio.to_thread.run_sync(
            self._run,
            offered[params.name],
            params.arguments or {},
            harness,
            self._sessions[harness.session_id],
            limiter=self._threads[params.name],
        )

    async def serve(self) -> None:
        server: Server[Any] = Server(
            "git-slop",
            version=metadata.version("git-slop"),
            instructions=_INTRODUCTION,
            on_list_tools=self.list_tools,
            on_call_tool=self.call_tool,
        )
        server.middleware.clear()  # Tracing, which nothing here collects.
        try:
            # The transport points stdout at stderr meanwhile, for this process and its children.
            async with stdio_server() as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
        finally:
            self._workspaces.close()
            for sessions in self._sessions.values():
                sessions.close()


def serve(*, actor: str | None = None, offline: bool = False, allow_secret: bool = False) -> None:
    """Serve the current repository on stdin and stdout, until stdin ends."""
    anyio.run(Service(actor, offline, allow_secret).serve)
