import os
import sys
from pathlib import Path

import pytest
from pygit2 import Signature

from gitslop.store.tree import loose


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_objects_and_their_names_are_on_the_disk_before_the_ref_moves(solo, monkeypatch):
    objects, ref = solo.path / ".git/objects", solo.path / ".git/refs/slop/main"
    tracker = solo.api()
    tracker.status()
    before, tip = set(objects.rglob("*")), ref.read_text()
    safe_contents, safe_names, fsync = set(), set(), os.fsync

    def record(descriptor):
        fsync(descriptor)
        path = Path(f"/proc/self/fd/{descriptor}").readlink()
        assert ref.read_text() == tip
        if path.is_dir():
            safe_names.update(path.iterdir())
        else:
            assert path.name.startswith("tmp_obj_")
            safe_contents.add((path.stat().st_ino, path.stat().st_size))

    monkeypatch.setattr(os, "fsync", record)
    tracker.new("Job")
    added = set(objects.rglob("*")) - before
    assert len(safe_contents) == 8
    assert {(p.stat().st_ino, p.stat().st_size) for p in added if p.is_file()} == safe_contents
    assert added <= safe_names


def test_git_reads_every_object_of_a_large_batch_written_twice(solo):
    made = loose.Objects()
    ids = [made.add(b"blob", b"x" * size) for size in range(150)]
    for _ in range(2):
        made.write(solo.path / ".git/objects")
    listed = solo.git("cat-file", "--batch-check", "--batch-all-objects").splitlines()
    assert {f"{id} blob {size}" for size, id in enumerate(ids)} <= set(listed)
    solo.git("fsck", "--strict")
    assert "garbage: 0" in solo.git("count-objects", "-v")


def test_an_object_that_git_wrote_stays_where_it_could_not_be_replaced(solo, monkeypatch):
    monkeypatch.setattr(loose, "_IS_POSIX", False)
    made = loose.Objects()
    id = str(made.add(b"blob", b""))
    solo.git("hash-object", "-w", os.devnull)
    path = solo.path / ".git/objects" / id[:2] / id[2:]
    before = path.stat()
    made.write(solo.path / ".git/objects")
    assert os.path.samestat(path.stat(), before)


@pytest.mark.parametrize("minutes", [0, 330, -30, -570])
def test_a_commit_is_written_as_libgit2_would_write_it(solo, minutes):
    repository = solo.api().store.repository
    tip = repository.ref("refs/slop/main")
    tree, message = repository.tree_of(tip), "Größe\n\nNo line end"
    author, committer = Signature("Zoë", "z@example.com", 1, minutes), Signature("A", "a@b", 2, 0)

    ours = repository.commit_tree(tree, [tip], author, committer, message)
    assert ours == repository.git.create_commit(None, author, committer, message, tree, [tip])
