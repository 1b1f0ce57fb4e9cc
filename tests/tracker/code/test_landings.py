import os
import shutil
import subprocess

import pytest

from gitslop.git.code.history import History
from gitslop.tracker.code import refresh
from gitslop.tracker.review import links
from tests.support.landing import LONG_AGO, detail, fetched_state, linked, state, verbs, work
from tests.support.world import sync_all

PULL_21 = "https://github.com/acme/shop/pull/21"


def by_merge(forge, job):
    forge.commit()
    return forge.merge(job.head)


def by_rebase(forge, job):
    forge.commit()
    return forge.pick(*job.commits)


def by_squash(forge, job):
    forge.commit()
    return forge.squash(job.head)


@pytest.mark.parametrize(
    ("how", "land"),
    [
        ("merge", by_merge),
        ("fast-forward", lambda forge, job: forge.fast_forward(job.head)),
        ("rebase", by_rebase),
        ("squash", by_squash),
    ],
)
def test_a_landing_closes_the_ticket_in_a_clone_that_never_had_the_branch(
    ada, grace, forge, how, land
):
    job = work(ada)
    ada.new("Next", blocked_by=[job.id])
    ada.api().sync()
    commit = land(forge, job)
    forge.commit("Later work")
    forge.git("push", "origin", "--delete", job.branch)

    grace.git("pull", "--rebase")

    assert [row.slug for row in grace.api().ready().ready] == ["next"]
    found = detail(grace, job.id)
    assert (found.state, found.landing.commit, found.landing.how) == ("done", commit, how)
    assert len(found.commits) == 2
    assert fetched_state(ada, job.id) == "done"
    sync_all(ada, grace)
    assert verbs(ada, job.id).count("ticket.landed") == 1
    assert detail(ada, job.id).conflicts == []
    assert [row.id for row in links.which(grace.api(), commit).tickets] == [job.id]


def test_a_squash_is_recognised_after_the_base_changed_the_lines_around_it(ada, grace, forge):
    lines = [f"line {n}\n" for n in range(9)]
    forge.commit("Add text", {"text": "".join(lines)})
    ada.git("pull")
    job = work(ada, commits=0, push=False, review=False)
    head = ada.commit("Edit", {"text": "".join([*lines[:5], "ours\n", *lines[6:]])})
    ada.git("push", "origin", job.branch)
    ada.api().review(job.id)
    forge.commit("Edit nearby", {"text": "".join(["top\n", *lines[:3], "theirs\n", *lines[4:]])})
    forge.squash(head)
    grace.git("fetch", "origin", "main", "+refs/slop/*:refs/slop-remote/*")
    assert (state(grace, job.id), fetched_state(ada, job.id)) == ("done", "done")


def test_a_squash_among_repeated_lines(ada, forge):
    forge.commit("Add text", {"text": "b\na\n"})
    ada.git("pull")
    job = work(ada, commits=0, review=False)
    ada.commit("Edit", {"text": "b\na\na\n"})
    ada.api().review(job.id)
    forge.commit("Edit too", {"text": "b\nc\nc\na\n"})
    forge.commit("A title", {"text": "b\nc\nc\na\na\n"})
    assert fetched_state(ada, job.id) == "done"


@pytest.mark.parametrize("merged_in", ["before review", "after review", "on the forge"])
@pytest.mark.parametrize(
    "theirs", ["a\nB\nc\nd\ne\n", "a\nb\nc\nD\ne\n"], ids=["clean", "conflict"]
)
def test_a_squash_of_a_branch_that_merged_the_base_in(ada, grace, forge, merged_in, theirs):
    forge.commit("Add text", {"text": "a\nb\nc\nd\ne\n"})
    ada.git("pull")
    job = work(ada, commits=1, review=False)
    ada.commit("Edit", {"text": "a\nb\nc\nours\ne\n"})
    ada.git("push", "origin", job.branch)
    forge.commit("Edit too", {"text": theirs})
    if merged_in != "before review":
        ada.api().review(job.id, mr=PULL_21)
    merger = forge.clone if merged_in == "on the forge" else ada
    merger.git("fetch")
    merger.git("switch", job.branch)
    merger.git("merge", "-Xours", "--no-edit", "origin/main")
    merger.git("push", "origin", job.branch, f"{job.branch}:refs/pull/21/head")
    if merged_in == "before review":
        ada.api().review(job.id, mr=PULL_21)
    forge.git("switch", "main")
    forge.commit()
    forge.squash(f"origin/{job.branch}", "Log in (#21)")
    forge.git("push", "origin", "--delete", job.branch)
    grace.api().sync()
    assert (state(grace, job.id), fetched_state(ada, job.id)) == ("done", "done")


