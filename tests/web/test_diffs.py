"""What a review's page shows of the work."""

import os

import pytest

from gitslop.web.display import files
from tests.support.landing import work
from tests.web.conftest import Site


def lines(element, kind):
    return [row.one("code").raw_text for row in element.all(f".{kind}")]


def by_name(page):
    return {file.one("summary").one("code").text: file for file in page.all(".file")}


def link(page, words):
    return next(each["href"] for each in page.all("a") if each.text.startswith(words))


def path_of(page):
    return link(page, "All that would land").partition("?")[0]


def write(clone, contents):
    for name, content in contents.items():
        (clone.path / name).write_bytes(content)
    clone.git("add", "--all")


def begin(clone, contents, name="job"):
    """Put these files on main, and start a ticket on a branch."""
    write(clone, contents)
    clone.git("commit", "--quiet", "--allow-empty", "-m", "Base")
    clone.git("push", "--quiet", "origin", "main")
    clone.new(name, acceptance=["It **works**"])
    clone.git("switch", "--quiet", "--create", name)
    clone.api().start(name)


def submit(clone, name="job"):
    clone.git("commit", "--quiet", "--allow-empty", "-m", "Work")
    clone.git("push", "--quiet", "--force", "origin", name)
    clone.api().review(name)


def opened(clone, ref="job", **options):
    clone.api().sync()
    site = Site(clone, **options)
    return site, site.page(f"/review/{ref}")


def test_no_kind_of_change_is_hidden(ada, grace):
    moved = b"".join(b"line %d\n" % n for n in range(20))
    before = {"old": moved, "run.sh": b"ls\n", "gone": b"bye\n", "link": b"text\n", "dos": b"a\n"}
    begin(grace, before)
    grace.git("mv", "old", "new")
    grace.git("rm", "--quiet", "gone", "link")
    (grace.path / "run.sh").chmod(0o755)
    (grace.path / "link").symlink_to("/etc/hosts")
    added = {
        ".gitattributes": b"*.py -diff\n",
        "a.py": "x = '<script>'  # \u202e \u200b\ufe0f é\n".encode(),
        "nul.js": b"// \0\nrun()",
        "latin": b"caf\xe9\n",
        "wide": "hello\n".encode("utf-16"),
        "logo.png": b"\x89PNG\0\xff",
        "dos": b"a\r\n",
        "empty": b"",
        os.fsdecode(b"odd\xff"): b"1\n",
    }
    write(grace, added)
    grace.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    submit(grace)
    (ada.path / ".git/info/attributes").write_text("* -diff\n")
    ada.git("config", "diff.ignoreSubmodules", "all")
    ada.git("config", "core.fileMode", "false")
    site, page = opened(ada)
    shown = by_name(page)
    assert {name: (file.texts(".label"), lines(file, "added")) for name, file in shown.items()} == {
        ".gitattributes": (["new"], ["*.py -diff"]),
        "a.py": (["new"], ["x = '<script>'  # U+202E U+200BU+FE0F é"]),
        "dos": ([], ["aCR"]),
        "empty": (["new", "empty"], []),
        "gone": (["deleted"], []),
        "latin": (["new", "not UTF-8"], ["caf0xE9"]),
        "link": (["was a plain file, now a symbolic link"], ["/etc/hostsno newline at the end"]),
        "logo.png": (["new", "binary"], []),
        "nul.js": (["new"], ["// U+0000", "run()no newline at the end"]),
        "odd\\xff": (["new"], ["1"]),
        "old → new": (["renamed, unchanged"], []),
        "run.sh": (["was a plain file, now executable"], []),
        "vendor": (["new", "a submodule"], [f"Subproject commit {'1' * 40}"]),
        "wide": (["new", "UTF-16"], ["hello"]),
    }
    assert shown["a.py"].texts(".string") == ["'<script>'"]
    assert shown["a.py"].texts(".tag") == ["invisible characters"]
    assert page.one("#criteria").texts("strong") == ["works"]
    assert "The lines of 1 file aren't on this page" in page.one("#missing").text
    address = path_of(page)
    forced = site.page(address + link(shown["logo.png"], "Show it"))
    assert lines(forced, "added") == ["0x89PNGU+00000xFFno newline at the end"]


def test_what_has_no_room_is_named_and_has_pages_of_its_own(ada, grace, monkeypatch):
    monkeypatch.setattr(files, "LINES", 10)
    begin(grace, {})
    numbers = [str(n) for n in range(15)]
    write(grace, {"a": "\n".join([*numbers, ""]).encode(), "b": b"b\n", "c": b"c" * (17 << 20)})
    submit(grace)
    site, page = opened(ada)
    shown, address = by_name(page), path_of(page)
    assert lines(page, "added") == ["b"]
    assert shown["c"].commands() == [f"git cat-file blob {grace.git('rev-parse', 'HEAD:c')}"]
    first = site.page(address + link(shown["a"], "Show it"))
    second = site.page(address + first.one("#next")["href"])
    assert lines(first, "added") + lines(second, "added") == numbers


