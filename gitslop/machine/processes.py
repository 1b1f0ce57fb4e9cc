"""Running agents, checks and other programs under a time limit, and ending all they started."""

import fcntl
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from gitslop.git import permissions
from gitslop.git.location import unbound_environment
from gitslop.machine import process_guard
from gitslop.machine.program import Program
from gitslop.store import lock

_WATCH_SECONDS = 0.2


def environment(cwd: Path, more: Mapping[str, str]) -> dict[str, str]:
    return {**unbound_environment(), "PWD": str(cwd), **more}


def supervise(
    program: Program, cwd: Path, log: Path, marker: Path, limit: float, watch: Callable[[], None]
) -> int | None:
    """Run a program with its output in `log`. Returns its exit code, or None after `limit` seconds.

    `watch` is called several times a second, and may raise. However this ends, no process of the
    program's group is left. They hold a lock on `marker`, by which `end_survivors` knows them.
    """
    with ExitStack() as stack:
        stack.callback(end_survivors, marker)
        with tempfile.TemporaryFile() as stdin, log.open("ab") as out, marker.open("wb") as held:
            permissions.share(log)
            permissions.share(marker)
            stdin.write(program.input.encode())
            stdin.seek(0)
            fcntl.flock(held, fcntl.LOCK_EX)
            lifeline, our_end = os.pipe()
            try:
                passed = (lifeline, held.fileno())
                script = [sys.executable, "-I", "-S", process_guard.__file__, *map(str, passed)]
                process = subprocess.Popen(
                    [*script, *program.arguments],
                    cwd=cwd,
                    env=environment(cwd, program.env),
                    stdin=stdin,
                    stdout=out,
                    stderr=out,
                    pass_fds=passed,
                    start_new_session=True,
                )
                stack.enter_context(process)
            finally:
                os.close(lifeline)
                stack.callback(os.close, our_end)
        deadline = time.monotonic() + limit
        while time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(_WATCH_SECONDS)
            watch()
    return None


def end_survivors(marker: Path) -> None:
    """End the process group named in `marker`, if it has outlived its guard or its runner.

    The lock shows that the number in the file is still that group's, and not a stranger's.
    """
    if not marker.exists():
        return
    for _ in lock.pauses(process_guard.SECONDS_TO_EXIT):
        with suppress(lock.Busy), lock.locked(marker, 0):
            break
        if group := marker.read_text():
            process_guard.end_group(int(group))
            break
    marker.unlink()