def test_a_squash_of_a_head_that_was_pulled_without_the_base_that_it_merged(ada, forge):
    job = work(ada)
    forge.commit()
    forge.git("switch", job.branch)
    forge.git("merge", "--no-edit", "main")
    forge.git("push")
    ada.git("pull", "origin", job.branch)
    assert detail(ada, job.id).review.head == forge.git("rev-parse", "HEAD")
    forge.git("switch", "main")
    forge.squash(job.branch)
    assert fetched_state(ada, job.id) == "done"


@pytest.mark.parametrize("land", ["pick", "squash"])
def test_a_stacked_branch_may_land_without_the_one_below(ada, forge, land):
    below, above = work(ada, "below"), ada.new("Above")
    ada.git("switch", "-c", "above")
    ada.api().start(above)
    commits = [ada.commit(), ada.commit()]
    ada.git("push", "origin", "above")
    ada.api().review(above)
    forge.git("fetch")
    forge.git("cherry-pick", *(["--no-commit"] if land == "squash" else []), *commits)
    forge.git("commit", "--allow-empty", "-m", "A title")
    forge.git("push")
    assert (fetched_state(ada, above), state(ada, below.id)) == ("done", "review")


def test_a_rebase_may_arrive_over_several_fetches(ada, forge):
    job = work(ada)
    forge.commit()
    first = forge.pick(job.commits[0])
    assert fetched_state(ada, job.id) == "review"
    second = forge.pick(job.commits[1])
    assert fetched_state(ada, job.id) == "done"
    assert linked(ada, job.id) == [first, second]


@pytest.mark.parametrize("files", [{"login-2": "tidied\n"}, {"README": "more\n"}])
def test_the_squash_of_its_request_closes_it_though_the_maintainer_edited_it(ada, forge, files):
    forge.commit("Add a README", {"README": ""})
    ada.git("pull")
    job = work(ada, mr=PULL_21)
    forge.squash(job.head, "Log in (#21)", files)
    assert fetched_state(ada, job.id) == "done"


@pytest.mark.parametrize("command", [["sync"], ["start", "--next"]])
def test_commands_that_fetch_the_base_branch(ada, grace, forge, command):
    job = work(ada)
    ada.new("Next", blocked_by=[job.id])
    ada.api().sync()
    forge.squash(job.head)
    grace.slop(*command)
    assert state(grace, job.id) == "done"
    assert not (grace.path / ".git/FETCH_HEAD").exists()
    ada.git("fetch", "origin", "+refs/slop/*:refs/slop-remote/*")
    assert state(ada, job.id) == "done"


def test_news_of_the_review_may_come_after_the_landing(ada, grace, forge):
    job, other = work(ada), ada.new("Other")
    forge.squash(job.head, f"A title\n\nCloses {other}")
    grace.git("pull", "origin", "main")
    assert grace.api().status().counts["total"] == 0
    ada.git("push", "origin", "refs/slop/main")
    assert (fetched_state(grace, job.id), state(grace, other)) == ("done", "done")


def test_work_that_landed_before_the_review_was_asked_for(ada, forge):
    job = work(ada, commits=0, review=False)
    head = ada.commit(f"Do it\n\nSlop-Ticket: {job.id}")
    ada.git("push", "origin", job.branch)
    forge.merge(head)
    assert fetched_state(ada, job.id) == "in_progress"
    ada.api().review(job.id)
    assert state(ada, job.id) == "done"


