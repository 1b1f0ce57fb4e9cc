from typing import Annotated

from typer import Argument, Option

from gitslop.cli.call import Call
from gitslop.cli.text import Page, Styled
from gitslop.errors import BadInput
from gitslop.tracker import configuring
from gitslop.tracker.configuring import Configured


def config(
    call: Call,
    key: Annotated[str | None, Argument(metavar="[KEY]", help="A setting")] = None,
    value: Annotated[str | None, Argument(metavar="[VALUE]", help="Its new value")] = None,
    unset: Annotated[bool, Option("--unset", help="Restore the setting's default")] = False,
) -> Configured:
    """The settings are project, jira (the site's URL), base_branch, stale_after and
    review_stale_after. Commands to run are never shared: set those with `git config`.
    """
    if unset and (key is None or value is not None):
        raise BadInput("--unset takes a key and no value")

    def render(page: Page, found: Configured) -> None:
        if key is None or value is not None or unset:
            listed = found.settings.items()
            page.table(([name, text or Styled("(not set)", "dim")] for name, text in listed))
        elif text := found.settings[key]:
            page.line(text)

    return call.emit(configuring.config(call.workspace, key, "" if unset else value), render)
