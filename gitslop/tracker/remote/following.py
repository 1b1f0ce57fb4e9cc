"""Waiting for the tracker to change, for commands that run until they are interrupted."""

import time
from collections.abc import Callable, Iterator

from gitslop.errors import SlopError
from gitslop.tracker.core.workspace import Workspace

FETCH_EVERY = 30.0
_LOOK_EVERY = 0.25


def changes(workspace: Workspace, fetch: Callable[[], None], every: float) -> Iterator[None]:
    """Yield whenever the tracker has moved, and after each `fetch`, which is called so often.

    A remote that is away gives one warning.
    """
    seen, next_fetch, failing = None, 0.0, False
    while True:
        if time.monotonic() >= next_fetch:
            try:
                if workspace.remote and not workspace.offline:
                    fetch()
                failing = False
            except SlopError as problem:
                if not failing:
                    workspace.warn(f"{problem}\nTrying again every {every:g} s")
                failing = True
            seen, next_fetch = None, time.monotonic() + every
        if (tips := workspace.store.tips()) != seen:
            seen = tips
            yield
        else:
            time.sleep(_LOOK_EVERY)