def test_work_committed_before_the_claim(ada, forge):
    ticket = ada.new("Login")
    ada.git("switch", "-c", "login")
    head = ada.commit()
    ada.git("push", "origin", "login")
    ada.api().start(ticket)
    ada.api().review(ticket)
    forge.squash(head)
    assert fetched_state(ada, ticket) == "done"


def test_without_a_remote_the_local_base_branch_counts(solo):
    solo.commit("Begin")
    job = work(solo, push=False)
    solo.commit("One more, after the review")
    solo.git("switch", "main")
    solo.git("merge", "--squash", job.branch)
    solo.git("commit", "-m", "A title")
    assert state(solo, job.id) == "done"


def test_the_base_branch_is_a_shared_setting(ada, grace):
    ada.git("push", "origin", "main:release")
    ada.slop("config", "base_branch", "release")
    job = work(ada)
    ada.git("push", "origin", "login:main")
    assert state(ada, job.id) == "review"
    ada.git("push", "origin", "login:release")
    grace.api().sync()
    assert state(grace, job.id) == "done"


def test_code_on_origin_and_tickets_on_a_private_remote(world, remote, forge):
    private = world.repository("private.git", "--bare")
    clone = world.clone(remote, "clone", init=False)
    clone.git("remote", "add", "private", private.path)
    clone.api().init(remote="private", install_hooks=False)
    job = work(clone)
    forge.squash(job.head)
    clone.api().sync()
    assert state(clone, job.id) == "done"


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_shallow_and_partial_clones(world, remote, ada, forge, option):
    remote.git("config", "uploadpack.allowFilter", "true")
    forge.commit()
    job = work(ada)
    slim = world.clone(remote, "slim", option)
    forge.squash(job.head)
    slim.api().sync()
    assert state(slim, job.id) == "done"


def test_keywords_close_from_any_live_state(ada, forge):
    tickets = [ada.new(name) for name in "abcde"]
    ada.api().draft(tickets[0])
    ada.api().start(tickets[1])
    ada.api().drop(tickets[3], reason="No")
    a, b, c, d, e = tickets
    commit = forge.commit(f"Tidy\n\nCloses {a}\nfixes: {b[:8]}\nResolves {c}, {d}.\nSee {e}")
    ada.git("fetch")
    assert [state(ada, id) for id in tickets] == ["done", "done", "done", "dropped", "open"]
    assert detail(ada, b).landing.commit == commit
    assert linked(ada, e) == [commit]


def test_an_imported_id_closes_only_in_commits_after_the_import(ada, forge):
    lines = "".join(
        f'{{"id": "bd-{n}", "title": "Job {n}", "status": "open", "priority": 2,'
        ' "created_at": "2019-01-01T00:00:00Z", "updated_at": "2019-01-01T00:00:00Z"}\n'
        for n in (1, 12)
    )
    (ada.path / "issues.jsonl").write_text(lines)
    ada.slop("import", "issues.jsonl", "--from", "beads")
    forge.git("commit", "--allow-empty", "-m", "Fixes bd-1", env=LONG_AGO)
    forge.commit("Fixes BD-12")
    assert (fetched_state(ada, "bd-1"), state(ada, "bd-12")) == ("open", "done")


