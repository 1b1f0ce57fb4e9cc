"""Running a command on a real terminal."""

import os
import pty
import termios
from contextlib import suppress


def on_terminal(clone, *arguments, columns=100, typed="", env=None, code=0):
    """All that the command wrote to the terminal."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, columns))
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    process = clone.spawn(*arguments, env={"TERM": "xterm", **(env or {})}, **streams)
    os.close(theirs)
    os.write(ours, typed.encode())
    output = b""
    with suppress(OSError):
        while chunk := os.read(ours, 65536):
            output += chunk
    os.close(ours)
    assert process.wait(60) == code, output
    return output.decode().replace("\r\n", "\n")
