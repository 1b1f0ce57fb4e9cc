"""Hand-offs that push without fetching first."""

import pytest

from gitslop.errors import Refused
from gitslop.tracker.remote import guessing
from tests.support.syncing import (
    REF,
    connections,
    folded,
    just_before_the_push,
    names,
    on_each_connection,
    script,
    shared,
)

STALE = ["push", "fetch", "push"]


def test_each_hand_off_makes_one_connection(ada, grace):
    ticket, other = shared(ada, grace), shared(ada, grace, "Other")
    api = grace.api()
    steps = [
        lambda: api.start(ticket),
        lambda: api.ask(ticket, "Which?"),
        lambda: api.answer(ticket, "That"),
        lambda: api.stop(ticket),
        lambda: api.done(ticket),
        lambda: api.reopen(ticket),
        lambda: api.drop(other, reason="No"),
    ]
    with connections(grace) as made:
        for step in steps:
            step()

    assert made == ["push"] * len(steps)
    assert ada.api().sync().received == len(steps)


def test_start_next_makes_two_and_the_pre_push_hook_one(hooked):
    hooked.new("Job")
    with connections(hooked) as made:
        hooked.api().start(next=True)
    assert made == ["fetch", "push"]

    hooked.git("switch", "--quiet", "-c", "work")
    hooked.commit()
    with connections(hooked) as made:
        hooked.git("push", "--quiet", "origin", "work")
    assert made == ["push", "push"]  # The first is git's own.
    assert hooked.api().status().unpublished == 0


def test_a_wrong_guess_is_checked_again(ada, grace):
    ticket = shared(ada, grace)
    ada.api().start(ticket)

    with connections(grace) as made, pytest.raises(Refused, match="already claimed"):
        grace.api().start(ticket)
    assert made == ["push", "fetch"]
    assert len(folded(grace, ticket).claims) == 1


def test_nothing_is_refused_without_a_fetch(ada, grace):
    ticket = shared(ada, grace)
    ada.api().start(ticket)
    grace.api().sync()
    ada.api().stop(ticket)

    with connections(grace) as made:
        assert grace.api().start(ticket).session.confirmed
    assert made == ["fetch", "push"]


@pytest.mark.parametrize("has_fetched", [False, True])
def test_an_unread_comment_stops_done_once(ada, grace, has_fetched):
    ticket = shared(ada, grace)
    grace.api().start(ticket)
    ada.api().sync()
    ada.api().comment(ticket, "Wait for me")
    ada.api().sync()
    if has_fetched:
        grace.git("fetch", "--quiet")

    assert grace.slop("done", ticket, code=6).err.count("Wait for me") == 1
    grace.slop("done", ticket)


def test_a_busy_remote_is_fetched_first_until_it_is_quiet(ada, grace, monkeypatch):
    monkeypatch.setattr(guessing, "_JUST_NOW", 0)
    ticket = shared(ada, grace)
    turns = []
    for is_busy in (True, True, True, False, False):
        if is_busy:
            shared(ada, ada, "News")
        with connections(grace) as made:
            grace.api().ask(ticket, "Which?")
        turns.append(made)

    assert turns == [STALE, STALE, ["fetch", "push"], ["fetch", "push"], ["push"]]


def test_a_remote_that_never_answers_gives_a_provisional_claim(ada, grace):
    ticket = shared(ada, grace)
    on_each_connection(ada, "exec sleep 60")
    ada.git("config", "slop.timeout", "0.3")

    started = ada.slop("start", ticket, "--json")
    assert "no answer within 0.3 s" in started.err
    assert [each["claim"]["confirmed"] for each in folded(ada, ticket).claims] == [False]


def test_a_claim_that_was_sent_and_timed_out_is_not_provisional(remote, ada, grace):
    ticket = shared(ada, grace)
    script(remote.path / "hooks/pre-receive", "mv HEAD HEAD.away; sleep 60")
    ada.git("config", "slop.timeout", "2")

    refusal = ada.slop("start", ticket, code=8).err
    assert "no answer" in refusal
    assert "objects" not in refusal
    assert folded(ada, ticket).claims == []


