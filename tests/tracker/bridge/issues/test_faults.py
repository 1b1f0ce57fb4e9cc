import os
import signal
from datetime import timedelta
from itertools import count

import pytest

from gitslop.errors import RemoteFailed
from gitslop.tracker.bridge.issues import sending
from tests.support.forge import front
from tests.tracker.bridge.issues.helpers import (
    assert_at_rest,
    exchanged,
    names,
    notes,
    said,
    ticket,
)


def test_lost_replies_double_nothing(site):
    ada, name = site.clone(), "Long " * 90 + "end"
    api = ada.api()
    api.new(name, slug="long")
    api.comment("long", "Once")
    site.front.inject("POST .*/issues$", front.lose_reply)
    site.front.inject("POST .*/comments", front.lose_reply)
    site.front.inject("PATCH", front.lose_reply)
    for step in (lambda: api.forge_publish("long"), api.forge_sync):
        with pytest.raises(RemoteFailed):
            step()
    api.done("long")
    with pytest.raises(RemoteFailed):
        api.forge_sync()
    api.reopen("long")
    assert exchanged(ada) == [("out", "state")]
    (issue,) = site.issues()
    assert (issue.state, said(site, issue.number)) == ("open", ["Once"])
    assert (names(ada), notes(ada, "long"), ticket(ada, "long").held) == ([name], ["Once"], [])
    assert_at_rest(site, ada)


def test_a_clone_that_runs_in_between_makes_no_second_copy(site):
    ada, grace = site.clone(), site.clone("grace")
    ada.api().new("Ours")
    ada.api().comment("ours", "Once")
    for pattern in ("POST .*/issues$", "POST .*/comments"):

        def around(forward):
            exchanged(grace)
            return front.after(lambda: exchanged(grace))(forward)

        site.front.inject(pattern, around)
    ada.api().forge_publish("ours")
    (issue,) = site.issues()
    assert_at_rest(site, ada, grace)
    assert said(site, issue.number) == notes(grace, "ours") == ["Once"]
    assert names(grace) == ["Ours"]


def test_an_outdated_listing_takes_back_nothing(site):
    ada, grace, number = site.clone(), site.clone("grace"), site.open_issue("Old")
    exchanged(grace)

    def rename():
        grace.api().update("old", name="New")
        exchanged(grace)
        ada.git("fetch", "--quiet")

    site.front.inject(r"GET .*/issues\?", front.after(rename))
    exchanged(ada)
    assert (names(ada), site.issue(number).title) == (["New"], "New")


def test_another_clone_takes_over_once_a_claim_is_old(site, monkeypatch):
    ada, grace = site.clone(), site.clone("grace")
    ada.api().new("Ours")
    site.front.inject("POST", front.lose_request)
    with pytest.raises(RemoteFailed):
        ada.api().forge_publish("ours")
    assert exchanged(grace) == []
    monkeypatch.setattr(sending, "_LEASE", timedelta())
    assert exchanged(grace) == [("out", "new issue")]
    assert_at_rest(site, ada, grace)
    assert len(site.issues()) == 1


@pytest.mark.parametrize("fault", [front.rate_limit(), front.answer(401, "Bad credentials")])
def test_what_a_stopped_exchange_left_goes_out_from_any_clone(site, fault):
    ada, grace, number = site.clone(), site.clone("grace"), site.open_issue("Old")
    exchanged(ada)
    ada.api().comment("old", "One")
    ada.api().comment("old", "Two")
    site.front.inject("POST .*/comments", fault, skip=1)
    with pytest.raises(RemoteFailed):
        exchanged(ada)
    assert exchanged(grace) == [("out", "1 comment")]
    assert said(site, number) == ["One", "Two"]