class TestWhatClosesNothing:
    @pytest.mark.parametrize("land", ["merge", "pick", "squash"])
    @pytest.mark.parametrize("one_file", [False, True])
    def test_only_some_of_the_commits(self, ada, grace, forge, land, one_file):
        job = work(ada, commits=0, review=False)
        commits = [
            ada.commit(f"Step {n} of {job.id}", {"a" if one_file else f"a{n}": f"{n}\n"})
            for n in range(3)
        ]
        ada.git("push", "origin", job.branch)
        ada.api().review(job.id, mr=PULL_21)
        forge.commit()
        if land == "pick":
            forge.pick(*commits[:2])
        else:
            getattr(forge, land)(commits[1], f"Log in (#21)\n\nSlop-Ticket: {job.id}")
        forge.git("push", "origin", "--delete", job.branch)
        assert (fetched_state(ada, job.id), fetched_state(grace, job.id)) == ("review", "review")

    def test_a_keyword_in_the_first_of_the_commits(self, ada, forge):
        job = work(ada, commits=0, review=False)
        first = ada.commit(f"Fixes {job.id}")
        ada.commit()
        ada.git("push", "origin", job.branch)
        ada.api().review(job.id)
        forge.commit()
        forge.pick(first)
        assert fetched_state(ada, job.id) == "review"
        assert "more work is to land" in ada.slop("status").out

    def test_only_what_was_committed_after_the_start(self, ada, forge):
        ada.git("switch", "-c", "login")
        ada.commit("Before")
        ada.api().start(ticket := ada.new("Login"))
        after = ada.commit("After")
        ada.git("push", "origin", "login")
        ada.api().review(ticket)
        forge.pick(after)
        assert fetched_state(ada, ticket) == "review"

    def test_the_reviewed_head_without_what_was_pushed_after_it(self, ada, grace, forge):
        job = work(ada)
        ada.commit("One more")
        ada.git("push", "origin", job.branch)
        forge.merge(job.head)
        grace.api().sync()
        assert (state(grace, job.id), fetched_state(ada, job.id)) == ("review", "review")

    def test_another_branch_or_the_local_base(self, ada):
        job, other = work(ada), ada.new("Other")
        ada.git("switch", "main")
        ada.git("merge", job.branch)
        ada.commit(f"Closes {other}")
        ada.git("push", "origin", "main:staging")
        ada.api().sync()
        assert (fetched_state(ada, job.id), state(ada, other)) == ("review", "open")

    @pytest.mark.parametrize("has_head", [True, False])
    def test_the_same_lines_at_another_place_in_the_file(self, ada, grace, forge, has_head):
        text = "{}def one():\n    pass\n\n\n{}def two():\n    pass\n".format
        forge.commit("Add code", {"code": text("", "")})
        ada.git("pull")
        job = work(ada, commits=0, review=False)
        ada.commit("Cache one", {"code": text("@cache\n", "")})
        ada.api().review(job.id, mr=PULL_21)
        forge.commit("Cache two", {"code": text("", "@cache\n")})
        assert fetched_state(ada if has_head else grace, job.id) == "review"

    def test_another_request(self, ada, forge):
        job = work(ada, mr=PULL_21)
        headless = work(ada, "headless", commits=0, mr=PULL_21.replace("21", "31"))
        forge.commit("Other work (#2)")
        forge.commit("Merge pull request #3 from acme/other")
        forge.commit("Prepare for the login (#21)")
        assert (fetched_state(ada, job.id), state(ada, headless.id)) == ("review", "review")

    @pytest.mark.parametrize("below", ["nothing", "unpushed main", "another ticket"])
    def test_a_branch_with_no_commits_of_its_own(self, ada, below):
        ticket = ada.new("Empty")
        if below == "unpushed main":
            ada.commit()
        elif below == "another ticket":
            work(ada)
        ada.git("switch", "-c", "empty")
        ada.api().start(ticket)
        ada.api().review(ticket)
        ada.git("switch", "--detach")
        ada.commit()
        ada.git("push", "origin", "HEAD:main")
        assert fetched_state(ada, ticket) == "review"

    def test_a_branch_that_was_only_brought_up_to_a_newer_base(self, ada, forge, remote):
        ticket = ada.new("Empty")
        ada.git("switch", "-c", "empty")
        ada.api().start(ticket)
        forge.commit()
        ada.git("pull", "--ff-only", remote.path, "main")  # This leaves origin/main behind.
        ada.api().review(ticket)
        assert fetched_state(ada, ticket) == "review"

    def test_other_work_on_the_base_branch_where_the_review_was_asked_for(
        self, world, remote, hooked
    ):
        ticket = hooked.new("Empty")
        hooked.api().start(ticket)
        hooked.api().review(ticket)
        teammate = world.clone(remote, "teammate", hooks=True)
        teammate.commit("Something else")
        teammate.git("push")
        assert "Slop-Ticket" not in teammate.git("log", "-1")
        assert fetched_state(hooked, ticket) == "review"

        hooked.git("switch", "-c", "late")
        head = hooked.commit("The work, after all")
        assert hooked.api().review(ticket).head == head

    def test_a_branch_that_was_only_set_on_a_colleagues(self, ada, forge):
        ticket = ada.new("Empty")
        ada.api().start(ticket)
        forge.git("switch", "-c", "theirs")
        theirs = forge.clone.commit()
        forge.git("push", "origin", "theirs")
        ada.git("fetch")
        ada.git("switch", "-c", "empty", "origin/theirs")
        ada.api().review(ticket)
        forge.git("push", "origin", f"{theirs}:main")
        assert fetched_state(ada, ticket) == "review"

    @pytest.mark.parametrize("land", ["merge", "squash"])
    def test_an_old_landing_of_a_reopened_ticket(self, ada, forge, land):
        job = work(ada, mr=PULL_21)
        getattr(forge, land)(job.head, f"Log in (#21)\n\nCloses {job.id}")
        assert fetched_state(ada, job.id) == "done"
        ada.api().reopen(job.id)
        shutil.rmtree(ada.path / ".git/slop")
        assert state(ada, job.id) == "open"
        ada.api().start(job.id)
        ada.api().review(job.id, mr=PULL_21)
        forge.commit()
        assert fetched_state(ada, job.id) == "review"
        head = ada.commit("The second round")
        ada.git("push", "origin", job.branch)
        ada.api().review(job.id)
        forge.merge(head)
        assert fetched_state(ada, job.id) == "done"

    @pytest.mark.parametrize("closed_by", ["its landing", "hand"])
    def test_a_close_by_a_clone_that_has_not_heard_of_the_reopening(
        self, ada, grace, forge, closed_by
    ):
        job = work(ada)
        grace.api().sync()
        if closed_by == "hand":
            ada.api().done(job.id)
        forge.merge(job.head)
        assert fetched_state(ada, job.id) == "done"
        ada.api().reopen(job.id)
        grace.git("pull", "origin", "main")
        grace.api().status()
        sync_all(grace, ada)
        assert (state(ada, job.id), state(grace, job.id)) == ("open", "open")

    def test_a_commit_older_than_the_ticket(self, ada, forge):
        ticket = ada.new("Login")
        forge.git("commit", "--allow-empty", "-m", f"Closes {ticket}", env=LONG_AGO)
        forge.commit()
        assert fetched_state(ada, ticket) == "open"


