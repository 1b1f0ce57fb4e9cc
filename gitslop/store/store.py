"""Reading and writing the tracker: the ref, the lock and the index, kept in step."""

import errno
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, TypeVar

import pygit2
from pygit2 import Oid

from gitslop.errors import NeedsOwnProcess, NotFound, Unwritable
from gitslop.git import packing
from gitslop.git.location import Location
from gitslop.git.remote import FETCHED_REF, REF
from gitslop.model import times
from gitslop.store import codec, database, layout, lock
from gitslop.store.index import Index, schema
from gitslop.store.merge import merge
from gitslop.store.repository import Author, Content, RefMoved, Repository
from gitslop.store.snapshot import Snapshot
from gitslop.store.view import Draft, View

T = TypeVar("T")

# Wraps a long walk over files, so that a front can show how far it is.
Progress = Callable[[Iterable[Any], str, Callable[[], int]], Iterable[Any]]

_WRITER_WAIT = 600.0
_REF_LOCK_WAIT = 5.0
_WRITES_BETWEEN_MAINTENANCE = 300


def no_progress(items: Iterable[T], _what: str, _total: Callable[[], int]) -> Iterable[T]:
    return items


@contextmanager
def explaining_write_failures() -> Iterator[None]:
    try:
        yield
    except (OSError, pygit2.GitError, sqlite3.OperationalError) as error:
        text = str(error).lower()
        code = getattr(error, "errno", None)
        if code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or any(
            sign in text for sign in ("no space", "is full", "be full", "quota", "too large")
        ):
            raise Unwritable(f"the disk is full ({error}); free some space and try again") from None
        if code in (errno.EACCES, errno.EPERM, errno.EROFS) or any(
            sign in text for sign in ("permission", "not permitted", "read-only", "readonly")
        ):
            raise Unwritable(
                f"the repository can't be written ({error}). That is a matter of permissions or a "
                "sandbox; grant write access to .git, or write through `git slop mcp`"
            ) from None
        raise


