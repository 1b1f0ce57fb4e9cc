"""Writing very many blobs into one pack, as they are made."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import pygit2

from gitslop.git import run
from gitslop.git.location import Location
from gitslop.git.packing import KEEP_BUFFERS

_BUFFER = 1 << 20


@contextmanager
def packing(location: Location) -> Iterator[Callable[[bytes], pygit2.Oid]]:
    """A function that stores a blob, which can be read once the block has ended.

    Git compresses on another core meanwhile, and the caller need not hold the contents.
    """
    pipe = subprocess.PIPE
    # One blob has little in common with the one before it, which is all that fast-import tries.
    command = ("-c", "pack.compression=1", "fast-import", "--quiet", "--depth=0")
    process = run.spawn(
        location, *command, env=KEEP_BUFFERS, stdin=pipe, stderr=pipe, bufsize=_BUFFER
    )
    assert process.stdin
    send = process.stdin.write

    def store(content: bytes) -> pygit2.Oid:
        send(b"blob\ndata %d\n%s\n" % (len(content), content))
        return pygit2.hash(content)

    try:
        with suppress(BrokenPipeError):
            yield store
    finally:
        _, stderr = process.communicate()
    if process.returncode:
        raise OSError(f"git fast-import failed: {stderr.decode(errors='replace').strip()}")