def test_a_hunk_that_begins_inside_a_string_has_the_right_colours(ada, grace):
    start = b'"""\n' + b"words\n" * 9 + b'"""\n'
    begin(grace, {"a.py": start})
    write(grace, {"a.py": start + b"import os\n"})
    submit(grace)
    site, page = opened(ada)
    assert (page.one(".added").texts(".keyword"), len(page.all(".kept"))) == (["import"], 3)
    address = path_of(page)
    assert len(site.page(address + link(page, "Show the whole file")).all(".kept")) == 11


def test_a_stack_shows_all_that_would_land_and_whose_it_is(ada, grace):
    below = work(grace, "parser", 1)
    work(grace, "docs", 1, on="parser")
    site, page = opened(ada, "docs")
    assert list(by_name(page)) == ["docs-1", "parser-1"]
    listed = [row.one("code").text for row in page.one("#commits").all("li")]
    assert listed == [commit.sha[:8] for commit in ada.api().series("docs").commits]
    assert page.one("#commits").one("ol").texts(".tag") == [f"work of {below.id[:8]} parser"]
    assert "which isn't approved" in page.one("#missing").text
    assert list(by_name(site.page(link(page, "Write parser 1")))) == ["parser-1"]
    assert not site.submit(page.one("#approve")).all("#land")


def test_a_merge_shows_what_was_changed_by_hand(ada, grace, forge):
    begin(grace, {})
    grace.commit("Own", {"own": "1\n"})
    forge.commit(files={"theirs": "2\n"})
    grace.git("pull", "--quiet", "--no-rebase", "--no-commit", "origin", "main")
    write(grace, {"slipped-in": b"3\n"})
    submit(grace)
    site, page = opened(ada)
    assert list(by_name(page)) == ["own", "slipped-in"]
    assert list(by_name(site.page(link(page, "Work")))) == ["slipped-in"]


def test_since_a_request_leaves_out_what_a_rebase_brought(ada, grace, forge):
    middle = "".join(f"{n}\n" for n in range(9))
    begin(grace, {"f": f"top\n{middle}end\n".encode()})
    write(grace, {"f": f"top\n{middle}first try\n".encode(), "kept": b"same\n"})
    submit(grace)
    site, page = opened(ada)
    site.submit(page.one("#request-changes"), changes="Try again")
    forge.commit(files={"f": f"new top\n{middle}new end\n", "other": "x\n"})
    grace.api().start("job")
    grace.git("fetch", "--quiet")
    grace.git("reset", "--quiet", "--hard", "origin/main")
    write(grace, {"f": f"new top\n{middle}second try\n".encode(), "kept": b"same\n"})
    submit(grace)
    site, page = opened(ada)
    since = site.page(link(page, "Since the request"))
    assert (lines(since, "removed"), lines(since, "added")) == (["first try"], ["second try"])
    assert "conflicts with main in f" in since.one("#remerged").text
    assert since.one("#request").one("p").text == "Try again"


def test_a_conflict_with_the_base_is_named_and_keeps_it_from_landing(ada, grace, forge):
    begin(grace, {"f": b"1\n", "g": b"1\n"})
    write(grace, {"f": b"ours\n", "g": b"ours\n", "h": b"ours\n"})
    submit(grace)
    forge.commit(files={"f": "theirs\n", "h/in-a-folder": "theirs\n"})
    forge.git("rm", "--quiet", "g")
    forge.git("commit", "--quiet", "-m", "Remove")
    forge.git("push", "--quiet")
    site, page = opened(ada)
    assert lines(page, "added") == ["ours"] * 3
    page = site.submit(page.one("#approve"))
    assert "conflicts with main in f, g, h" in page.one("#missing").text
    assert not page.all("#land")


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_shallow_or_partial_clone_fetches_what_it_needs(world, remote, grace, forge, option):
    remote.git("config", "uploadpack.allowFilter", "true")
    work(grace, "job", 1)
    forge.commit()
    clone = world.clone(remote, "thin", option)
    assert lines(opened(clone)[1], "added") == ["job 1"]


def test_a_head_that_was_not_pushed_can_only_be_sent_back(ada, grace):
    job = work(grace, "job", 1, push=False)
    page = opened(ada)[1]
    assert f"{job.head[:12]} isn't in this clone" in page.one("#absent").text
    assert [form["id"] for form in page.one("#verdict").all("form")] == ["request-changes"]


def test_a_read_only_console_shows_the_diff_and_the_commands(ada, grace):
    job = work(grace, "job", 1)
    page = opened(ada, read_only=True)[1]
    assert lines(page, "added") == ["job 1"]
    assert page.one("#verdict").all("form") == []
    assert any(each.endswith(f"--head {job.head[:12]}") for each in page.commands())
