from contextlib import contextmanager

import pytest

from gitslop.errors import Refused, RemoteFailed
from gitslop.tracker.code import scratch
from gitslop.tracker.review import approving, checks, landing, merging
from tests.support.landing import detail, state, verbs, work
from tests.support.world import finished


def approved(clone, name="login", **options):
    job = work(clone, name, **options)
    approving.approve(clone.api(actor="Grace"), job.id)
    return job


def main_of(remote):
    return remote.git("rev-parse", "main")


class TestCheck:
    def test_it_records_the_result_but_not_the_output(self, ada):
        job = work(ada)
        failed = ada.slop(
            "check", job.id, "--json", "--", "sh", "-c", "echo sec''ret; exit 3", code=1
        )
        assert "secret" in failed.err
        assert failed.json["passed"] is False
        ada.git("config", "slop.check", "test -f login-2 && true")
        assert "passed" in ada.slop("check", job.id).out
        first, second = detail(ada, job.id).checks
        assert (first.exit_code, first.commit, second.exit_code) == (3, job.head, 0)
        assert second.command == "slop.check"
        ada.git("grep", "-E", "secret|-f login", "refs/slop/main", code=1)

    @pytest.mark.parametrize("file", ["login-1", "untracked"])
    def test_it_does_not_vouch_for_a_work_tree_that_differs(self, ada, file):
        job = work(ada)
        (ada.path / file).write_text("changed")
        assert file in ada.slop("check", job.id, "--", "true", code=6).err
        assert detail(ada, job.id).checks == []
        assert checks.check(ada.api(), job.id, "test ! -e untracked", scratch=True).passed

    def test_nor_for_one_that_the_command_changed(self, ada):
        job = work(ada)
        with pytest.raises(Refused, match="after the command"):
            checks.check(ada.api(), job.id, "echo more >> login-1")

    def test_each_commit_in_a_scratch_worktree(self, ada):
        job = work(ada, commits=3)
        (ada.path / "login-1").write_text("uncommitted")
        command = "test ! -e litter && touch litter && test -f login-2"
        done = ada.json("check", job.id, "--each", "--", command, code=1)
        assert [(c["commit"], c["exit_code"]) for c in done["checks"]] == [
            *zip(job.commits, (1, 0, 0), strict=True)
        ]
        assert ada.git("status", "--porcelain") == "M login-1"
        assert len(ada.git("worktree", "list").splitlines()) == 1

    def test_a_reviewer_checks_the_head_under_review_wherever_they_stand(self, ada, grace):
        job = work(ada)
        grace.git("fetch", "origin", "+refs/slop/*:refs/slop-remote/*")
        done = checks.check(grace.api(), job.id, ["test", "-f", "login-2"])
        assert (done.passed, done.checks[0].commit) == (True, job.head)

    def test_bad_commands(self, ada):
        job = work(ada)
        assert "slop.check" in ada.slop("check", job.id, code=2).err
        assert "no-such-program" in ada.slop("check", job.id, "--", "no-such-program", code=2).err
        assert detail(ada, job.id).checks == []


class TestApprove:
    def test_not_by_the_actor_who_did_the_work(self, ada):
        job = work(ada, commits=0, review=False)
        ada.api().stop(job.id)
        agent = ada.api(actor="agent:Ada")
        agent.start(job.id)
        head = ada.commit()
        agent.review(job.id)
        assert "can't approve" in ada.slop("approve", job.id, "--as", "agent:Ada", code=6).err
        ada.slop("approve", job.id)
        approval = detail(ada, job.id).approval
        assert (approval.head, approval.approved, approval.by.kind) == (head, True, "human")

    def test_not_of_a_head_that_the_reviewer_has_not_heard_of(self, ada, grace):
        job = work(ada)
        grace.api().sync()
        head = ada.commit()
        ada.api().review(job.id)
        with pytest.raises(Refused, match="moved on"):
            approving.approve(grace.api(), job.id)
        approving.approve(grace.api(), job.id)
        assert detail(grace, job.id).approval.head == head

    def test_changes_send_it_back_with_the_text_in_the_next_pack(self, ada, grace):
        job = work(ada)
        grace.slop("approve", job.id, "--changes", " ", code=2)
        grace.slop("approve", job.id, "--changes", "-", input="Name the cookie")
        found = detail(grace, job.id)
        assert (found.state, found.review.branch, found.active_session) == ("open", "login", None)
        assert "Name the cookie" in ada.slop("start", job.id).out
        ada.api().review(job.id)
        with pytest.raises(Refused, match="isn't approved"):
            landing.land(ada.api(), job.id)


