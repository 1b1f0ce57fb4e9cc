"""Noticing that the tracker was rewritten or lacks objects, and restoring it from what survives."""

import re
from bisect import bisect
from contextlib import suppress

from pygit2 import Oid

from gitslop.git import run
from gitslop.git.remote import FETCHED_REF, MOVED_REF, REF
from gitslop.store.caches.index import Index
from gitslop.store.recovery import losses, spares
from gitslop.store.recovery.salvage import Salvage, unreadable
from gitslop.store.tree import layout
from gitslop.store.tree.merge import merge
from gitslop.store.tree.refs import LOCK_WAIT
from gitslop.store.tree.repository import Author, MissingObject, Repository
from gitslop.store.tree.snapshot import Snapshot

# Otherwise git may report a commit as present that is gone.
_OBJECTS_ALONE = ("--no-replace-objects", "-c", "core.commitGraph=false")


def is_whole(repository: Repository, *commits: Oid | None) -> bool:
    """Whether every object in the history of these commits is there."""
    walk = ("rev-list", "--objects", "--quiet", "--missing=allow-promisor", "--stdin")
    listed = "".join(f"{commit}\n" for commit in commits if commit).encode()
    return run.attempt(repository.location, *_OBJECTS_ALONE, *walk, input=listed).code == 0


def lacks_objects(repository: Repository) -> bool:
    """Whether our refs or the reflog lead to a missing object, which also stops `git gc`."""
    tips = map(repository.ref, (REF, FETCHED_REF, MOVED_REF))
    return not is_whole(repository, *tips, *repository.refs.logged(REF))


def _indexed_commit(index: Index) -> Oid | None:
    return Oid(hex=commit) if (commit := index.marks().get("commit")) else None


def _before_filter(repository: Repository) -> Oid | None:
    """Return the tip that `git filter-branch` or `git filter-repo` says it replaced."""
    with suppress(OSError):
        changes = (repository.location.common_dir / "filter-repo/ref-map").read_text("latin-1")
        now = repository.ref(REF) or "0" * 40
        if found := re.search(rf"^(?!{now})([0-9a-f]{{40}}) {now} {REF}$", changes, re.MULTILINE):
            return Oid(hex=found[1])
    return repository.ref(f"refs/original/{REF}")


def was_rewritten(
    repository: Repository, index: Index, ours: Oid | None, theirs: Oid | None
) -> bool:
    """Whether the tracker lacks something that this clone is known to have had."""
    indexed, tip = _indexed_commit(index), ours or theirs
    if tip is None:
        traces = spares.paths(repository.location) or repository.refs.logged(REF)
        return bool(indexed or traces or _before_filter(repository))
    if indexed == tip:
        return False
    snapshot = Snapshot(repository, tip)
    if snapshot.content(layout.MARKER) is None:
        return True
    former = indexed or _before_filter(repository)
    if former is None or repository.contains(tip, former):
        return False
    if ours and repository.contains(former, ours) and former != _before_filter(repository):
        return False  # The user took writes back with `git update-ref`.
    if former in repository.git:
        return merge(Snapshot(repository, former), snapshot).events_given > 0
    if indexed:
        return any(each.falls_short(snapshot) for each in losses.indexed(index))
    logs = (layout.log_path(spare.stem) for spare in spares.paths(repository.location))
    return not all(repository.entry(snapshot.tree, path) for path in ("tickets", *logs))


def _is_sound(repository: Repository, commit: Oid) -> bool:
    whole = commit in repository.git and is_whole(repository, commit)
    return whole and Snapshot(repository, commit).content(layout.MARKER) is not None


def _count_sound(repository: Repository, tips: list[Oid]) -> int:
    """Count the tips, oldest first, that come before the damage. Later ones inherit it."""
    if tips and _is_sound(repository, tips[-1]):
        return len(tips)
    return bisect(tips, False, key=lambda tip: not _is_sound(repository, tip))


def _delete_empty_objects(repository: Repository) -> None:
    """A power cut leaves such files, and git never writes an object whose file exists."""
    for path in repository.location.common_dir.glob(f"objects/??/{'[0-9a-f]' * 38}"):
        with suppress(FileNotFoundError):
            if path.stat().st_size == 0:
                path.unlink()


def restore(repository: Repository, index: Index, by: Author) -> str | None:
    """Point the ref at a sound history with every event that survives, and record what doesn't.

    The caller holds the write lock. Returns what was wrong, if anything was.
    """
    _delete_empty_objects(repository)
    ours, theirs, indexed = repository.ref(REF), repository.ref(FETCHED_REF), _indexed_commit(index)
    try:
        rewritten = was_rewritten(repository, index, ours, theirs)
    except MissingObject:
        rewritten = False
    if not rewritten and not lacks_objects(repository):
        return None
    former = (indexed or _before_filter(repository)) if rewritten else None
    tips = [tip for tip in repository.refs.logged(REF) if tip not in (ours, former)]
    tips += [tip for tip in [former if rewritten else ours] if tip]
    sound = _count_sound(repository, tips)
    # A filter rewrites the fetched ref too.
    theirs_stays = theirs and _is_sound(repository, theirs)
    if rewritten and ours and str(theirs) != index.marks().get("fetched"):
        theirs_stays = False
    base = tips[sound - 1] if sound else theirs if theirs_stays else None

    salvage = Salvage(repository, base)
    for tip in filter(None, (ours, *reversed(tips[sound:]), indexed, theirs)):
        salvage.add_commit(tip)
    # A filter that left any log is taken to have left all, unless the index knows better.
    latest = ours if former and salvage.logs and not indexed else former or ours or theirs
    for spare in spares.paths(repository.location):
        salvage.add_log(spare.stem, spare.read_bytes())
    restored = salvage.commit(by)

    # Writing the logs again has brought back each object that had the same content.
    expected = list(losses.indexed(index))
    for path, part in unreadable(repository, base, latest) if latest else ():
        is_unknown_file = path.rpartition("/")[2] and layout.locate(path)[0] is None
        # Of logs, a current index tells more exactly.
        if (
            is_unknown_file or layout.attaching_event(path) or latest != indexed
        ):  # Of logs, a current index tells more exactly.
            expected.append(part)
    losses.record(Snapshot(repository, restored), expected)
    if ours and not rewritten and is_whole(repository, ours):
        restored = ours
    _move_refs(repository, ours, restored, keep_fetched=bool(theirs_stays))
    return "was rewritten or deleted" if rewritten else "lacked some of its objects"


def _move_refs(repository: Repository, old: Oid | None, new: Oid, *, keep_fetched: bool) -> None:
    """Move our ref, and drop the refs and reflog entries that may lead to a missing object."""
    location = repository.location
    if old != new:
        repository.refs.move(REF, old, new, "restore", LOCK_WAIT)
    for name in (MOVED_REF,) if keep_fetched else (MOVED_REF, FETCHED_REF):
        run.git(location, "update-ref", "-d", name)
    broken_alone = ("--stale-fix", "--rewrite", "--expire=never", "--expire-unreachable=never")
    run.attempt(location, *_OBJECTS_ALONE, "reflog", "expire", *broken_alone, REF)
