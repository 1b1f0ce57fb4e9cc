"""Runs one program in a process group of its own, and leaves nothing of that group behind.

Usage: process_guard.py LIFELINE MARKER PROGRAM [ARGUMENT...]. The first two are file descriptors.
The group ends when the program does, or when the other end of the pipe LIFELINE closes, which the
system sees to if the runner is killed. This runs as a script, without the package on its path.
"""

import fcntl
import os
import signal
import sys
import threading
import time
from contextlib import suppress

SECONDS_TO_EXIT = 3.0
_CANNOT_RUN = 127
_PR_SET_CHILD_SUBREAPER = 36


def end_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGTERM)
        deadline = time.monotonic() + SECONDS_TO_EXIT
        while time.monotonic() < deadline:
            time.sleep(0.02)
            os.killpg(group, 0)
        os.killpg(group, signal.SIGKILL)


def _adopt_orphans() -> None:
    """Become the parent of orphans, to wait for them. A dead process stays in its group until
    someone does, and in a container nobody else may.
    """
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _reap_orphans() -> None:
    with suppress(ChildProcessError):
        while True:
            os.wait()


def guard(lifeline: int, marker: int, command: list[str]) -> int:
    os.set_inheritable(lifeline, False)
    _adopt_orphans()
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    try:
        leader = os.posix_spawnp(
            command[0], command, os.environ, setpgroup=0, setsigdef=ignored_by_python
        )
    except OSError as error:
        print(f"can't run {command[0]}: {error.strerror}", file=sys.stderr)
        return _CANNOT_RUN
    os.write(marker, b"%d" % leader)

    def end_with_the_runner() -> None:
        os.read(lifeline, 1)
        end_group(leader)

    threading.Thread(target=end_with_the_runner, daemon=True).start()
    while (ended := os.wait())[0] != leader:
        pass
    code = os.waitstatus_to_exitcode(ended[1])
    threading.Thread(target=_reap_orphans, daemon=True).start()
    end_group(leader)
    # A daemon that left the group may still have the file open.
    fcntl.flock(marker, fcntl.LOCK_UN)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(guard(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
