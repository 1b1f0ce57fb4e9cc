"""Rebuilding unpublished commits without redacted text, which a host might refuse for good."""

import re
from collections.abc import Mapping
from functools import cache

from pygit2 import Oid
from pygit2.enums import FileMode, SortMode

from gitslop.model.events import Event
from gitslop.model.ticket import Ticket
from gitslop.store import codec, layout
from gitslop.store.repository import Content, Repository
from gitslop.store.snapshot import changed_files, log_files, read_log

Stubs = Mapping[str, list[Event]]  # By log.


def _scrubbed(
    repository: Repository, log_id: str, folder: Oid, stubs: list[Event]
) -> tuple[dict[str, Content], list[str]]:
    """The changes that take the text out of one version of a folder, and the slugs that go."""
    by_id = {stub["id"]: stub for stub in stubs}
    changes: dict[str, Content] = {}
    slugs = []
    for path, _, entry in changed_files(repository, None, folder, f"{layout.folder(log_id)}/"):
        name = layout.locate(path)[1]
        if entry is None or name in (None, layout.SUMMARY):
            continue
        if name == layout.LOG:
            try:
                events, extras = read_log(repository, entry)
            except codec.Unreadable:
                continue
            if gone := [event for event in events if by_id.get(event["id"], event) != event]:
                kept = codec.union(events, [by_id[event["id"]] for event in gone])
                changes.update(log_files(Ticket(log_id, kept), extras))
                slugs = [slug for event in gone if (slug := event.get("set", {}).get("slug"))]
        elif any(id.encode() in repository.read(entry) for id in by_id):
            changes[path] = b""
    return changes, slugs


def without_text(repository: Repository, tip: Oid, published: Oid | None, stubs: Stubs) -> Oid:
    """The tip of a history in which no commit after `published` holds what the stubs replace."""
    scrubbed = cache(lambda log_id, folder: _scrubbed(repository, log_id, folder, stubs[log_id]))
    walk = repository.git.walk(tip, SortMode.TOPOLOGICAL | SortMode.REVERSE)
    if published:
        walk.hide(published)
    rebuilt: dict[Oid, Oid] = {}
    for commit in walk:
        changes: dict[str, Content] = {}
        message = commit.message
        for log_id in stubs:
            folder = repository.entry(commit.tree_id, layout.folder(log_id))
            if folder and folder.mode == FileMode.TREE:
                files, slugs = scrubbed(log_id, folder.id)
                changes |= files
                for slug in slugs:
                    message = re.sub(rf" {re.escape(slug)}(?!\S)", "", message, count=1)
        parents = [rebuilt.get(parent, parent) for parent in commit.parent_ids]
        if changes or parents != commit.parent_ids:
            tree = repository.write_tree(commit.tree_id, changes)
            rebuilt[commit.id] = repository.commit_tree(
                tree, parents, commit.author, commit.committer, message
            )
    return rebuilt.get(tip, tip)
