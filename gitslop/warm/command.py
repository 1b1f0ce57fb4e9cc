"""One command, run in a forked child of the helper as if in its caller's process."""

import fcntl
import io
import os
import signal
import socket
import sys
import time
from pathlib import Path
from typing import Any

from gitslop.cli import app
from gitslop.errors import NeedsOwnProcess
from gitslop.git.location import Location
from gitslop.warm import wire

Output = list[tuple[int, bytes]]


class _WantsStdin(BaseException):
    """Commands read stdin before they write, so the caller can send it and ask again."""


class _UnsentStdin(io.BytesIO):
    def read(self, size: int | None = -1) -> bytes:
        raise _WantsStdin


class _Recorder(io.RawIOBase):
    """Stands in for the caller's stdout or stderr, which the helper never holds."""

    def __init__(self, descriptor: int, terminal: bool, output: Output) -> None:
        self._descriptor, self._terminal, self._output = descriptor, terminal, output

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._terminal

    def write(self, data: Any) -> int:
        self._output.append((self._descriptor, bytes(data)))
        return len(data)


def _location(request: dict[str, Any], common_dir: Path) -> Location:
    location = Location.parse(
        Path(request["cwd"]), request["paths"], request["config"], confined=True
    )
    git_dir = location.git_dir
    is_worktree = git_dir.parent == common_dir / "worktrees" and git_dir == git_dir.resolve()
    if location.common_dir != common_dir or not (git_dir == common_dir or is_worktree):
        raise NeedsOwnProcess
    if not os.access(common_dir, os.W_OK):
        raise NeedsOwnProcess  # This helper was started in a sandbox.
    return location


def _become(request: dict[str, Any], output: Output) -> None:
    environment = request["environment"]
    if request["columns"]:
        environment.setdefault("COLUMNS", str(request["columns"]))
    # For Python alone: C libraries would open the paths that some variables name.
    os.environ = environment  # noqa: B003
    if (zone := environment.get("TZ")) is not None:
        if zone.lstrip(":").startswith("/") or ".." in zone:
            raise NeedsOwnProcess
        os.putenv("TZ", zone)
        time.tzset()
    os.umask(request["umask"])
    stdin = request["stdin"]
    sys.stdin = io.TextIOWrapper(_UnsentStdin() if stdin is None else io.BytesIO(stdin), "utf-8")
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(
            io.BufferedWriter(_Recorder(descriptor, terminal, output)),
            "utf-8",
            line_buffering=terminal or descriptor == 2,
        )
        for descriptor, terminal in enumerate(request["terminals"], 1)
    )


def _interrupt_on_hang_up(connection: socket.socket) -> None:
    """The caller closes its end on Ctrl-C, as the system does when it is killed."""

    def interrupt(*_: object) -> None:
        try:
            connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except BlockingIOError:
            return
        signal.signal(signal.SIGIO, signal.SIG_IGN)
        raise KeyboardInterrupt

    signal.signal(signal.SIGIO, interrupt)
    fcntl.fcntl(connection, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(connection, fcntl.F_SETFL, os.O_ASYNC)
    interrupt()


def answer(connection: socket.socket, request: dict[str, Any], common_dir: Path) -> object:
    output: Output = []
    try:
        if not app.is_everyday(request["arguments"]) or request["environment"].get("SLOP_DEBUG"):
            raise NeedsOwnProcess
        location = _location(request, common_dir)
        _become(request, output)
        _interrupt_on_hang_up(connection)
        code = app.run(request["arguments"], location)
        signal.signal(signal.SIGIO, signal.SIG_IGN)
    except NeedsOwnProcess:
        return wire.DECLINED
    except _WantsStdin:
        return wire.WANTS_STDIN
    except KeyboardInterrupt:
        code = app.INTERRUPTED
    sys.stdout.flush()
    sys.stderr.flush()
    return code, output
