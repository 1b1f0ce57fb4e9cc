"""Handing a command to the helper. Imported by every command, so it's bare."""

import _socket
import io
import os
import sys

from gitslop.warm import wire

_GREETING_SECONDS = 1.0
_STDIN_BYTES = 64 * 1024 * 1024 + 1
_DIED = (
    b"error: the helper process ended during this command, which may or may not have taken "
    b"effect; look with `git slop show` or `git slop list` before repeating it\n"
)


def wanted() -> bool:
    setting = os.environ.get("SLOP_WARM") or ("0" if os.environ.get("CI") else "1")
    return setting.lower() not in ("0", "false", "no", "off") and hasattr(os, "fork")


def _columns() -> int:
    try:
        return os.get_terminal_size(1).columns
    except OSError:
        return 0


def _ask(address: str, request: dict[str, object]) -> "str | tuple[int, list[tuple[int, bytes]]]":
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        # The request goes only to a helper that is awake, so that none runs it after we gave up.
        try:
            connection.settimeout(_GREETING_SECONDS)
            connection.connect(address)
            if connection.recv(1) != wire.GREETING:
                return wire.DECLINED
            connection.settimeout(None)
            wire.send(connection, request)
        except OSError:
            return wire.DECLINED
        try:
            try:
                return wire.receive(connection)  # type: ignore[no-any-return]
            except KeyboardInterrupt:
                connection.shutdown(_socket.SHUT_WR)
                answer = wire.receive(connection)
                if isinstance(answer, str):
                    raise
                return answer  # type: ignore[no-any-return]
        except OSError:
            return 1, [(2, _DIED)]
    finally:
        connection.close()


def run(arguments: list[str], paths: bytes, config: bytes) -> int | None:
    """The command's exit code, or None if it is still to be run, in this process."""
    common_dir = os.fsdecode(paths.split(b"\n")[1])
    # A sandbox that keeps the caller from writing must not be passed by way of the helper.
    if not os.access(common_dir, os.W_OK):
        return None
    umask = os.umask(0o077)
    os.umask(umask)
    try:
        address = wire.address(common_dir)
        request = {
            "arguments": arguments,
            "cwd": os.getcwd(),
            "paths": paths,
            "config": config,
            "environment": dict(os.environ),
            "umask": umask,
            "terminals": (os.isatty(1), os.isatty(2)),
            "columns": _columns(),
            "stdin": None,
        }
        answer = _ask(address, request)
        if answer == wire.WANTS_STDIN:
            request["stdin"] = data = sys.stdin.buffer.read(_STDIN_BYTES)
            sys.stdin = io.TextIOWrapper(io.BytesIO(data))
            answer = _ask(address, request)
    except OSError:
        return None
    if isinstance(answer, str):
        return None
    code, output = answer
    for descriptor, data in output:
        try:
            while data:
                data = data[os.write(descriptor, data) :]
        except BrokenPipeError:
            pass
        except OSError as error:
            print(f"error: the command ran, but its output was lost: {error}", file=sys.stderr)
            return 1
    return code
