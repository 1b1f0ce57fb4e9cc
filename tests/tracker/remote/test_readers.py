"""Clones that may read the remote, but not write to it."""

import shlex

import pytest

from tests.support.syncing import folded, names, script, shared

WORDS = {
    "github": "ERROR: Permission to acme/app.git denied to grace.",
    "github token": "remote: Write access to repository not granted.",
    "github key": "ERROR: The key you are authenticating with has been marked as read only.",
    "gitlab": "remote: You are not allowed to push code to this project.",
    "gitea": "Gitea: User: 2:grace with Key: 1:k is not authorized to write to acme/app.",
    "bitbucket": "repository access denied. access via a deployment key is read-only.",
    "ssh": "git@host: Permission denied (publickey).",
    "http": "fatal: unable to access 'https://host/app/': The requested URL returned error: 403",
    "anonymous": "fatal: could not read Username for 'https://host': terminal prompts disabled",
    "folder": "error: remote unpack failed: unable to create temporary object directory",
}


def turn_away(clone, words):
    door = script(clone.path / ".git/door", f"echo {shlex.quote(words)} >&2; exit 1")
    clone.git("config", "remote.origin.receivepack", door)


def land(ada, ticket):
    ada.commit(f"Work\n\nCloses {ticket}")
    ada.git("push", "--quiet", "origin", "main")


def test_a_reader_follows_landings_without_a_complaint(remote, ada, grace):
    ticket = shared(ada, grace)
    turn_away(grace, WORDS["github"])
    land(ada, ticket)
    tip = remote.tip()

    for _ in range(2):
        synced = grace.slop("sync", "--json")
        assert (synced.json["published"], synced.err, remote.tip()) == (0, "", tip)
        assert (folded(grace, ticket).state, grace.api().status().unpublished) == ("done", 0)
    ada.new("Later")
    ada.api().sync()
    assert grace.json("sync") == {"received": 1, "published": 0}
    assert "not published" not in grace.slop("status").out


def test_a_readers_own_writes_wait_until_it_may_write(ada, grace):
    ticket = shared(ada, grace)
    turn_away(grace, WORDS["gitlab"])
    grace.new("Mine")
    land(ada, ticket)

    assert "no permission" in grace.slop("sync", code=8).err
    assert (folded(grace, ticket).state, grace.api().status().unpublished) == ("done", 1)
    grace.git("config", "--unset", "remote.origin.receivepack")
    assert grace.json("sync")["published"] == 3
    ada.api().sync()
    assert "Mine" in names(ada)


@pytest.mark.parametrize("host", WORDS)
def test_a_lack_of_permission_is_named(ada, host):
    ticket = ada.new("Job")
    turn_away(ada, WORDS[host])

    refusal = ada.slop("start", ticket, code=8).err
    assert f"no permission to write to origin: {WORDS[host]}" in refusal
    assert "--branch" not in refusal


def test_a_403_that_came_after_the_ref_was_named_advises_the_clones_own_branch(ada):
    ada.new("Job")
    turn_away(ada, "error: RPC failed; HTTP 403 curl 22 The requested URL returned error: 403")

    refusal = ada.slop("sync", code=8).err
    assert "git slop sync --in-branch" in refusal and "init --branch" not in refusal


def test_a_reader_cannot_start_a_tracker(world, remote):
    clone = world.clone(remote, "reader", init=False)
    turn_away(clone, WORDS["gitea"])

    assert "no permission" in clone.slop("init", "--yes", "--no-hooks", code=8).err
