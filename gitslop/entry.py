"""The `git-slop` executable. It offers the command to the warm helper, or else runs it here."""

import os
import sys

from gitslop.git import probe
from gitslop.warm import client


def _run_here(arguments: list[str], answers: tuple[bytes, bytes] | None) -> int:
    import gc

    # Imports make much and free nothing. `app` turns collection on again after the last.
    gc.disable()
    from pathlib import Path

    from gitslop.cli import app
    from gitslop.git.location import Location

    location = Location.parse(Path.cwd(), *answers) if answers else None
    code = app.run(arguments, location)
    if location and app.is_everyday(arguments):
        from gitslop.warm import launch

        launch.start(location)
    return code


def main() -> None:
    arguments = sys.argv[1:]
    try:
        answers = probe.answers() if client.wanted() else None
        code = client.run(arguments, *answers) if answers else None
        if code is None:
            code = _run_here(arguments, answers)
    except KeyboardInterrupt:
        code = 130
    # All is flushed and closed by now, and taking the interpreter apart would only cost time.
    os._exit(code)
