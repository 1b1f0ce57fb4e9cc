"""Running git in a repository."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from gitslop.errors import NeedsOwnProcess, SlopError
from gitslop.git.location import Location, unbound_environment


class GitFailed(SlopError):
    """Git exited with an error that the caller had no use for."""


class RefLocked(GitFailed):
    """Another program was moving the ref. It is worth trying again."""


class Outcome(NamedTuple):
    code: int | None  # None when the deadline passed.
    stdout: bytes
    stderr: str

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="replace").removesuffix("\n")


def attended() -> bool:
    """Whether a person is there to answer a prompt."""
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


def spawn(
    location: Location, *arguments: str, env: Mapping[str, str] | None = None, **options: Any
) -> "subprocess.Popen[bytes]":
    if location.confined:
        raise NeedsOwnProcess
    where = [f"--git-dir={location.git_dir}"]
    if location.work_tree:
        where.append(f"--work-tree={location.work_tree}")
    return subprocess.Popen(
        ["git", *where, *arguments],
        cwd=location.work_tree or location.git_dir,
        # Messages are matched in places, so they must be in English.
        env={**unbound_environment(), "LANGUAGE": "en", **(env or {})},
        **options,
    )


# Ctrl-C doesn't reach these, and their deadline ends with this process.
_detached: set["subprocess.Popen[bytes]"] = set()


def _stop(process: "subprocess.Popen[bytes]") -> None:
    # SIGTERM lets git remove its lock files.
    if process in _detached and sys.platform != "win32":
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
    process.terminate()


def stop_detached() -> None:
    """For a program that ends while its other threads wait for a remote."""
    for process in list(_detached):
        _stop(process)


def attempt(
    location: Location,
    *arguments: str,
    input: bytes = b"",
    env: Mapping[str, str] | None = None,
    deadline: float | None = None,
) -> Outcome:
    """Run git and report how it went. With a deadline it prompts only if someone is there."""
    # In a session of its own, neither git nor ssh has a terminal to prompt on.
    detached = deadline is not None and not attended()
    if detached:
        env = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", **(env or {})}
    pipe = subprocess.PIPE
    with spawn(
        location,
        *arguments,
        env=env,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        start_new_session=detached,
    ) as process:
        if detached:
            _detached.add(process)
        try:
            stdout, stderr = process.communicate(input, timeout=deadline)
        except BaseException as error:
            _stop(process)
            if isinstance(error, subprocess.TimeoutExpired):
                return Outcome(None, b"", f"no answer within {deadline:g} s (slop.timeout)")
            raise
        finally:
            _detached.discard(process)
    return Outcome(process.returncode, stdout, stderr.decode(errors="replace").strip())


def git(
    location: Location, *arguments: str, input: bytes = b"", env: Mapping[str, str] | None = None
) -> str:
    """Git's output, without the last newline."""
    outcome = attempt(location, *arguments, input=input, env=env)
    if outcome.code != 0:
        raise GitFailed(f"git {arguments[0]} failed: {outcome.stderr}")
    return outcome.text