class TestLand:
    def test_it_says_all_that_is_missing(self, ada, remote):
        job, before = work(ada), main_of(remote)
        ada.git("config", "slop.check", "true")
        refusal = ada.slop("land", job.id, code=6).err
        assert "isn't approved" in refusal and "has no check" in refusal
        approving.approve(ada.api(actor="Grace"), job.id)
        checks.check(ada.api(), job.id)
        checks.check(ada.api(), job.id, "false")
        ada.git("config", "--unset", "slop.check")
        assert "latest check failed" in ada.slop("land", job.id, code=6).err
        assert main_of(remote) == before

    @pytest.mark.parametrize("push", [True, False])
    def test_later_commits_void_the_approval(self, ada, grace, push):
        job = approved(ada)
        ada.commit("Unreviewed")
        if push:
            ada.git("push", "origin", job.branch)
        with pytest.raises(Refused, match="an earlier head was"):
            landing.land((grace if push else ada).api(), job.id)

    def test_from_a_clone_that_never_had_the_branch(self, ada, grace, remote):
        job = approved(ada)
        following = ada.new("Next", blocked_by=[job.id])
        ada.api().sync()
        done = grace.json("land", job.id)
        assert (done["commit"], done["unblocked"]) == (job.head, [following])
        assert main_of(remote) == job.head
        assert grace.api().status().unpublished == 0
        ada.git("fetch")
        assert state(ada, job.id) == "done"
        assert verbs(ada, job.id).count("ticket.landed") == 1
        assert "already landed" in ada.slop("land", job.id, code=6).err

    def test_a_moved_base_is_merged_and_checked_first(self, ada, forge, remote):
        job = approved(ada)
        ada.git("config", "slop.check", "test ! -e poison")
        checks.check(ada.api(), job.id)
        before = forge.commit("Poison", {"poison": ""})
        with pytest.raises(merging.MergeFailsCheck):
            landing.land(ada.api(), job.id)
        assert (main_of(remote), state(ada, job.id)) == (before, "review")
        before = forge.revert(before)
        (ada.path / "login-1").write_text("uncommitted")
        commit = landing.land(ada.api(), job.id).commit
        assert remote.git("rev-parse", "main", "main^1", "main^2").split() == [
            commit,
            before,
            job.head,
        ]
        assert detail(ada, job.id).checks[-1].commit == commit
        assert ada.git("status", "--porcelain", "--branch").splitlines() == [
            "## login",
            " M login-1",
        ]

    def test_a_conflict_changes_nothing(self, ada, forge, remote):
        job = approved(ada)
        before, tracker = forge.commit("Rival", {"login-1": "rival\n"}), ada.tip()
        with pytest.raises(merging.MergeConflict, match="in login-1"):
            landing.land(ada.api(), job.id)
        assert (main_of(remote), ada.tip(), ada.git("status", "--porcelain")) == (
            before,
            tracker,
            "",
        )
        assert len(ada.git("worktree", "list").splitlines()) == 1

    def test_what_happens_during_the_check_is_heeded(self, ada, grace, forge, remote):
        job = approved(ada)
        ada.git("config", "slop.check", "true")
        checks.check(ada.api(), job.id)
        forge.commit()
        meanwhile = [forge.commit, lambda: approving.approve(grace.api(), job.id, changes="Wait")]

        def execute(argv, folder):
            meanwhile.pop(0)()
            return 0

        with pytest.raises(Refused, match="is open"):
            landing.land(ada.api(), job.id, execute=execute)
        assert "login-1" not in remote.git("ls-tree", "main")

    def test_clones_that_land_at_once_all_succeed(self, world, remote):
        clones = [world.clone(remote, f"clone-{n}") for n in range(3)]
        jobs = [approved(clone, f"job-{n}", commits=1) for n, clone in enumerate(clones)]
        started = [clone.spawn("land", job.id) for clone, job in zip(clones, jobs, strict=True)]
        for process in started:
            finished(process, 0)
        assert len(remote.git("ls-tree", "main").splitlines()) == 3

    def test_after_an_interrupted_land_it_only_closes(self, ada, grace, remote):
        job = approved(ada)
        grace.api().sync()
        ada.git("push", "origin", "login:main")
        assert landing.land(grace.api(), job.id).commit == job.head == main_of(remote)
        assert grace.api().status().unpublished == 0

    def test_a_remote_that_refuses_or_is_out_of_reach(self, ada, remote):
        job = approved(ada)
        ada.slop("land", job.id, "--offline", code=8)
        hook = remote.path / "hooks/update"
        hook.write_text('#!/bin/sh\n[ "$1" != refs/heads/main ] || { echo protected; exit 1; }\n')
        hook.chmod(0o755)
        with pytest.raises(RemoteFailed, match="protected"):
            landing.land(ada.api(), job.id)
        assert state(ada, job.id) == "review"

    def test_a_branch_without_commits(self, ada):
        job = approved(ada, commits=0)
        with pytest.raises(Refused, match="no commit that main lacks"):
            landing.land(ada.api(), job.id)

    def test_without_a_remote(self, solo):
        solo.commit("Begin", {"notes": "kept\n"})
        first, second = (approved(solo, name, push=False) for name in ("first", "second"))
        assert landing.land(solo.api(), first.id).commit == solo.git("rev-parse", "main")
        solo.git("switch", "main")
        (solo.path / "notes").write_text("uncommitted\n")
        (solo.path / "second-1").write_text("in the way\n")
        with pytest.raises(Refused, match="second-1"):
            landing.land(solo.api(), second.id)
        assert (solo.path / "second-1").read_text() == "in the way\n"
        (solo.path / "second-1").unlink()
        assert landing.land(solo.api(), second.id).commit == solo.git("rev-parse", "HEAD")
        assert solo.git("status", "--porcelain") == "M notes"
        assert state(solo, second.id) == "done"

    def test_from_a_linked_worktree_of_a_shallow_clone(self, world, remote, forge):
        forge.commit()
        lane = world.clone(remote, "shallow", "--depth=1").worktree("lane")
        job = approved(lane, commits=1)
        forge.commit()
        assert landing.land(lane.api(), job.id).commit == main_of(remote)


def test_a_scratch_worktree_comes_and_goes_while_no_fetch_runs(ada, monkeypatch):
    counts = []

    @contextmanager
    def no_fetch(workspace):
        counts.append(len(ada.git("worktree", "list").splitlines()))
        yield
        counts.append(len(ada.git("worktree", "list").splitlines()))

    workspace = ada.api()
    monkeypatch.setattr(scratch.exchange, "network_turn", no_fetch)
    with scratch.worktree(workspace, "HEAD"):
        pass
    assert counts == [1, 2, 2, 1]
