"""Submodules, `.worktreeinclude` and `slop.run.setup`, in lanes and in scratch worktrees."""

import shutil
from pathlib import Path

import pytest

from gitslop.git.worktrees.preparing import SetupFailed
from gitslop.runner.worktrees import Worktree
from gitslop.tracker.review import approving, checks, landing
from tests.runner.stage import branch, failures, files, worktrees
from tests.support.landing import work

TICKET = "t-0123456789ab"
FROM_FILES = ("-c", "protocol.file.allow=always")


@pytest.fixture(autouse=True)
def tools_for_submodules(stage):
    for tool in ("basename", "sed", "uname"):
        (stage.bin / tool).symlink_to(shutil.which(tool, path="/usr/bin:/bin"))


def add_submodule(clone, name, source):
    clone.git(*FROM_FILES, "submodule", "--quiet", "add", source, name)
    clone.git("commit", "--quiet", "-m", f"Add {name}")


@pytest.fixture
def project(world, ada):
    """It has `lib`, which has `deep`. Their remotes are gone, so only the clone has them."""
    deep, lib = world.repository("deep"), world.repository("lib")
    deep.commit("Deep", {"d": "1"})
    add_submodule(lib, "deep", str(deep.path))
    add_submodule(ada, "lib", str(lib.path))
    ada.git(*FROM_FILES, "submodule", "--quiet", "update", "--init", "--recursive")
    for each in (deep, lib):
        shutil.rmtree(each.path)
    ada.git("config", "submodule.recurse", "true")
    return with_included_files(ada)


def with_included_files(clone):
    lists = {".gitignore": ".env\n*.key\nbuilt/\n", ".worktreeinclude": "\ufeff.env\r\nnotes\r\n"}
    clone.commit("Ignore", lists)
    clone.git("push", "--quiet", "--no-recurse-submodules")
    for name in (".env", "other.key", "notes"):
        (clone.path / name).write_text("private")
    clone.git("config", "slop.run.setup", "mkdir built && cat .env > built/out && touch stamp")
    return clone


def opened(clone):
    worktree = Worktree.open(clone.api(), TICKET, "lane", "main")
    assert worktree.prepare(checks.show_output, "main") is None
    return worktree


def test_check_and_land_get_a_whole_worktree(project, grace, remote):
    (project.path / "notes").unlink()
    job = work(project)
    project.git("config", "slop.check", "test -e lib/deep/d -a -s built/out -a ! -e other.key")
    settings = project.git("config", "--list", "--local")
    assert checks.check(project.api(), job.id, each=True).passed
    approving.approve(project.api(actor="Grace"), job.id)
    grace.git("pull", "--quiet")
    grace.commit("Newer", {"newer": "1"})
    grace.git("push", "--quiet")
    assert landing.land(project.api(), job.id).ticket.state == "done"
    assert not {".env", "built", "stamp"} & {*files(remote)}
    assert (worktrees(project), project.git("config", "--list", "--local")) == ([], settings)


def test_a_lane_is_prepared_once_and_goes_unless_it_holds_work(project):
    opened(project)
    lane = opened(project)  # The set-up would fail a second time.
    there = {each.name for each in lane.path.iterdir()}
    assert {".env", "built", "stamp"} <= there and not {"other.key", "notes"} & there
    assert lane.is_all_committed(finished=False)

    (lane.path / "built/mine").write_text("hours of work")
    assert lane.changes(ignored=True) == ["!! built/"]
    project.git("-C", lane.path / "lib/deep", "commit", "--allow-empty", "-m", "Only here")
    lane.git("config", "submodule.lib.ignore", "all")
    assert not lane.is_all_committed(finished=True)


def test_a_lane_follows_its_clone_when_that_moves_but_not_a_copy(world, project):
    project.git("config", "slop.run.setup", "pwd > stamp")
    first = opened(project)
    (first.path / "draft").write_text("unfinished")
    before = project.path
    project.path = Path(shutil.copytree(before, world.root / "copy", symlinks=True))
    copied = opened(project)
    assert not (copied.path / "draft").exists() and copied.remove()

    project.path = before.rename(world.root / "moved")
    lane = opened(project)
    assert "?? draft" in lane.changes() and (lane.path / "lib/deep/d").exists()
    assert (lane.path / "stamp").read_text() == f"{lane.path}\n"
    assert worktrees(project) == [lane.path] and not lane.remove()


def test_a_committed_copy_is_never_pushed(stage, ada, remote):
    id = with_included_files(ada).new("Careless")
    script = """
        case $n in
        1) git add -f .env; git commit -qm Oops; git rm -q --cached .env; git commit -qm Undo;;
        *) git reset -q origin/main; touch a; git add a; git commit -qm A;;
        esac"""
    stage.agent(ada, script, check="test -s .env")
    assert stage.run(ada) == ["review"]
    assert failures(ada, id) == ["a file from .worktreeinclude was committed"]
    assert remote.git("log", "--format=%s", branch(ada, id), "--", ".env") == ""
    assert worktrees(ada) == []


def test_a_later_worktree_knows_of_a_copy_that_an_earlier_one_committed(ada):
    lane = opened(with_included_files(ada))
    lane.git("add", "--force", ".env")
    lane.git("commit", "-m", "Oops")
    assert lane.remove()
    assert opened(ada).leaked("main") == [".env"]


def test_no_file_is_copied_through_a_link_or_to_where_git_would_add_it(world, ada):
    ada.git("switch", "--quiet", "-c", "lane")
    (world.root / "outside").mkdir()
    (ada.path / "keys").symlink_to(world.root / "outside")
    ada.git("add", "keys")
    ada.commit("Link", {".gitignore": "*.key\n"})
    ada.git("switch", "--quiet", "main")
    (ada.path / "keys").mkdir()
    for name in (".gitignore", ".worktreeinclude", ".env", "keys/a.key", ":b.key"):
        (ada.path / name).write_text(".env\n*.key\n")
    lane = opened(ada)
    assert (lane.path / ":b.key").exists() and not (lane.path / ".env").exists()
    assert list((world.root / "outside").iterdir()) == []


@pytest.mark.parametrize(("command", "said"), [("exit 3", "code 3"), ("rm a", "changed a")])
def test_a_failed_setup_is_no_failed_check_and_blames_only_a_branch_with_work(ada, command, said):
    ada.commit("A", {"a": "1"})
    ada.git("config", "slop.run.setup", command)
    id = ada.new("Task")
    with pytest.raises(SetupFailed, match=said):
        checks.check(ada.api(), id, "true", scratch=True)
    assert (ada.show(id)["checks"], worktrees(ada)) == ([], [])
    lane = Worktree.open(ada.api(), TICKET, "lane", "main")
    with pytest.raises(SetupFailed, match=said):
        lane.prepare(checks.show_output, "main")
    lane.git("commit", "--allow-empty", "-m", "Work")
    assert said in lane.prepare(checks.show_output, "main")
    assert lane.changes() == []


def test_the_next_job_removes_the_scratch_worktree_of_a_killed_one(ada):
    id = ada.new("Task")
    killed = ada.spawn("check", id, "--each", "--", "kill -9 $PPID")
    killed.communicate()
    (left,) = worktrees(ada)
    assert left.exists()
    checks.check(ada.api(), id, "true")
    assert worktrees(ada) == [] and not left.parent.exists()
