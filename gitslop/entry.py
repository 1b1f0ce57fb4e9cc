"""The `git-slop` executable. It offers the command to the warm helper, or else runs it here."""

import os
import sys

from gitslop.git.probe import Probes


def _run_here(arguments: list[str], answers: tuple[bytes, bytes] | None, warm: bool) -> int:
    import gc

    # Imports make much and free nothing. `app` turns collection on again after the last.
    gc.disable()
    import signal
    from pathlib import Path

    from gitslop.cli import app
    from gitslop.git import run
    from gitslop.git.location import Location

    location = Location.parse(Path.cwd(), *answers) if answers else None
    # Being told to end, or losing the terminal, is handled as Ctrl-C is.
    for ending in signal.Signals:
        if ending.name in ("SIGTERM", "SIGHUP") and signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)
    try:
        code = app.run(arguments, location)
    finally:
        run.stop_detached()
    if warm and location and app.is_everyday(arguments):
        from gitslop.warm import launch

        launch.start(location)
    return code


def main() -> None:
    arguments = sys.argv[1:]
    try:
        probes = Probes()
        from gitslop.warm import client

        answers, warm = probes.answers(), client.wanted()
        code = client.run(arguments, *answers) if answers and warm else None
        if code is None:
            code = _run_here(arguments, answers, warm)
    except KeyboardInterrupt:
        code = 130
    # All is flushed and closed by now, and taking the interpreter apart would only cost time.
    os._exit(code)
