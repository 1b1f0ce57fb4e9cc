"""The product's main job, with the installed program and its hooks."""

from pathlib import Path

from tests.support.world import Clone

DEMO = Path(__file__).parents[1] / "docs" / "demo.sh"


def test_the_demo_tells_the_story(world):
    output = world.at().run("sh", DEMO, env={"TMPDIR": str(world.root)}).out
    root = Path(output.split()[-1])
    ada, grace, remote = (Clone(world, root / name) for name in ("ada", "grace", "remote.git"))

    fetched = output.partition("git fetch")[2].partition("## 4")[0]
    for news in ("coder (agent)", "Rows work; quoting is next", "Encode rows as CSV", "[x]"):
        assert news in fetched
    assert fetched.count("Quote commas") == 2  # The plan's step, and the commit.

    for clone in (ada, grace):
        encoder, button = clone.show("write-the-encoder"), clone.show("add-the-download-button")
        assert (encoder["state"], encoder["review"]["mr"]) == (
            "done",
            "https://forge.example/shop/pull/1",
        )
        shas = [commit["sha"] for commit in encoder["commits"]]
        assert shas == ada.git("rev-list", "--reverse", "main..encoder").split()
        assert (button["labels"], button["priority"], button["conflicts"]) == (["ui"], 1, [])
        assert clone.ready() == ["add-the-download-button"]
        assert clone.git("status", "--porcelain", "--ignored") == ""
        assert clone.tip() == remote.tip()
    assert ada.git("log", "-1", "--format=%(trailers:key=Slop-Ticket,valueonly)") == encoder["id"]
    assert remote.git("for-each-ref", "--format=%(refname)").split() == [
        "refs/heads/encoder",
        "refs/heads/main",
        "refs/slop/main",
    ]
    for repository in (ada, grace, remote):
        assert repository.git("fsck", "--strict") == ""


def test_the_tracker_leaves_head_branches_index_and_work_tree_alone(ada):
    ada.commit("Tracked", {"tracked.txt": "one"})
    (ada.path / "tracked.txt").write_text("staged")
    ada.git("add", "tracked.txt")
    (ada.path / "tracked.txt").write_text("unstaged")

    def state():
        files = [*ada.path.glob("*.*"), ada.path / ".git/index", ada.path / ".git/HEAD"]
        contents = {path: path.read_bytes() for path in files if path.is_file()}
        return contents, ada.git("branch", "-v"), (ada.path / ".git/FETCH_HEAD").exists()

    before = state()
    for command in (
        "init",
        "new A",
        "start a",
        "plan a Go",
        "review a",
        "done a",
        "sync",
        "status",
    ):
        ada.slop(*command.split())
    assert state() == before
