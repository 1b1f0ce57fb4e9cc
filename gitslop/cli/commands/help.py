from typing import Annotated

from typer import Argument, Context, Option

from gitslop.cli import app
from gitslop.cli.call import Call
from gitslop.cli.catalog import GROUPS
from gitslop.cli.text import Page, Styled
from gitslop.model.base import Model


class Help(Model):
    text: str


def _overview(page: Page) -> None:
    page.line("Usage: git slop COMMAND [ARGUMENTS] [--json] [--as ACTOR] [--offline]")
    page.line("A work tracker for coding agents and the people who direct them, stored in git.")
    width = max(len(name) for group in GROUPS.values() for name in group)
    for title, commands in GROUPS.items():
        page.heading(title)
        for name, entry in commands.items():
            page.line("  ", Styled(name.ljust(width), "cyan"), f"  {entry.summary}")
    page.line()
    page.line("`git slop help COMMAND` explains one. Begin with `git slop init`.")


def help_(
    call: Call,
    command: Annotated[str | None, Argument(metavar="[COMMAND]")] = None,
    version: Annotated[bool, Option("--version", help="Print the version")] = False,
) -> Help:
    page = Page()
    if version:
        from importlib import metadata

        page.line(f"git slop {metadata.version('git-slop')}")
    elif command:
        parser = app.command(command)
        page.block(parser.get_help(Context(parser, info_name=f"git slop {command}")))
    else:
        _overview(page)
    result = Help(text=str(page))
    print(result.model_dump_json() if call.json else result.text.rstrip("\n"))
    return result
