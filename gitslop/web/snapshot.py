"""`web --export`: the console's pages as files, for some of the tickets.

The pages are read from a temporary tracker that holds only those tickets. All files lie in one
folder and name each other without a path, so they open from anywhere.
"""

import hashlib
import html
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from starlette.requests import Request

from gitslop.errors import BadInput, Unwritable
from gitslop.model import ids, times
from gitslop.tracker.core.listing.filters import Filters
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.transfer import excerpt
from gitslop.web import app, repositories
from gitslop.web.console import Console
from gitslop.web.display import attention
from gitslop.web.pages.routes import ROUTES
from gitslop.web.repositories import KnownRepository
from gitslop.web.request import Visit

# It marks a folder as an export, and lists the files that the next export may remove.
MANIFEST = ".git-slop-export"

_TICKET = "/tickets/{ref:path}"
# The pages of a snapshot, and the parameters of which each may have one besides `page`. So a ticket
# is in a fixed number of lists.
_VARIANTS = {
    "/": ("days",),
    "/tickets": ("state", "ready", "blocked", "stale", "awaiting-input"),
    _TICKET: (),
    "/board": (),
    "/tree": ("root",),
    "/graph": (),
    "/questions": ("all",),
    "/timeline": (),
}
# Users' text is escaped, so these match only the templates' own tags.
_NEEDS_SERVER = re.compile(
    r'<(form|button|script|dialog)\b.*?</\1>|<a class="aim.*?</a>', re.DOTALL
)
_ADDRESS = re.compile(r' (href|src)="([/?][^"]*)"( title="[^"]*")?')
_AGE = re.compile(r'(<time datetime="[^"]*" title="(\S+)[^"]*">)[^<]*')


class _Site:
    """Writes the overview, and every page of the snapshot to which a written page links."""

    def __init__(self, repository: KnownRepository, ticket_ids: list[str], folder: Path) -> None:
        self.console = Console(repository, offline=True, read_only=True, snapshot_at=times.now())
        self.workspace = self.console.workspace(repository)
        self.summary = attention.summary(self.workspace)
        self.folder = folder
        self.tickets = {ids.handle(id): id for id in ticket_ids} | {id: id for id in ticket_ids}
        self.unwritten: list[tuple[str, str, str, str]] = []
        self.named: set[str] = set()

    def file_for(self, path: str, query: str) -> str | None:
        """The name of the file that stands for an address, if the snapshot has that page."""
        if path.startswith("/static/"):
            name = path.removeprefix("/static/")
            if name not in self.named:
                self.named.add(name)
                shutil.copyfile(app.STATIC / name, self.folder / name)
            return name
        ticket = self.tickets.get(path.removeprefix("/tickets/"))
        route = _TICKET if ticket else path
        given = sorted(
            each for each in parse_qsl(query) if each[0] != "full" and each != ("page", "1")
        )
        keys = [key for key, _ in given if key != "page"]
        if route not in _VARIANTS or keys[1:] or not set(keys) <= set(_VARIANTS[route]):
            return None
        query = urlencode(given)
        variant = f"-{hashlib.sha256(query.encode()).hexdigest()[:12]}" if query else ""
        name = f"{ticket or path[1:] or 'index'}{variant}.html"
        if name not in self.named:
            self.named.add(name)
            self.unwritten.append((name, route, ticket or "", query))
        return name

    def _rendered(self, route: str, ticket: str, query: str) -> str:
        path, page = f"/tickets/{ticket}" if ticket else route, ROUTES[route]
        query += "" if route == "/board" else "&full=1"
        scope = {"type": "http", "path": path, "query_string": query.encode(), "headers": []}
        request = Request(scope | {"path_params": {"ref": ticket}})
        visit = Visit(request, self.console, self.console.home)
        visit.workspace = self.workspace
        context = page(visit)
        assert isinstance(context, dict)
        text = app.render(visit, self.summary, page.__name__, context)

        def relinked(found: re.Match[str]) -> str:
            to = urlsplit(html.unescape(found[2]))
            name = self.file_for(unquote(to.path) or path, to.query)
            fragment = to.fragment and f"#{html.escape(to.fragment)}"
            return f' {found[1]}="{name}{fragment}"{found[3] or ""}' if name else ""

        # "2h ago" would soon be untrue, so the day stands in its place.
        return _ADDRESS.sub(relinked, _AGE.sub(r"\1\2", _NEEDS_SERVER.sub("", text)))

    def write(self) -> None:
        self.file_for("/", "")
        while self.unwritten:
            name, *address = self.unwritten.pop()
            (self.folder / name).write_text(self._rendered(*address), "utf-8")


def _earlier_files(folder: Path) -> set[str]:
    """The files of the export that is in the folder. Refuses a folder that holds anything else."""
    present = {each.name for each in folder.iterdir()} if folder.exists() else set()
    if MANIFEST in present:
        return present & set((folder / MANIFEST).read_text("utf-8", "replace").splitlines())
    if present:
        raise BadInput(
            f"{folder} holds files, and is no earlier export; name a new or empty folder"
        )
    return set()


def _replace(folder: Path, earlier: set[str], fresh: Path) -> None:
    """Replace the earlier export's files. Others, such as a host's `.git` or CNAME, stay."""
    names = {each.name for each in fresh.iterdir()}
    folder.mkdir(parents=True, exist_ok=True)
    # First, so that the next export can clear up after one that was interrupted.
    (folder / MANIFEST).write_text("\n".join(sorted(earlier | names)))
    for name in earlier | names:
        (folder / name).unlink(missing_ok=True)
    for name in names:
        shutil.move(fresh / name, folder / name)
    (folder / MANIFEST).write_text("\n".join(sorted(names)))


def write(workspace: Workspace, destination: str, filters: Filters) -> int:
    """Write the snapshot, and return how many tickets it holds."""
    if not destination:
        raise BadInput("--export needs the name of a folder")
    folder, secrets = Path(destination), []
    with suppress(OSError):
        secrets += (repositories.state_folder() / "token").read_text().split()
    try:
        earlier = _earlier_files(folder)
        with tempfile.TemporaryDirectory(prefix="git-slop-") as scratch:
            name = KnownRepository.at(workspace.location).name
            tracker, pages = Path(scratch, "tracker", name).resolve(), Path(scratch, "pages")
            ticket_ids = excerpt.write(workspace, tracker, secrets, **filters)
            pages.mkdir()
            _Site(KnownRepository(tracker), ticket_ids, pages).write()
            _replace(folder, earlier, pages)
    except OSError as error:
        raise Unwritable(f"can't write the snapshot to {folder}: {error}") from None
    return len(ticket_ids)
