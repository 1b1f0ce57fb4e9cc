"""Spreading a long computation over the machine's cores."""

import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice
from typing import BinaryIO, NamedTuple, TypeVar

from gitslop.errors import SlopError

T = TypeVar("T")

_MOST_PROCESSES = 4
_BATCH = 50
_PIPE_BYTES = 1024 * 1024


class Share(NamedTuple):
    number: int
    of: int


WHOLE = Share(0, 1)


def _process_count() -> int:
    # Forking is safe only without other threads.
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST_PROCESSES)


def _produce(results: Callable[[], Iterable[T]], pipe: BinaryIO) -> None:
    gc.freeze()
    try:
        remaining = iter(results())
        while batch := list(islice(remaining, _BATCH)):
            pickle.dump(batch, pipe)
        pickle.dump([], pipe)
    except Exception as error:
        pickle.dump(error, pipe)
    pipe.flush()


def _wide_pipe() -> tuple[int, int]:
    """A pipe in which a worker can run ahead while we store the results of a batch."""
    reading, writing = os.pipe()
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # The user's pipes may have reached their limit.
            fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return reading, writing


def _end(child: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _collect(pipes: list[BinaryIO], cleanup: ExitStack) -> Iterator[T]:
    with cleanup:
        while pipes:
            pipe = pipes.pop(0)
            try:
                batch = pickle.load(pipe)
            except (EOFError, pickle.UnpicklingError):
                raise SlopError("a worker process was killed; run the command again") from None
            if isinstance(batch, Exception):
                raise batch
            if batch:
                pipes.append(pipe)
                yield from batch


def in_shares(work: Callable[[Share], Iterable[T]]) -> Iterable[T]:
    """Run `work` in a forked process for each share, and return all results in any order.

    A pool's workers would outlive a killed parent and keep its locks. These end with their pipe.
    """
    count = _process_count()
    if count == 1:
        return work(WHOLE)
    pipes: list[BinaryIO] = []
    with ExitStack() as cleanup:
        for number in range(count):
            reading, writing = _wide_pipe()
            pipes.append(cleanup.enter_context(open(reading, "rb")))
            with open(writing, "wb") as pipe:
                if (child := os.fork()) == 0:
                    try:
                        for inherited in pipes:
                            inherited.close()
                        _produce(partial(work, Share(number, count)), pipe)
                    finally:
                        os._exit(0)
            cleanup.callback(_end, child)
        return _collect(pipes, cleanup.pop_all())