def test_a_revert_is_noted_once_and_shown_until_it_is_undone(ada, grace, forge):
    job = work(ada)
    landing = forge.merge(job.head)
    ada.api().sync()
    revert = forge.revert(landing, "-m1")
    sync_all(ada, grace)
    assert detail(grace, job.id).landing.reverted_by == revert
    assert verbs(grace, job.id).count("landing.reverted") == 1
    assert f"reverted by {revert[:12]}" in grace.slop("status").out
    forge.revert(revert)
    ada.git("fetch")
    assert ada.api().status().problems == []


def test_a_scan_walks_the_history_as_often_for_many_closes_as_for_one(ada, forge, monkeypatch):
    walks, between = [], History.between
    monkeypatch.setattr(History, "between", lambda *given: walks.append(1) or between(*given))

    def walks_to_close(names):
        tickets = [ada.api().new(name).id for name in names]
        commits = [forge.commit(f"Work\n\nCloses {id}") for id in tickets]
        ada.git("fetch")
        walks.clear()
        assert [detail(ada, id).landing.commit for id in tickets] == commits
        return len(walks)

    assert walks_to_close(["One"]) >= walks_to_close(["Two", "Three", "Four", "Five"]) > 0


def test_a_revert_that_was_squashed_to_its_title(ada, forge):
    job = work(ada)
    forge.squash(job.head, "Log in (#21)")
    revert = forge.commit('Revert "Log in" (#22)')
    ada.git("fetch")
    assert detail(ada, job.id).landing.reverted_by == revert


