"""`watch`: telling a person once of each thing that needs them."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Annotated

from gitslop.errors import BadInput, Refused
from gitslop.git import permissions
from gitslop.model import ids
from gitslop.model.arguments import Arg
from gitslop.store import lock
from gitslop.store.failures import explaining_write_failures
from gitslop.tracker.bridge import syncing
from gitslop.tracker.code import fetching
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.rows import Question
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.operation import operation, reads
from gitslop.tracker.remote import following
from gitslop.tracker.views.needs import Need, needs_a_person

_NOTIFIER_SECONDS = 60


class _Told:
    """The keys of the items that were told of and still last, in a file with one on each line."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.keys: set[str] = set()
        with suppress(FileNotFoundError):
            self.keys = set(path.read_text("utf-8", "replace").split())

    def add(self, key: str) -> None:
        self.keys.add(key)
        with explaining_write_failures(), self._path.open("a", encoding="utf-8") as file:
            file.write(f"\n{key}")
        permissions.share(self._path)

    def keep_only(self, lasting: set[str]) -> None:
        if not self.keys <= lasting:
            self.keys &= lasting
            with explaining_write_failures():
                permissions.write_lines(self._path, self.keys)


class _Notifier:
    """The user's command. An item that it fails on is offered to it again, after a pause."""

    def __init__(self, workspace: Workspace, command: str, pause: float) -> None:
        self._warn, self._command, self._pause = workspace.warn, command, pause
        self._retry_at: dict[str, float] = {}

    def _run(self, need: Need) -> str | None:
        """Return what went wrong, if anything did."""
        try:
            code = subprocess.run(
                ["sh", "-c", self._command],
                input=f"{need.model_dump_json()}\n".encode(),
                timeout=_NOTIFIER_SECONDS,
                check=False,
            ).returncode
        except subprocess.TimeoutExpired:
            return f"ran for over {_NOTIFIER_SECONDS} s"
        return f"exited with {code}" if code else None

    def delivers(self, need: Need) -> bool:
        if time.monotonic() < self._retry_at.get(need.key, 0):
            return False
        if (fault := self._run(need)) is None:
            self._retry_at.pop(need.key, None)
            return True
        if need.key not in self._retry_at:
            self._warn(f"the notifier {fault} on {need.handle} ({need.kind}); it is retried")
        self._retry_at[need.key] = time.monotonic() + self._pause
        return False


@reads
def _unassigned(reader: Reader, needs: list[Need]) -> set[str]:
    """The keys of the questions, reviews and failures that are no particular person's."""
    rows = reader.rows({need.ticket for need in needs})
    owned = {row.id for row in rows if row.owner and row.owner.kind == "human"}
    return {
        need.key
        for need in needs
        if need.kind in ("question", "review", "failure") and need.ticket not in owned
        if not (isinstance(need.detail, Question) and need.detail.to)
    }


def _lasting(workspace: Workspace, mine: bool) -> list[Need]:
    needs = needs_a_person(workspace, limit=0).needs
    if not mine:
        return needs
    # Without those that are nobody's, a team in which all watch their own would never hear of them.
    wanted = _unassigned(workspace, needs)
    wanted.update(need.key for need in needs_a_person(workspace, mine=True, limit=0).needs)
    return [need for need in needs if need.key in wanted]


@operation
def watch(
    workspace: Workspace,
    *,
    mine: Annotated[bool, Arg("Only what is yours, or waits for no one in particular")] = False,
    exec: Annotated[
        str | None, Arg("Run this in a shell for each item, with its JSON on stdin", "COMMAND")
    ] = None,
    fetch_every: float = following.FETCH_EVERY,
) -> Iterator[Need]:
    """Tell of each thing that needs a person, once, until interrupted.

    Those are questions, reviews, conflicts, failures, problems, and overdue or stale work. It
    fetches every 30 s, and remembers what it has told. An item on which COMMAND fails is offered
    again. With --json, each line is one document.
    """
    if exec is not None and not exec.strip():
        raise BadInput("the command is empty, and would swallow every item; give a notifier")
    workspace.store.required_tips()
    # A look in a terminal mustn't use up the notifier's items. A changed command repeats none.
    name = ids.derived_id("watch", workspace.actor if mine else "", "exec" if exec else "lines")
    path = workspace.location.state_dir / name
    notifier = _Notifier(workspace, exec, fetch_every) if exec else None
    with ExitStack() as held:
        with explaining_write_failures():
            try:
                held.enter_context(lock.locked(path.with_suffix(".flock"), 0))
            except lock.Busy:
                raise Refused("such a `watch` already runs in this clone; end it first") from None
        held.enter_context(syncing.alongside(workspace, workspace.warn))
        told = _Told(path)
        for _ in following.changes(workspace, partial(fetching.fetch_all, workspace), fetch_every):
            lasting = _lasting(workspace, mine)
            told.keep_only({need.key for need in lasting})
            for need in lasting:
                if need.key in told.keys:
                    continue
                if notifier is None:
                    yield need
                    told.add(need.key)  # Only now has the caller dealt with it.
                elif notifier.delivers(need):
                    told.add(need.key)
                    yield need
