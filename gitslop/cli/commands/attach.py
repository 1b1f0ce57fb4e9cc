import sys
from typing import Annotated

from gitslop.cli import rendering
from gitslop.cli.call import Call
from gitslop.cli.command import runs
from gitslop.cli.text import Page
from gitslop.errors import BadInput
from gitslop.model import attachments
from gitslop.model.arguments import Arg, Ref
from gitslop.tracker.tickets import attaching
from gitslop.tracker.tickets.attaching import Attached, AttachedFile


def _render(page: Page, attached: Attached) -> None:
    file = attached.attachment
    rendering.outcome(page, f"Attached {file.name} ({file.size:,} bytes) to", attached.ticket)


def _render_file(page: Page, file: AttachedFile) -> None:
    if b"\0" in file.content:
        raise BadInput(f"{file.name} is no text; add `> {file.name}` to save it")
    page.block(file.content.decode(errors="replace"))


@runs("The agent loop")
def attach(
    call: Call,
    ref: Ref,
    file: Annotated[str | None, Arg("Up to 5 MiB; - reads stdin", "[FILE]")] = None,
    *,
    name: Annotated[str | None, Arg("Keep it under this name", "NAME")] = None,
    get: Annotated[str | None, Arg("Write this attachment to stdout", "NAME")] = None,
) -> Attached | AttachedFile:
    """Keep a screenshot or a log with a ticket.

    `show` lists a ticket's attachments. --get takes a name, which means the newest file of that
    name, or an id from that list. `git slop redact ID` removes one.
    """
    if file is not None and get is None:
        content = call.bytes_of(file, attachments.LARGEST)
        name = name or ("stdin.txt" if file == "-" else file)
        return call.emit(attaching.attach(call.workspace, ref, content, name=name), _render)
    if get is None or file is not None or name is not None:
        raise BadInput("give a FILE to attach, or only --get NAME to read one")
    found = attaching.attachment(call.workspace, ref, get)
    if call.json or sys.stdout.isatty():
        return call.emit(found, _render_file)
    sys.stdout.buffer.write(found.content)
    return found