def test_a_revert_within_the_tickets_own_series_is_not_one_of_its_landing(ada, forge):
    job = work(ada, review=False)
    ada.git("revert", "--no-edit", "HEAD")
    ada.git("push", "origin", job.branch)
    ada.api().review(job.id)
    forge.merge(f"origin/{job.branch}")
    assert fetched_state(ada, job.id) == "done"
    assert detail(ada, job.id).landing.reverted_by is None


def test_a_read_needs_no_identity_and_never_waits_for_a_writer(ada, forge):
    job = work(ada)
    forge.merge(job.head)
    ada.git("fetch")
    with ada.api().store.locked():
        assert ada.show(job.id)["state"] == "review"
    assert ada.json("show", job.id, env={"HOME": os.devnull})["ticket"]["state"] == "done"


def test_nothing_is_run_or_read_while_the_base_stands_still(ada, monkeypatch):
    work(ada)
    tracker = ada.api()
    tracker.status()
    monkeypatch.setattr(subprocess, "Popen", None)
    monkeypatch.setattr(refresh, "scan", None)
    assert tracker.status().counts["review"] == 1


def test_a_damaged_scan_position_is_rebuilt(ada, forge):
    job = work(ada)
    forge.merge(job.head)
    ada.git("fetch")
    (ada.path / ".git/slop/scan.jsonl").write_text('{"tips": ')
    assert state(ada, job.id) == "done"


def test_a_squash_of_every_kind_of_change(ada, grace, forge):
    files = {"old name": "text\n", "becomes-a-folder": "", "tool": "", "deep/er/gone": "x\n"}
    forge.commit("Add files", files)
    ada.git("pull")
    job = work(ada, commits=0, review=False)
    ada.git("mv", "old name", "nouveau é")
    ada.git("rm", "becomes-a-folder", "deep/er/gone")
    ada.git("update-index", "--chmod=+x", "tool")
    ada.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},submodule")
    ada.commit("Rearrange", {"becomes-a-folder/picture": "\0one"})
    head = ada.commit("Redraw", {"becomes-a-folder/picture": "\0two"})
    ada.git("push", "origin", job.branch)
    ada.api().review(job.id)
    for revision, expected in ((f"{head}~", "review"), (head, "done")):
        forge.git("fetch")
        tree, begin = f"{revision}^{{tree}}", f"{head}~2"
        squash = forge.git("commit-tree", tree, "-p", begin, "-m", "A title")
        forge.git("push", "--force", "origin", f"{squash}:main")
        grace.git("fetch", "origin", "main", "+refs/slop/*:refs/slop-remote/*")
        assert state(grace, job.id) == expected


def test_a_scan_does_not_walk_back_to_a_waiting_review_each_time(ada, forge, monkeypatch):
    job = work(ada)
    forge.commit()
    assert fetched_state(ada, job.id) == "review"
    monkeypatch.delattr(History, "fork")
    forge.commit()
    assert fetched_state(ada, job.id) == "review"


def test_a_squash_of_work_whose_fork_was_hidden_in_a_shallow_clone(world, remote, forge):
    side = forge.commit("Side")
    forge.git("push", "--force", "origin", f"{side}:refs/heads/side", f"{side}~:main")
    forge.git("reset", "--hard", "HEAD~")
    fork = forge.commit("The fork")
    forge.git("push", "origin", f"{fork}:refs/heads/fork")
    forge.commit("One")
    forge.commit("Two")
    forge.merge(side)
    # It sees main's older commits through the side branch, but not that main has the fork.
    slim = world.clone(remote, "slim", "--depth=3", "--no-single-branch")
    job = work(slim, on=f"{side}~", review=False)
    slim.git("merge", "--no-edit", fork)
    slim.git("push", "origin", job.branch)
    slim.api().review(job.id)
    forge.commit()
    assert fetched_state(slim, job.id) == "review"

    slim.git("fetch", "--unshallow")
    forge.squash(f"origin/{job.branch}")
    assert fetched_state(slim, job.id) == "done"