def test_a_declined_write_holds_up_no_other_and_is_not_repeated(site):
    ada, number, warnings = site.clone(), site.open_issue("Old"), []
    exchanged(ada)
    ada.api().update("old", name="New")
    ada.api().comment("old", "Hello")
    site.front.inject("PATCH", front.answer(422, "No such title"))
    assert exchanged(ada) == [("out", "1 comment")]
    assert ada.api(warn=warnings.append).forge_sync().changes == []
    assert "No such title" in "".join(warnings)
    ada.api().forge_publish("old")
    assert site.issue(number).title == "New"


def test_a_deleted_issue_leaves_its_ticket(site):
    ada, number = site.clone(), site.open_issue("Old")
    exchanged(ada)
    site.delete_issue(number)
    ada.api().comment("old", "Hello")
    assert exchanged(ada) == [("in", "issue deleted")]
    assert_at_rest(site, ada)
    assert (ticket(ada, "old").state, site.issues()) == ("open", [])
    ada.api().forge_publish("old")
    assert said(site, site.issues()[0].number) == ["Hello"]
    assert_at_rest(site, ada)


def test_issues_that_change_between_pages_are_all_taken(site):
    ada, numbers = site.clone(), site.seed(104)

    def change():
        site.delete_issue(numbers[0])
        site.edit_issue(numbers[1], title="Edited")

    site.front.inject(r"GET .*/issues\?", front.after(change))
    assert "Issues read: 100\n" in ada.slop("forge", "sync").err
    exchanged(ada)
    taken = [name for name in names(ada) if name != "Issue 1"]
    assert taken == sorted(issue.title for issue in site.issues())


@pytest.mark.stress
@pytest.mark.parametrize("moment", [front.before, front.after])
def test_a_kill_at_any_request_loses_and_doubles_nothing(site, moment):
    ada, grace = site.clone(), site.clone("grace")
    api, running = ada.api(), []
    for step in count():
        number = site.open_issue(f"Theirs {step}")
        exchanged(ada)
        site.comment(number, "From them")
        api.update(f"theirs-{step}", name=f"Both {step}", labels=["ours"])
        api.comment(f"theirs-{step}", "From us")
        api.new(f"Ours {step}")
        api.comment(f"ours-{step}", "Once")
        api.done(f"ours-{step}")
        site.front.inject("", moment(lambda: os.kill(running[-1].pid, signal.SIGKILL)), skip=step)
        running.append(ada.spawn("forge", "publish", f"theirs-{step}", f"ours-{step}"))
        running[-1].communicate()
        site.front.heal()
        exchanged(grace)
        api.forge_publish([f"theirs-{step}", f"ours-{step}"])
        assert_at_rest(site, ada, grace)
        theirs, ours = site.issues()[2 * step :]
        assert (theirs.title, theirs.labels, ours.state) == (f"Both {step}", ["ours"], "closed")
        assert said(site, number) == ["From them", "From us"]
        assert sorted(notes(grace, f"theirs-{step}")) == ["From them", "From us"]
        assert said(site, ours.number) == notes(grace, f"ours-{step}") == ["Once"]
        assert len(names(grace)) == 2 * (step + 1)
        if running[-1].returncode == 0:
            break
    assert step > 8


@pytest.mark.stress
def test_clones_that_start_together_make_one_copy_of_everything(site):
    clones, number = [site.clone(), site.clone("grace")], site.open_issue("Theirs")
    for turn in range(4):
        site.comment(number, f"Theirs {turn}")
        clones[0].api().new(f"Ours {turn}")
        clones[0].api().comment(f"ours-{turn}", "Once")
        clones[0].git("push", "--quiet", "origin", "refs/slop/main")
        for process in [clone.spawn("forge", "publish", f"ours-{turn}") for clone in clones]:
            process.communicate()
            assert process.returncode in (0, 8)  # One may find the other at work.
        assert_at_rest(site, *clones)
    assert names(clones[1]) == sorted(issue.title for issue in site.issues())
    assert [said(site, issue.number) for issue in site.issues()[1:]] == [["Once"]] * 4
    assert notes(clones[1], "theirs") == said(site, number)
