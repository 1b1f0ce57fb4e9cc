"""Git's objects and refs, through pygit2."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import filterfalse
from typing import NamedTuple, TypeVar

import pygit2
from pygit2 import Oid, Signature
from pygit2.enums import FileMode, ObjectType

from gitslop.errors import BadInput, SlopError, Unwritable
from gitslop.git import library, packing, permissions, trees
from gitslop.git.location import Location
from gitslop.git.remote import FETCHED_REF, MOVED_REF
from gitslop.store.failures import explaining_write_failures
from gitslop.store.tree import loose
from gitslop.store.tree.refs import Refs

T = TypeVar("T")

# Past this many files, one pack is quicker and smaller than loose objects.
_PACK_FROM = 200
_TRIES_BESIDE_GC = 10
_NOT_THERE = (KeyError, OSError, pygit2.GitError)  # How libgit2 fails on an object's file.


class Author(NamedTuple):
    name: str
    email: str


# For commits that must be possible without a git identity, such as the merge that a read makes.
NOBODY = Author("git slop", "git-slop@invalid")


class TreeEntry(NamedTuple):
    """An object in a tree."""

    id: Oid
    mode: int


Content = bytes | TreeEntry


class Damaged(SlopError):
    """The tracker lacks something that it had."""


class MissingObject(Damaged):
    """An object that a tree or ref names isn't in the repository."""


class Repository:
    """Use `git` for objects and history. Read refs with `ref`, since `git` can't read reftable."""

    def __init__(self, location: Location) -> None:
        self.location = location
        if (location.config.get("extensions.objectformat") or "sha1") != "sha1":
            raise BadInput("SHA-256 repositories aren't supported; use a SHA-1 repository")
        try:
            self.git = library.opened(location.git_dir)
        except pygit2.GitError as error:
            raise BadInput(f"can't open this repository: {error}") from None
        self.refs = Refs(location, self.git)
        permissions.register(location)
        self._objects = location.common_dir / "objects"

    def ref(self, name: str) -> Oid | None:
        """Return the commit that a full ref name, or HEAD, points at."""
        target = self.refs.target(name)
        if target and name in (FETCHED_REF, MOVED_REF):
            # A remote may hold a tag or a blob there. A missing object is reported when it is read.
            with suppress(*_NOT_THERE):
                if self.git.odb.read_header(target)[0] != ObjectType.COMMIT:
                    return None
        return target

    def _load(self, id: Oid) -> pygit2.Object:
        # `git gc` may move the object to another pack while we read it.
        for _ in range(_TRIES_BESIDE_GC):
            with suppress(*_NOT_THERE):
                return self.git[id]
        raise MissingObject(f"the tracker's object {id} is missing; run `git slop reindex --heal`")

    def _tree(self, id: Oid) -> pygit2.Tree:
        loaded = self._load(id)
        assert isinstance(loaded, pygit2.Tree)
        return loaded

    def tree_of(self, commit: Oid) -> Oid:
        return self._load(commit).peel(pygit2.Commit).tree_id

    def _lines(self, tree: Oid | None) -> list[bytes]:
        return trees.lines(self.read(TreeEntry(tree, FileMode.TREE))) if tree else []

    def entries(self, tree: Oid | None) -> dict[str, TreeEntry]:
        return dict(map(_parsed, self._lines(tree)))

    def differing_entries(
        self, old: Oid | None, new: Oid | None
    ) -> tuple[dict[str, TreeEntry], dict[str, TreeEntry]]:
        """Return the entries of each tree that the other lacks."""
        before, after = self._lines(old), self._lines(new)
        is_common = set(before).intersection(after).__contains__
        return (
            dict(map(_parsed, filterfalse(is_common, before))),
            dict(map(_parsed, filterfalse(is_common, after))),
        )

    def entry(self, tree: Oid, path: str) -> TreeEntry | None:
        found = TreeEntry(tree, FileMode.TREE)
        for name in path.split("/"):
            if found.mode != FileMode.TREE:
                return None
            try:
                child = self._tree(found.id)[name]
            except KeyError:
                return None
            found = TreeEntry(child.id, child.filemode)
        return found

    def size(self, content: Content) -> int:
        if isinstance(content, TreeEntry):
            with suppress(*_NOT_THERE):
                return self.git.odb.read_header(content.id)[1]
        return len(self.read(content))

    def read(self, content: Content) -> bytes:
        if isinstance(content, bytes):
            return content
        if content.mode == FileMode.COMMIT:
            return b""
        with suppress(*_NOT_THERE):
            return self.git.odb.read(content.id)[1]
        return self._load(content.id).read_raw()

    def contains(self, commit: Oid, ancestor: Oid) -> bool:
        try:
            return commit == ancestor or self.git.descendant_of(commit, ancestor)
        except (KeyError, pygit2.GitError):  # A commit on the way is missing, or was never fetched.
            return False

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
        signature = Signature(*author)

        def write() -> Oid:
            made = loose.Objects()
            tree = self._built_tree(self.tree_of(parents[0]) if parents else None, changes, made)
            commit = made.add(b"commit", _commit_text(tree, parents, signature, signature, message))
            made.write(self._objects)
            if packing.gc_is_running(self.location):
                packing.shield_from_gc(self.location, self.git, [*made])
            return commit

        return _retrying_beside_gc(write)

    def commit_tree(
        self, tree: Oid, parents: list[Oid], author: Signature, committer: Signature, message: str
    ) -> Oid:
        made = loose.Objects()
        commit = made.add(b"commit", _commit_text(tree, parents, author, committer, message))
        _retrying_beside_gc(lambda: made.write(self._objects))
        return commit

    def _built_tree(
        self, base: Oid | None, changes: Mapping[str, Content], made: "loose.Objects"
    ) -> Oid:
        """Build a tree as bytes: libgit2's builder refuses names that a fetched tree may hold."""
        lines = {line[line.index(b" ") + 1 : -21]: line for line in self._lines(base)}

        def put(name: bytes, id: Oid, mode: int) -> None:
            lines[name] = b"%o %s\0%s" % (mode, name, id.raw)

        below: dict[bytes, dict[str, Content]] = {}
        for path, content in changes.items():
            first, _, rest = path.partition("/")
            name = first.encode(errors="surrogateescape")
            if rest:
                below.setdefault(name, {})[rest] = content
            elif isinstance(content, bytes):
                put(name, made.add(b"blob", content), FileMode.BLOB)
            else:
                put(name, *content)
        for name, inner in below.items():
            old = _parsed(lines[name])[1] if name in lines else None
            subtree = old.id if old and old.mode == FileMode.TREE else None
            put(name, self._built_tree(subtree, inner, made), FileMode.TREE)
        # Git sorts a folder (mode 40000, or 040000 of old) as if its name ended in a slash.
        order = sorted((n + b"/" if line[0] in b"04" else n, line) for n, line in lines.items())
        return made.add(b"tree", b"".join([line for _, line in order]))


