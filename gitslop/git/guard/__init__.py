"""Stopping a push, within its own connection, if the remote has a certain ref.

Git can require that only of a ref that it pushes. So the push traces what the remote says, and the
hook in this folder reads that. It lies here because sandboxed agents may write to `state_dir`.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitslop.git.location import Location

STOPPED = "the remote's refs are not as last seen"
_FOLDER = Path(__file__).parent
_HELPER = re.compile(r"(?!(https?|file|git|ssh|git\+ssh|ssh\+git)://)[\w+.-]+:(:|//)")


def works_for(location: Location, remote: str, place: str) -> bool:
    """A remote helper may leave no trace, and passes our options on to what it runs."""
    has_helper = _HELPER.match(place) or location.config.get(f"remote.{remote}.vcs")
    return not has_helper and os.access(_FOLDER / "pre-push", os.X_OK)


def options(location: Location) -> list[str]:
    """Return git's options for running our hook, and none of the user's, which are for code."""
    theirs = (f"hook.{name}.enabled=false" for name in location.config.subsections("hook", "event"))
    settings = (f"core.hooksPath={_FOLDER}", *theirs, "hook.pre-push.enabled=true")
    return [word for setting in settings for word in ("-c", setting)]


@contextmanager
def variables(location: Location, *, present: str, absent: str) -> Iterator[dict[str, str]]:
    """Yield the environment for one such push. The `present` ref shows that the trace works."""
    trace = location.state_dir / "push-trace"
    trace.unlink(missing_ok=True)  # Git appends.
    try:
        yield {
            "GIT_TRACE_PACKET": str(trace),
            "SLOP_PRESENT_REF": present,
            "SLOP_ABSENT_REF": absent,
        }
    finally:
        trace.unlink(missing_ok=True)
