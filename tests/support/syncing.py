"""Setting up remotes and trees that misbehave, and looking at what came of it."""

import os
import shutil
from contextlib import contextmanager
from datetime import timedelta
from unittest import mock

import pytest

from gitslop.model import times
from gitslop.store.tree import layout
from gitslop.tracker.core import perform
from tests.support.world import Clone, as_bytes, sync_all

REF = "refs/slop/main"


def names(clone):
    return sorted(row.name for row in clone.api().list(limit=0).tickets)


def folded(clone, ticket):
    return perform.read(clone.api(), lambda reader: reader.view.ticket(ticket))


def record(clone, ticket, change):
    """Add an event that no command would write just so."""
    return perform.write(clone.api(), lambda writer: writer.record(ticket, "test.set", change))


def shared(ada, grace, name="Job", **fields):
    """A new ticket that both clones have."""
    ticket = ada.new(name, **fields)
    ada.api().sync()
    grace.api().sync()
    return ticket


def converge(*clones):
    sync_all(*clones)
    assert len({clone.api().store.tips()[0] for clone in clones}) == 1


def copies(clone, count):
    """More clones just like this one, under the same user name."""
    paths = [clone.path.with_name(f"{clone.path.name}-{number}") for number in range(count)]
    return [Clone(clone.world, shutil.copytree(clone.path, path)) for path in paths]


@contextmanager
def clock_off_by(**span):
    real = times.clock
    with mock.patch.object(times, "clock", lambda: real() + timedelta(**span)):
        yield


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def log_text(repository, ticket):
    return repository.run("git", "cat-file", "blob", f"{REF}:{layout.log_path(ticket)}").out


def edit_tree(repository, files):
    """Commit files to the tracker's ref with git alone. `None` deletes one."""
    stream = b"commit %s\ncommitter Hand <hand@example.com> now\ndata 5\nEdit\nfrom %s^0\n" % (
        (REF.encode(),) * 2
    )
    for path, content in files.items():
        if content is None:
            stream += b"D %s\n" % os.fsencode(path)
        else:
            data = as_bytes(content)
            stream += b"M 100644 inline %s\ndata %d\n%s\n" % (os.fsencode(path), len(data), data)
    repository.git("fast-import", "--quiet", "--date-format=now", input=stream)


def history(repository):
    """The text of every commit and file that the tracker's ref reaches."""
    return repository.git("log", "--format=raw", "--patch", "--text", "-m", "--root", REF)


def use_new_git(monkeypatch):
    folder = os.environ.get("TEST_NEW_GIT")
    if not folder:
        pytest.skip("needs git 2.45 or later; name its folder in TEST_NEW_GIT")
    monkeypatch.setenv("PATH", folder + os.pathsep + os.environ["PATH"])


def works_with(clone, other):
    """A day's work: tickets go both ways, and a claim holds."""
    theirs = other.new("Theirs", details="Their details")
    other.api().sync()
    mine = clone.json("new", "Mine")["id"]
    assert clone.json("start", theirs)["session"]["confirmed"]
    other.slop("start", theirs, code=6)
    assert folded(other, mine).name == "Mine"
    assert clone.show(theirs)["spec"]["details_md"] == "Their details"
    assert clone.api().status().unpublished == 0


def another_commit_on(remote, ref):
    """A shell command that moves the remote's ref on, as somebody else's push would."""
    git = f"git --git-dir='{remote.path}' -c user.name=Grace -c user.email=grace@example.com"
    return f"{git} update-ref {ref} $({git} commit-tree -p {ref} -m Other {ref}^{{tree}})"


def on_each_connection(clone, lines, remote="origin"):
    """Have git run these shell lines where it would run ssh. `$WAY` is "fetch" or "push"."""
    for way, service in (("fetch", "upload"), ("push", "receive")):
        program = f"WAY={way}\n{lines}\ngit {service}-pack"
        clone.git("config", f"remote.{remote}.{service}pack", program)


def just_before_the_push(clone, other, command):
    flag = clone.world.root / "happened"
    run = (
        f"(unset $(git rev-parse --local-env-vars); cd '{other.path}' && {command}) >&2 </dev/null"
    )
    on_each_connection(clone, f"[ $WAY = push ] && mkdir '{flag}' 2>/dev/null && {run}")


@contextmanager
def connections(*clones, remote="origin"):
    """Yield a list that, after the block, has "fetch" or "push" for each connection made in it."""
    made, log = [], clones[0].world.root / "connections"
    log.write_text("")
    for clone in clones:
        on_each_connection(clone, f"echo $WAY >>'{log}'", remote)
    yield made
    made += log.read_text().split()