def _commit_text(
    tree: Oid, parents: list[Oid], author: Signature, committer: Signature, message: str
) -> bytes:
    """libgit2 would need the tree on the disk first, and so a second wait for it."""
    lines = [f"tree {tree}".encode(), *(f"parent {parent}".encode() for parent in parents)]
    for role, who in ((b"author", author), (b"committer", committer)):
        zone = b"%s%02d%02d" % (b"-" if who.offset < 0 else b"+", *divmod(abs(who.offset), 60))
        lines.append(b"%s %s <%s> %d %s" % (role, who.raw_name, who.raw_email, who.time, zone))
    return b"\n".join([*lines, b"", message.encode()])


def _parsed(line: bytes) -> tuple[str, TreeEntry]:
    name, id, mode = trees.parsed(line)
    return name.decode(errors="surrogateescape"), TreeEntry(Oid(raw=id), mode)


def _retrying_beside_gc(write: Callable[[], T]) -> T:
    # `git gc` removes an object folder that it has emptied, even as we move a file into it.
    # With --prune=now it also removes the objects of a commit that is half written.
    for _ in range(_TRIES_BESIDE_GC):
        with suppress(*_NOT_THERE):
            return write()
    try:
        with explaining_write_failures():
            return write()
    except pygit2.GitError:
        # When a compressed write comes up short, libgit2 repeats whatever error it had last.
        raise Unwritable("the disk is full, or failing; free some space and try again") from None
