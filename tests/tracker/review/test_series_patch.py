"""Nothing that a branch or a setting says keeps a change out of `series --patch`."""

from tests.support.landing import work


def test_merges_and_submodules_show_what_they_change(ada):
    ada.commit("Attributes", {".gitattributes": "*.py -diff\n", "a.py": "one\n"})
    ada.git("push", "--quiet")
    work(ada, "job", 0, review=False, push=False)
    ada.commit("Plain", {"a.py": "in a commit\n"})
    for branch, path in (("x", "x"), ("y", "y"), ("z", "a.py")):
        ada.git("switch", "--quiet", "--create", branch, "main")
        ada.commit(branch, {path: "other\n"})
    ada.git("switch", "--quiet", "job")
    ada.git("merge", "--no-commit", "x", "y")
    ada.commit("Octopus", {"extra": "in an octopus\n"})
    ada.git("merge", "--no-commit", "--strategy=ours", "z")
    ada.commit("Merge", {"a.py": "in a merge\n"})
    ada.commit("Module", {".gitmodules": '[submodule "lib"]\npath=lib\nurl=./lib\nignore=all\n'})
    ada.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    ada.git("commit", "--quiet", "--message", "Point at it")
    ada.api().review("job")

    commits = ada.api().series("job", patch=True).commits
    lines = {line for commit in commits for line in commit.patch.splitlines()}
    assert {
        "+in a commit",
        "+in an octopus",
        "+in a merge",
        f"+Subproject commit {'1' * 40}",
    } <= lines
