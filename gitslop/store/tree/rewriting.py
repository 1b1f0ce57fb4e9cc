"""Rebuilding unpublished commits without redacted text, which a host might refuse for good."""

from collections.abc import Container, Mapping

from pygit2 import Commit, Oid
from pygit2.enums import FileMode, SortMode

from gitslop.model import ids
from gitslop.model.events import Event
from gitslop.model.ticket import Ticket
from gitslop.store.tree import codec, layout
from gitslop.store.tree.repository import NOBODY, Content, Repository
from gitslop.store.tree.snapshot import changed_files, log_files, readable_log

Stubs = Mapping[str, list[Event]]  # By log.


def _scrubbed(
    repository: Repository, tree: Oid, log_id: str, stubs: list[Event], emptied: Container[str]
) -> tuple[dict[str, Content], list[str]]:
    """Return the changes that redact one version of a log's folder, and the slugs it loses."""
    folder = repository.entry(tree, layout.folder(log_id))
    if folder is None or folder.mode != FileMode.TREE:
        return {}, []
    by_id = {stub["id"]: stub for stub in stubs}
    changes: dict[str, Content] = {}
    slugs = []
    for path, _, entry in changed_files(repository, None, folder.id, f"{layout.folder(log_id)}/"):
        name = layout.locate(path)[1]
        if entry is None or name in (None, layout.SUMMARY):
            continue
        if event_id := layout.attaching_event(path):
            is_gone = event_id in by_id and "attachment" not in by_id[event_id]
            if (is_gone or path in emptied) and repository.size(entry):
                changes[path] = b""
        elif name != layout.LOG:
            data = repository.read(entry)
            if path in emptied or any(id.encode() in data for id in by_id):
                changes[path] = b""
        elif log := readable_log(repository, entry):
            events, extras = log
            if gone := [event for event in events if by_id.get(event["id"], event) != event]:
                kept = codec.union(events, [by_id[event["id"]] for event in gone])
                changes.update(log_files(Ticket(log_id, kept), extras))
                slugs = list(_slugs(gone) - _slugs(kept))
    return changes, slugs


def _slugs(events: list[Event]) -> set[str]:
    return {event["set"]["slug"] for event in events if "slug" in event.get("set", {})}


def _own_changes(repository: Repository, commit: Commit) -> dict[str, Content] | None:
    """Return the files that differ from the first parent's, or None if one was deleted."""
    before = repository.tree_of(commit.parent_ids[0])
    files = list(changed_files(repository, before, commit.tree_id))
    changes: dict[str, Content] = {path: entry for path, _, entry in files if entry}
    return changes if len(changes) == len(files) else None


def without_text(
    repository: Repository,
    tip: Oid,
    published: Oid | None,
    stubs: Stubs,
    emptied: Container[str] = (),
) -> Oid:
    """Rebuild the commits after `published` without the redacted text, and return the new tip.

    Damaged copies of those logs are emptied if they hold a stub's event, or are among `emptied`.
    So is the attachment of a stub that has lost it.
    """
    walk = repository.git.walk(tip, SortMode.TOPOLOGICAL | SortMode.REVERSE)
    if published:
        walk.hide(published)
    rebuilt: dict[Oid, Oid] = {}
    for commit in walk:
        parents = [rebuilt.get(parent, parent) for parent in commit.parent_ids]
        # On top of a parent that is clean already, only the commit's own changes need checking.
        follows = commit.parent_ids and commit.parent_ids[0] in rebuilt
        own = _own_changes(repository, commit) if follows else None
        log_ids = stubs if own is None else {layout.locate(path)[0] or "" for path in own}
        changes: dict[str, Content] = {}
        message = commit.message
        for log_id in filter(stubs.__contains__, log_ids):
            files, slugs = _scrubbed(repository, commit.tree_id, log_id, stubs[log_id], emptied)
            changes |= files
            for slug in sorted(slugs, key=len, reverse=True):
                message = message.replace(f"{ids.handle(log_id)} {slug}", ids.handle(log_id))
        if not changes and parents == commit.parent_ids:
            rebuilt[commit.id] = commit.id
            continue
        base = commit.id if own is None else parents[0]
        tree = repository.tree_of(repository.commit([base], (own or {}) | changes, NOBODY, ""))
        rebuilt[commit.id] = repository.commit_tree(
            tree, parents, commit.author, commit.committer, message
        )
    return rebuilt.get(tip, tip)
