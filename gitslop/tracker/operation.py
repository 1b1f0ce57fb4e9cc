"""The decorators that turn a function into an operation on a `Workspace`.

Each checks the arguments. All but `operation` then scan the code if it has moved, and pass the
function on as the body that core/perform.py calls with a `Reader` or `Writer`. A body may run more
than once, each time on a newer state, so it must have no other side effects.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar

from pydantic import Field

from gitslop.errors import SlopError
from gitslop.git.remote import BranchPush
from gitslop.model.base import Model
from gitslop.tracker import parameters
from gitslop.tracker.code import hints, refresh
from gitslop.tracker.core import perform
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.core.writer import Writer
from gitslop.tracker.remote import background, publishing

P = ParamSpec("P")
T = TypeVar("T")
Source = TypeVar("Source", bound=Reader)


def _operation(
    run: Callable[[Workspace, Callable[[Source], T]], T], body: Callable[Concatenate[Source, P], T]
) -> Callable[Concatenate[Workspace, P], T]:
    @functools.wraps(body)
    def checked(workspace: Workspace, /, *args: P.args, **kwargs: P.kwargs) -> T:
        args, kwargs = parameters.checked_call(body, args, kwargs)
        refresh.catch_up(workspace)
        result = run(workspace, lambda source: body(source, *args, **kwargs))
        background.keep_going(workspace)
        return result

    return checked


def operation(
    body: Callable[Concatenate[Workspace, P], T],
) -> Callable[Concatenate[Workspace, P], T]:
    """Declare an operation of several steps, such as a fetch and then a write."""

    @functools.wraps(body)
    def checked(workspace: Workspace, /, *args: P.args, **kwargs: P.kwargs) -> T:
        args, kwargs = parameters.checked_call(body, args, kwargs)
        return body(workspace, *args, **kwargs)

    return checked


def reads(body: Callable[Concatenate[Reader, P], T]) -> Callable[Concatenate[Workspace, P], T]:
    return _operation(perform.read, body)


def writes(body: Callable[Concatenate[Writer, P], T]) -> Callable[Concatenate[Workspace, P], T]:
    """Declare a write that returns at once. The background sync publishes it."""
    return _operation(publishing.write, body)


def hands_off(
    body: Callable[Concatenate[Writer, P], T], *, along: BranchPush | None = None
) -> Callable[Concatenate[Workspace, P], T]:
    """Declare a write that others wait for. It is checked against the remote and pushed at once."""

    def hand_off(workspace: Workspace, write: Callable[[Writer], T]) -> T:
        result = publishing.hand_off(workspace, write, along=along)
        hints.update(workspace)
        return result

    return _operation(hand_off, body)


class Outcome(Model):
    ref: str
    ok: bool
    exit_code: int
    result: Any = Field(default=None, exclude_if=lambda value: value is None)
    error: str | None = Field(default=None, exclude_if=lambda value: value is None)


class Batch(Model):
    results: list[Outcome]
    ok: bool
    succeeded: int
    failed: int

    @property
    def exit_code(self) -> int:
        return max((outcome.exit_code for outcome in self.results), default=0)


def _batch(refs: Sequence[str], run: Callable[[str], Model]) -> Batch:
    outcomes = []
    for ref in refs:
        shown = ref.encode(errors="replace").decode()
        try:
            outcomes.append(Outcome(ref=shown, ok=True, exit_code=0, result=run(ref)))
        except SlopError as error:
            code = error.exit_code
            outcomes.append(Outcome(ref=shown, ok=False, exit_code=code, error=str(error)))
    failed = sum(not outcome.ok for outcome in outcomes)
    return Batch(results=outcomes, ok=not failed, succeeded=len(refs) - failed, failed=failed)


def each(
    body: Callable[Concatenate[Writer, str, P], Model],
) -> Callable[Concatenate[Writer, Sequence[str], P], Batch]:
    """Make a body take several tickets, in one commit. One that fails doesn't stop the others."""

    def on_each(writer: Writer, refs: Sequence[str], /, *args: P.args, **kwargs: P.kwargs) -> Batch:
        def run(ref: str) -> Model:
            with writer.transaction.all_or_nothing():
                result = body(writer, ref, *args, **kwargs)
                writer.propagate()
            return result

        return _batch(refs, run)

    return on_each


def one_by_one(read: Callable[..., Model]) -> Callable[..., Batch]:
    """Make an operation that reads one ticket take several."""
    return lambda workspace, refs, **given: _batch(refs, lambda ref: read(workspace, ref, **given))
