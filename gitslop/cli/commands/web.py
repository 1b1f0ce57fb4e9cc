import os
import sys
import threading
from pathlib import Path
from typing import Annotated, Unpack

from gitslop.cli.call import Call, warn
from gitslop.cli.command import runs
from gitslop.cli.text import Page, Styled
from gitslop.errors import BadInput, NotFound
from gitslop.git.location import Location
from gitslop.model.arguments import Arg
from gitslop.model.base import Model
from gitslop.tracker.core.describe import counted
from gitslop.tracker.core.listing.filters import Filters, in_use
from gitslop.tracker.core.workspace import Workspace
from gitslop.web import repositories
from gitslop.web.console import Console
from gitslop.web.repositories import KnownRepository

DEFAULT_PORT = 4553


class Served(Model):
    url: str | None
    forgotten: str | None
    repositories: list[str]


class Exported(Model):
    folder: str
    tickets: int


def _render_export(page: Page, done: Exported) -> None:
    page.line(f"Wrote {counted(done.tickets, 'ticket')}; open {Path(done.folder, 'index.html')}")


def _render(page: Page, served: Served) -> None:
    if served.url:
        page.line(Styled(served.url, "cyan"))
        if page.terminal:
            page.line(Styled("Ctrl-C stops the console.", "dim"))
    else:
        page.line(f"Forgot {served.forgotten}")


def _emit(call: Call, url: str | None = None, forgotten: str | None = None) -> Served:
    known = [str(each.path) for each in repositories.remembered()]
    return call.emit(Served(url=url, forgotten=forgotten, repositories=known), _render)


def _home(path: str | None) -> KnownRepository:
    """The repository here, which is remembered from now on; outside any, one that already is."""
    try:
        location = Location.find(path)
    except NotFound:
        present = [each for each in repositories.remembered() if not each.gone]
        if path or not present:
            raise
        return present[0]
    Workspace(location).store.required_tips()
    home = KnownRepository.at(location)
    try:
        repositories.remember(home)
    except OSError as error:
        warn(f"can't remember this repository for later consoles: {error}")
    return home


def _is_shell_in(repository: KnownRepository) -> bool:
    """Whether a command pasted there would find it. `git -C` changes our folder, but not PWD."""
    try:
        folders = {None, os.environ.get("PWD")}
        return all(KnownRepository.at(Location.find(each)) == repository for each in folders)
    except NotFound:
        return False


@runs("Looking", own_process=True)
def web(
    call: Call,
    path: Annotated[str | None, Arg("The repository; by default, this one", "[PATH]")] = None,
    *,
    port: Annotated[
        int, Arg("Listen on this port; 0 for a free one", "N", within=range(65536))
    ] = DEFAULT_PORT,
    open_browser: Annotated[bool, Arg("Open the console in a browser", flag="open")] = False,
    read_only: Annotated[bool, Arg("Change nothing, and show commands to copy")] = False,
    forget: Annotated[bool, Arg("Take the repository off the console's list, and exit")] = False,
    export: Annotated[str | None, Arg("Write a snapshot to this folder, and exit", "DIR")] = None,
    **filters: Unpack[Filters],
) -> Served | Exported:
    """Serve a console in the browser, to look and to act.

    Prints its address, on 127.0.0.1 and with your token, and runs until Ctrl-C. It shows every
    repository that it was ever started in, and fetches their trackers every 30 seconds unless
    --offline is given.

    --export writes pages that open from a file or any static host. They hold only the tickets that
    pass the filters.
    """
    if export is not None:
        if forget or open_browser:
            raise BadInput("--export only writes files; leave out --forget and --open")
        from gitslop.web import snapshot

        workspace = Workspace(path, offline=call.offline, warn=warn)
        tickets = snapshot.write(workspace, export, filters)
        return call.emit(Exported(folder=os.path.abspath(export), tickets=tickets), _render_export)
    if in_use(filters):
        raise BadInput("filters choose the tickets for --export; the console has its own")
    if forget:
        if open_browser:
            raise BadInput("--forget serves nothing to open; leave out --open")
        return _emit(call, forgotten=str(repositories.forget(path).path))

    import webbrowser

    from gitslop.web import access, server

    home = _home(path)
    console = Console(home, call.offline, read_only, started_elsewhere=not _is_shell_in(home))
    token = access.token()
    with server.listen(port) as listener:
        url = f"http://{server.HOST}:{listener.getsockname()[1]}/?token={token}"
        served = _emit(call, url)
        sys.stdout.flush()
        if open_browser:
            try:
                page = access.launcher(url)
            except OSError as error:
                warn(f"can't open a browser, so open the address yourself: {error}")
            else:
                # A browser in the terminal would wait for a server that hasn't started.
                threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()
        server.serve(console, listener, token)
    return served
