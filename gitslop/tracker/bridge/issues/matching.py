"""Finding the ticket for an issue: one that is tied to it, was published as it, or was imported."""

from typing import NamedTuple
from urllib.parse import urlsplit

from gitslop.forge.records import Issue, Repository
from gitslop.model import ids, times
from gitslop.model.derived.mirror import Mirror, is_of_issues
from gitslop.model.text import slugs
from gitslop.model.ticket import Ticket
from gitslop.tracker.bridge.issues import texts
from gitslop.tracker.core.reader import Reader


class Home(NamedTuple):
    """The repository whose issues are exchanged."""

    key: str  # It stays the same when the repository is renamed.
    name: str
    former_names: frozenset[str] = frozenset()  # Those that imported tickets bear.

    @classmethod
    def of(cls, repository: Repository) -> "Home":
        host = urlsplit(repository.url).netloc.rpartition("@")[2].lower()
        return cls(f"{host}/{repository.id}", repository.name)

    def aliases(self, issue: Issue) -> list[str]:
        """The same as an import gives."""
        number = issue.number
        return [f"#{number}", f"gh-{number}", f"{self.name}#{number}", issue.url]


def _named(reader: Reader, kind: str, name: str) -> list[Ticket]:
    sql = "SELECT ticket FROM names WHERE kind = ? AND name = ? ORDER BY 1"
    return [reader.view.ticket(id) for id in reader.index.column(sql, kind, name)]


def tied(reader: Reader, home: Home, number: int) -> Ticket | None:
    return next(iter(_named(reader, "issue", f"{home.key}#{number}")), None)


def published_as(reader: Reader, home: Home, issue: Issue) -> Mirror | None:
    """The ticket for which one of our clones made the issue, by the marker in it."""
    for ticket in _named(reader, "issue", texts.marker_in(issue.body) or ""):
        mirror = Mirror.of(ticket)
        if mirror and mirror.repository == home.key and mirror.could_be_ours(issue.author):
            return mirror
    return None


def _imports(reader: Reader, issue: Issue) -> list[Ticket]:
    """The tickets without an issue that were imported under this number, from anywhere."""
    return [
        ticket
        for ticket in _named(reader, "alias", f"gh-{issue.number}")
        if is_of_issues(ticket.events[0].get("source", "")) and not Mirror.of(ticket)
    ]


def _homes(ticket: Ticket) -> set[str]:
    return {
        slugs.normal(each.partition("#")[0]) for each in ticket.members("aliases") if "#" in each
    }


def other_homes(reader: Reader, home: Home, issues: list[Issue]) -> set[str]:
    """The other repositories from which these issues seem to have been imported."""
    names = {
        name
        for issue in issues
        if not tied(reader, home, issue.number)
        for ticket in _imports(reader, issue)
        for name in _homes(ticket)
        if name.count("/") == 1 and _is_import_of(ticket, home._replace(name=name), issue)
    }
    return names - {slugs.normal(home.name)}


def _is_import_of(ticket: Ticket, home: Home, issue: Issue) -> bool:
    first = ticket.events[0]
    undated = bool(first.get("undated"))
    same_time = first["at"] == times.to_text(issue.created_at)
    same_title = any(write.value == issue.title for write in ticket.history("name"))
    homes = _homes(ticket)
    if homes & {slugs.normal(home.name), *home.former_names}:
        return same_time or same_title or undated
    # A list of issues need not say which repository they are in.
    return homes == {""} and (same_title if undated else same_time)


def imported_as(reader: Reader, home: Home, issue: Issue) -> Ticket | None:
    return next(
        (each for each in _imports(reader, issue) if _is_import_of(each, home, issue)), None
    )


def new_id(reader: Reader, home: Home, issue: Issue) -> str:
    """The id that an import would give, so that a later one finds the ticket."""
    id = ids.derived_id("t", "github", f"{home.name}#{issue.number}", "")
    if reader.view.ticket(id).events:  # Another repository had this name.
        return ids.derived_id("t", home.key, str(issue.id))
    return id
