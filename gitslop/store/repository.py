"""Git's objects and refs, through pygit2."""

from collections.abc import Mapping
from typing import NamedTuple

import pygit2
from pygit2 import Oid
from pygit2.enums import FileMode, ObjectType, RepositoryOpenFlag

from gitslop.errors import BadInput, SlopError, Unwritable
from gitslop.git import packing
from gitslop.git.location import Location
from gitslop.store import lock

_MIB = 1024 * 1024
# Past this many files, one pack is quicker and smaller than loose objects.
_PACK_FROM = 200


class Author(NamedTuple):
    name: str
    email: str


class Entry(NamedTuple):
    """An object in a tree."""

    id: Oid
    mode: int


Content = bytes | Entry


class MissingObject(SlopError):
    """An object that a tree or ref names isn't in the repository."""


class RefMoved(SlopError):
    """The ref didn't have the expected value."""


class Repository:
    def __init__(self, location: Location) -> None:
        self.location = location
        if (location.config.get("extensions.objectformat") or "sha1") != "sha1":
            raise BadInput("SHA-256 repositories aren't supported; use a SHA-1 repository")
        pygit2.settings.enable_fsync_gitdir(True)
        pygit2.settings.cache_max_size(16 * _MIB)
        try:
            self.git = pygit2.Repository(str(location.git_dir), RepositoryOpenFlag.NO_SEARCH)
        except pygit2.GitError as error:
            raise BadInput(f"can't open this repository: {error}") from None

    def ref(self, name: str) -> Oid | None:
        """The commit that a full ref name, or HEAD, points at."""
        try:
            target = self.git.lookup_reference(name).resolve().target
        except KeyError:
            return None
        assert isinstance(target, Oid)
        return target

    def symbolic_ref(self, name: str) -> str | None:
        """The ref that HEAD, or another symbolic ref, stands for."""
        try:
            target = self.git.lookup_reference(name).target
        except KeyError:
            return None
        return target if isinstance(target, str) else None

    def move_ref(self, name: str, old: Oid | None, new: Oid, reason: str, wait: float) -> None:
        """Move the ref from `old`, waiting up to `wait` seconds for another program's lock."""
        reflog = self.location.common_dir / "logs" / name
        if not reflog.exists():
            # libgit2 logs this namespace only once the log exists.
            reflog.parent.mkdir(parents=True, exist_ok=True)
            reflog.touch()
        lock_file = self.location.common_dir / f"{name}.lock"
        for _ in lock.pauses(wait):
            if lock_file.exists():
                continue
            with self.git.transaction() as transaction:
                transaction.lock_ref(name)
                if self.ref(name) != old:
                    raise RefMoved(f"another program moved {name}; run the command again")
                transaction.set_target(name, new, message=reason)
            return
        raise Unwritable(f"{lock_file} is locked by another program; if none runs, delete it")

    def _load(self, id: Oid) -> pygit2.Object:
        try:
            return self.git[id]
        except KeyError:
            raise MissingObject(
                f"the tracker's object {id} is missing; run `git slop sync`"
            ) from None

    def tree_of(self, commit: Oid) -> Oid:
        return self._load(commit).peel(pygit2.Commit).tree_id

    def entries(self, tree: Oid | None) -> dict[str, Entry]:
        if tree is None:
            return {}
        loaded = self._load(tree)
        assert isinstance(loaded, pygit2.Tree)
        return {str(entry.name): Entry(entry.id, entry.filemode) for entry in loaded}

    def entry(self, tree: Oid, path: str) -> Entry | None:
        found = Entry(tree, FileMode.TREE)
        for name in path.split("/"):
            if found.mode != FileMode.TREE:
                return None
            loaded = self._load(found.id)
            assert isinstance(loaded, pygit2.Tree)
            if name not in loaded:
                return None
            child = loaded[name]
            found = Entry(child.id, child.filemode)
        return found

    def size(self, content: Content) -> int:
        if isinstance(content, bytes):
            return len(content)
        try:
            return self.git.odb.read_header(content.id)[1]
        except KeyError:
            return len(self.read(content))

    def read(self, content: Content) -> bytes:
        return content if isinstance(content, bytes) else self._load(content.id).read_raw()

    def contains(self, commit: Oid, ancestor: Oid) -> bool:
        return commit == ancestor or self.git.descendant_of(commit, ancestor)

    def commit(
        self, parents: list[Oid], changes: Mapping[str, Content], author: Author, message: str
    ) -> Oid:
        """Write a commit that changes the first parent's tree. No ref moves."""
        if len(changes) >= _PACK_FROM:
            files = (
                (path, FileMode.BLOB, new)
                if isinstance(new, bytes)
                else (path, new.mode, str(new.id))
                for path, new in sorted(changes.items())
            )
            identity = f"{author.name} <{author.email}>"
            made = packing.packed_commit(
                self.location, identity, message, [str(parent) for parent in parents], files
            )
            return Oid(hex=made)
        tree = self._write_tree(self.tree_of(parents[0]) if parents else None, changes)
        signature = pygit2.Signature(*author)
        return self.git.create_commit(None, signature, signature, message, tree, parents)

    def _write_tree(self, base: Oid | None, changes: Mapping[str, Content]) -> Oid:
        builder = self.git.TreeBuilder(base) if base else self.git.TreeBuilder()
        below: dict[str, dict[str, Content]] = {}
        for path, content in changes.items():
            name, _, rest = path.partition("/")
            if rest:
                below.setdefault(name, {})[rest] = content
            elif isinstance(content, bytes):
                builder.insert(name, self.git.odb.write(ObjectType.BLOB, content), FileMode.BLOB)
            else:
                builder.insert(name, content.id, content.mode)
        for name, inner in below.items():
            old = self.entry(base, name) if base else None
            subtree = old.id if old and old.mode == FileMode.TREE else None
            builder.insert(name, self._write_tree(subtree, inner), FileMode.TREE)
        return builder.write()
