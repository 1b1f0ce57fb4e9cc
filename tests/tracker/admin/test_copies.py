"""Forks: `init` in a fork's clone, and `sync --from`."""

import pytest

from gitslop.errors import BadInput, NotFound, RemoteFailed
from gitslop.store.tree import layout
from gitslop.tracker.tickets import attaching
from tests.support.syncing import edit_tree, folded, history, log_text, names
from tests.support.terminal import on_terminal
from tests.support.tokens import github_token
from tests.tracker.remote.test_readers import WORDS, turn_away


@pytest.fixture
def fork(world, remote, ada):
    """As on a forge, it has the branches and no tracker."""
    ada.new("Job")
    ada.api().sync()
    world.at().git("clone", "--quiet", "--bare", remote.path, "fork.git")
    return world.at("fork.git")


@pytest.fixture
def newcomer(world, remote, fork):
    clone = world.clone(fork, "ruth", init=False).named("Ruth")
    clone.git("remote", "add", "upstream", remote.path.as_uri())
    return clone


@pytest.fixture
def ruth(newcomer):
    """Keeps her copy of the tracker on the fork."""
    for name in ("upstream", "origin"):
        newcomer.api().init(remote=name, install_hooks=False)
    return newcomer


def test_init_in_a_fork_offers_the_upstreams_tracker(fork, newcomer):
    for arguments in ([], ["--yes"]):
        assert "init --remote upstream" in newcomer.slop("init", *arguments, code=2).err
    assert not newcomer.api().store.exists()

    assert "Join it?" in on_terminal(newcomer, "init", "--no-hooks", typed="y\n")
    assert (names(newcomer), fork.git("for-each-ref", "refs/slop")) == (["Job"], "")


def test_a_refusal_names_the_way_through_the_fork(newcomer):
    newcomer.api().init(remote="upstream", install_hooks=False)
    door = WORDS["github"]
    turn_away(newcomer, door)
    newcomer.git("config", "remote.upstream.receivepack", newcomer.path / ".git/door")
    newcomer.new("Found")

    refusal = newcomer.slop("sync", code=8).err
    assert "init --remote FORK" in refusal and "sync --from" in refusal
    assert "-branch" not in refusal


def test_a_maintainer_sees_what_a_fork_adds_before_taking_it(remote, ada, fork, ruth):
    details = "Steps to follow. " * 30 + "Then \x1b[2Jthe last."
    ruth.new("Found", details=details)
    job = ruth.api().start("job").ticket.id
    tip = ada.tip()

    shown = ada.slop("sync", "--from", fork.path, "--dry-run").out
    assert "ticket.created by Ruth: Found" in shown and r"Then \x1b[2Jthe last." in shown
    assert "Would take 2 events" in ada.slop("sync", "--from", fork.path, code=2).err
    assert "Take them?" in on_terminal(ada, "sync", "--from", fork.path, typed="n\n", code=2)
    assert ada.tip() == tip

    assert ada.json("sync", "--from", "../fork.git", "--yes")["taken"]
    assert (names(ada), remote.tip()) == (["Found", "Job"], ada.tip())
    assert not folded(ada, job).active_claim["claim"]["confirmed"]
    assert ada.api().sync_from(str(fork.path)).events == []


def test_a_fork_cannot_approve_close_redact_or_configure(ada, fork, ruth):
    api, token = ruth.api(allow_secret=True), github_token()
    job = api.start("job").ticket.id
    created = folded(ada, job).events[0]
    api.update(job, progress=f"Use {token}")
    ruth.git("switch", "--quiet", "-c", "work")
    head = ruth.commit()
    api.review(job)
    ruth.api(actor="human:Ada").approve(job, head=head)
    api.done(job)
    api.config("base_branch", "work")
    api.redact(created["id"])
    edit_tree(fork, {"payload": "Not a ticket", layout.log_path("t-000000000000"): "= broken"})
    warnings = []

    copy = ada.api(warn=warnings.append).sync_from(str(fork.path), yes=True)
    left_out = {each.verb for each in copy.events if each.left_out}
    assert left_out == {"review.approved", "project.configured", "event.redacted"}
    ticket = folded(ada, job)
    assert (ticket.state, ticket.get("approval"), ticket.events[0]) == ("review", None, created)
    assert warnings == ["skipped t-000000: its log there is damaged"]
    assert token not in history(ada) + copy.model_dump_json() and "payload" not in history(ada)
    assert all(each.left_out for each in ada.api().sync_from(str(fork.path)).events)


def test_attachments_come_along_unless_they_hold_a_credential(ada, fork, ruth):
    api = ruth.api(allow_secret=True)
    attaching.attach(api, "job", b"A trace", name="trace")
    attaching.attach(api, "job", github_token().encode(), name="env")
    api.sync()
    ada.api().sync_from(str(fork.path), yes=True)

    assert attaching.attachment(ada.api(), "job", "trace").content == b"A trace"
    with pytest.raises(NotFound, match="only the name"):
        attaching.attachment(ada.api(), "job", "env")


def test_what_is_taken_is_what_was_shown(ada, fork, ruth):
    def meanwhile(_copy):
        ruth.new("Slipped in")
        return ruth.api().sync().published == 1

    ruth.new("Shown")
    ruth.api().sync()
    ada.api().sync_from(str(fork.path), confirm=meanwhile)

    assert names(ada) == ["Job", "Shown"]


def test_a_fork_takes_all_of_its_upstream(ada, fork, ruth):
    job = ada.api().start("job").ticket.id
    ada.api().done(job)

    ruth.api().sync_from("upstream", yes=True)
    assert log_text(fork, job) == log_text(ada, job)


def test_a_source_without_a_readable_tracker_changes_nothing(ada, fork, refuses):
    with refuses(ada, NotFound, "has no tracker"):
        ada.api().sync_from(str(fork.path), yes=True)
    for source in ("nowhere", "--upload-pack=false"):
        with refuses(ada, RemoteFailed, "can't reach"):
            ada.api().sync_from(source, yes=True)
    ada.git("push", "--quiet", fork.path, "refs/slop/main")
    edit_tree(fork, {layout.MARKER: "format = 99"})
    with refuses(ada, BadInput, "format 99"):
        ada.api().sync_from(str(fork.path), yes=True)
    for arguments in (["--yes"], ["--dry-run"], ["--in-branch", "--from", "origin"]):
        ada.slop("sync", *arguments, code=2)


@pytest.mark.parametrize(("own_commit", "state"), [(False, "review"), (True, "done")])
def test_a_review_of_commits_on_the_base_closes_only_if_they_name_the_ticket(
    remote, ada, grace, fork, ruth, own_commit, state
):
    job = ruth.api().start("job").ticket.id
    grace.commit("Unrelated")
    grace.git("push", "--quiet")
    ruth.git("switch", "--quiet", "-c", "work")
    ruth.git("pull", "--quiet", "upstream", "main")
    if own_commit:
        ruth.commit(f"Do the job\n\nSlop-Ticket: {job}")
        ruth.git("push", "--quiet", "upstream", "HEAD:main")
    ruth.api().review(job, head="HEAD")

    ada.api().sync_from(str(fork.path), yes=True)
    ada.api().sync()
    assert folded(ada, job).state == state
    assert ("no commit of its own" in ada.slop("status").out) == (state == "review")
