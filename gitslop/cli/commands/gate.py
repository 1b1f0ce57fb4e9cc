from typing import Annotated

from typer import Argument, Option

from gitslop.cli.call import Call
from gitslop.cli.commands.ending import moved
from gitslop.cli.options import Ref
from gitslop.cli.text import Page, Styled
from gitslop.tracker import checks, gate
from gitslop.tracker.checks import Checked
from gitslop.tracker.ending import Moved
from gitslop.tracker.gate import Landed


def _render_checked(page: Page, done: Checked) -> None:
    page.table(
        [
            Styled(f"failed (exit {each.exit_code})", "red")
            if each.exit_code
            else Styled("passed", "green"),
            Styled(each.commit[:12], "yellow"),
            f"{each.seconds:.1f} s",
            each.command,
        ]
        for each in done.checks
    )


def check(
    call: Call,
    ref: Ref,
    command: Annotated[
        list[str] | None,
        Argument(metavar="[-- COMMAND...]", help="Instead of git config's slop.check"),
    ] = None,
    each: Annotated[
        bool, Option("--each", help="Check every commit of the series, in a scratch worktree")
    ] = False,
) -> Checked:
    """It records the command, exit code, duration and commit. The output goes to stderr, and is
    never stored. A command given as one argument runs in the shell. Exits 1 if it fails.
    """
    given = command[0] if command and len(command) == 1 and " " in command[0] else command
    done = checks.check(call.workspace, ref, given, each=each)
    call.exit_code = int(not done.passed)
    return call.emit(done, _render_checked)


def approve(
    call: Call,
    ref: Ref,
    changes: Annotated[
        str | None, Option(metavar="TEXT", help="Send it back, with what to change; - reads stdin")
    ] = None,
) -> Moved:
    """An approval holds for that exact commit. Whoever did the work can't approve it."""
    done = gate.approve(call.workspace, ref, changes=call.text(changes))
    return call.emit(done, moved("Approved" if changes is None else "Sent back"))


def _render_landed(page: Page, done: Landed) -> None:
    moved("Landed")(page, done)
    page.line(f"It is on {done.base} as ", Styled(done.commit[:12], "yellow"))


def land(call: Call, ref: Ref) -> Landed:
    """The head must be approved, and its latest check must have passed. If the base branch has
    moved, the merged result is checked first. It never forces, and leaves uncommitted work alone.
    """
    return call.emit(gate.land(call.workspace, ref), _render_landed)