@pytest.mark.parametrize("fetches", [[], ["+refs/slop/*:refs/slop-remote/*"]])
def test_no_claim_goes_to_the_ref_that_a_tracker_has_left(remote, ada, grace, fetches):
    ticket = shared(ada, grace)
    ada.api().init(branch=True, install_hooks=False)
    before = remote.git("rev-parse", REF)
    ada.api().start(ticket)
    for refspec in fetches:
        grace.git("fetch", "--quiet", "origin", refspec)

    grace.slop("start", ticket, code=6)
    assert remote.git("rev-parse", REF) == before


def test_a_claim_made_during_a_move_to_the_branch_holds(ada, grace):
    ticket = shared(ada, grace)
    just_before_the_push(ada, grace, f"git slop start {ticket}")
    ada.api().init(branch=True, install_hooks=False)

    assert "already claimed" in ada.slop("start", ticket, code=6).err


def test_a_claim_on_its_way_during_a_move_to_the_branch_loses(remote, ada, grace):
    ticket = shared(ada, grace)
    move = f"cd '{ada.path}' && git slop init --branch && git slop start {ticket}"
    script(
        remote.path / "hooks/pre-receive",
        f'rm "$0"; unset GIT_QUARANTINE_PATH $(git rev-parse --local-env-vars); {move}',
    )

    assert "already claimed" in grace.slop("start", ticket, code=6).err


@pytest.mark.parametrize("setting", ["hideRefs=refs/slop", "advertiseAtomic=false"])
def test_a_tracker_moves_though_the_host_wont_take_both_refs(remote, ada, grace, setting):
    ticket = shared(ada, grace)
    remote.git("config", *f"receive.{setting}".split("="))
    ada.api().init(branch=True, install_hooks=False)
    ada.api().start(ticket)

    assert "already claimed" in grace.slop("start", ticket, code=6).err


def test_push_options_are_for_code(ada, grace):
    ticket = shared(ada, grace)
    grace.git("config", "push.pushOption", "merge_request.create")  # This remote takes none.

    assert grace.api().start(ticket).session.confirmed


def test_a_claim_made_after_a_move_that_failed_holds(remote, ada, grace):
    ticket = shared(ada, grace)
    hook = script(remote.path / "hooks/pre-receive", "exit 1")
    ada.slop("init", "--branch", code=8)
    hook.unlink()
    grace.api().start(ticket)

    assert "already claimed" in ada.slop("start", ticket, code=6).err


def test_a_guess_does_not_bring_back_the_ref_that_a_tracker_has_left(remote, ada, grace):
    ticket = shared(ada, grace)
    ada.api().init(branch=True, install_hooks=False)
    remote.git("update-ref", "-d", REF)
    ada.api().start(ticket)

    grace.slop("start", ticket, code=6)
    assert not remote.git("for-each-ref", REF)


def test_a_branch_of_code_with_a_similar_name_costs_no_connection(remote, ada, grace):
    ticket = shared(ada, grace)
    for name in ("slop-tickets-fix", "x/refs/heads/slop-tickets"):
        remote.git("update-ref", f"refs/heads/{name}", REF)

    with connections(grace) as made:
        grace.api().start(ticket)
    assert made == ["push"]


def test_a_branch_of_code_with_the_trackers_name_ends_the_guessing(remote, ada, grace):
    ticket = shared(ada, grace)
    ada.commit()
    ada.git("push", "--quiet", "origin", "HEAD:refs/heads/slop-tickets")

    with connections(grace) as made:
        assert grace.api().start(ticket).session.confirmed
        grace.api().stop(ticket)
    assert made == [*STALE, "fetch", "push"]


@pytest.mark.parametrize(("key", "value"), [("url", "own::x"), ("url", "own://x"), ("vcs", "own")])
def test_the_remotes_own_hooks_judge_a_push_through_a_remote_helper(
    remote, ada, grace, tmp_path, monkeypatch, key, value
):
    ticket = shared(ada, grace)
    connect = f"read _; echo connect; echo; read _ to; echo; exec git ${{to#git-}} '{remote.path}'"
    script(tmp_path / "bin/git-remote-own", connect)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    grace.git("config", f"remote.origin.{key}", value)
    grace.api().sync()
    script(remote.path / "hooks/pre-receive", "exit 1")

    assert "hook declined" in grace.slop("start", ticket, code=8).err


def test_a_guess_restores_a_rewound_remote(remote, ada, grace):
    ticket = shared(ada, grace)
    shared(ada, grace, "Lost")
    remote.git("update-ref", REF, f"{REF}~")

    grace.api().start(ticket)
    assert names(ada.world.clone(remote, "late")) == ["Job", "Lost"]