class Store:
    def __init__(
        self, location: Location, merger: Author, progress: Progress = no_progress
    ) -> None:
        """`merger` signs the commits that merge what was fetched."""
        self.location = location
        self.repository = Repository(location)
        self.index_path = location.state_dir / "index.sqlite"
        self.progress = progress
        self._merger = merger

    def tips(self) -> tuple[Oid | None, Oid | None]:
        """The tracker's commit, and that which the last fetch saw."""
        return self.repository.ref(REF), self.repository.ref(FETCHED_REF)

    def exists(self) -> bool:
        return any(self.tips())

    def create(self, author: Author) -> None:
        with self.locked():
            if not self.exists():
                marker = {layout.MARKER: codec.encode_marker()}
                commit = self.repository.commit([], marker, author, "tracker.created\n")
                self.repository.move_ref(REF, None, commit, "init", _REF_LOCK_WAIT)

    @contextmanager
    def locked(self, wait: float = _WRITER_WAIT) -> Iterator[None]:
        with explaining_write_failures(), lock.locked(self.location.state_dir / "write.lock", wait):
            yield

    def read(self, body: Callable[[View], T]) -> T:
        """Run `body` on the current state, with what was fetched merged in. It never waits."""
        self.required_tips()
        try:
            view = self._shared_view() or self._updated_view() or self._private_view(copy=True)
            with closing(view.index.db):
                return body(view)
        except sqlite3.Error as error:
            if not database.is_damage(error):
                raise
        with suppress(Unwritable), self.locked(0):
            database.discard(self.index_path)
        view = self._updated_view() or self._private_view(copy=False)
        with closing(view.index.db):
            return body(view)

    def _shared_view(self) -> View | None:
        """The index as it stands, if it is current."""
        with suppress(sqlite3.Error), ExitStack() as unless_used:
            db = unless_used.enter_context(closing(database.existing(self.index_path, schema())))
            db.execute("BEGIN")
            index, (ours, theirs) = Index(db), self.tips()
            if ours and _reflects(index.marks(), ours, theirs):
                view = View(Snapshot(self.repository, ours), index)
                unless_used.pop_all()
                return view
        return None

    def _updated_view(self) -> View | None:
        """The index brought up to date, if nobody is writing and we may."""
        with suppress(Unwritable, RefMoved), self.locked(0), ExitStack() as unless_used:
            db = database.existing_or_new(self.index_path, schema())
            unless_used.enter_context(closing(db))
            view = self._catch_up(Index(db), durably=True)
            db.execute("BEGIN")
            view.index.marks()  # A read fixes the state that the transaction sees.
            unless_used.pop_all()
            return view
        return None

    def _private_view(self, *, copy: bool) -> View:
        db = database.private_copy(self.index_path, schema()) if copy else database.empty(schema())
        return self._catch_up(Index(db), durably=False)

    def write(self, body: Callable[[Draft], T], author: Author) -> T:
        """Run `body` and commit what it adds."""
        return self._drafting(body, author, keep=True)[0]

    def propose(self, body: Callable[[Draft], T], author: Author) -> tuple[T, Oid | None]:
        """Run `body` and build its commit off the ref. `adopt` makes it part of the tracker."""
        return self._drafting(body, author, keep=False)

    def catch_up(self) -> None:
        """Merge what was fetched, waiting for other writers if need be."""
        self.write(lambda draft: None, self._merger)

    def adopt(self, commit: Oid) -> None:
        with self.locked():
            ours = self.repository.ref(REF)
            assert ours
            merged, _ = self._merged(ours, commit, durably=True)
            self._move(ours, merged.commit, "adopt", _REF_LOCK_WAIT)

    def required_tips(self) -> tuple[Oid | None, Oid | None]:
        tips = self.tips()
        if not any(tips):
            raise NotFound("there is no tracker in this repository; run `git slop init`")
        return tips

    def _move(self, old: Oid | None, new: Oid, reason: str, wait: float) -> None:
        if old != new:
            self.repository.move_ref(REF, old, new, reason, wait)

    def _merged(
        self, ours: Oid | None, theirs: Oid | None, *, durably: bool
    ) -> tuple[Snapshot, int]:
        """The union of two commits, and how many of its events `theirs` lacks."""
        snapshots = [Snapshot(self.repository, tip) for tip in dict.fromkeys((ours, theirs)) if tip]
        for snapshot in snapshots:
            snapshot.check_format()
        if len(snapshots) == 1:
            return snapshots[0], 0
        mine, other = snapshots
        found = merge(mine, other)
        if not found.gives:
            return other, 0
        if not found.takes and self.repository.contains(mine.commit, other.commit):
            return mine, found.events_given
        if not durably:
            return Snapshot(self.repository, mine.commit, found.changes), found.events_given
        parents = [mine.commit, other.commit]
        commit = self.repository.commit(parents, found.changes, self._merger, "tracker.merged\n")
        return Snapshot(self.repository, commit), found.events_given

    def _catch_up(self, index: Index, *, durably: bool, wait: float = 0) -> View:
        """Merge what was fetched and update the index. Unless `durably`, in memory alone."""
        ours, theirs = self.required_tips()
        marks = index.marks()
        if ours and _reflects(marks, ours, theirs):
            return View(Snapshot(self.repository, ours), index)
        snapshot, unpublished = self._merged(ours, theirs, durably=durably)
        if durably:
            self._move(ours, snapshot.commit, "merge", wait)
        since = Oid(hex=marks["commit"]) if "commit" in marks else None
        if since and since not in self.repository.git:
            raise database.Outdated
        if since is None and self.location.confined:
            raise NeedsOwnProcess
        files: Iterable[tuple[str, Content | None]] = snapshot.changed_since(since)
        if since is None:
            files = self.progress(files, "Reading the tracker", snapshot.estimated_files)
        index.db.execute("BEGIN")
        index.apply(self.repository, files)
        index.settle()
        index.mark(
            commit=str(snapshot.commit),
            fetched=str(theirs),
            published=index.event_count() - unpublished if theirs else 0,
        )
        index.db.execute("COMMIT")
        return View(snapshot, index)

    def _drafting(
        self, body: Callable[[Draft], T], author: Author, *, keep: bool
    ) -> tuple[T, Oid | None]:
        self.required_tips()
        with self.locked():
            try:
                return self._draft(body, author, keep)
            except sqlite3.Error as error:
                if not database.is_damage(error):
                    raise
            database.discard(self.index_path)
            return self._draft(body, author, keep)

    def _draft(
        self, body: Callable[[Draft], T], author: Author, keep: bool
    ) -> tuple[T, Oid | None]:
        with closing(database.existing_or_new(self.index_path, schema())) as db:
            view = self._catch_up(Index(db), durably=True, wait=_REF_LOCK_WAIT)
            index, base = view.index, view.snapshot.commit
            marks = index.marks()
            all_published = index.event_count() <= marks["published"]
            db.execute("BEGIN")
            draft = Draft(view.snapshot, index)
            result = body(draft)
            if not draft.snapshot.changes:
                return result, None
            index.settle()
            writes = marks.get("writes", 0) + 1
            maintain = writes % _WRITES_BETWEEN_MAINTENANCE == 0
            if maintain and self.location.confined:
                raise NeedsOwnProcess
            message = draft.message()
            commit = self.repository.commit([base], draft.snapshot.changes, author, message)
            if not keep:
                return result, commit
            index.mark(commit=str(commit), writes=writes)
            if all_published:
                index.mark(waiting_since=times.now())
            self.repository.move_ref(REF, base, commit, message.strip(), _REF_LOCK_WAIT)
            # The write has happened. An index that lags catches up with the next command.
            with suppress(sqlite3.Error):
                db.execute("COMMIT")
        if maintain:
            with suppress(OSError):
                packing.start_maintenance(self.location)
        return result, commit


def _reflects(marks: dict[str, Any], ours: Oid | None, theirs: Oid | None) -> bool:
    return marks.get("commit") == str(ours) and marks.get("fetched") == str(theirs)
