import pytest

from gitslop.git.code import forges
from gitslop.model.text import messages

A, B = "t-7k2m9x", "t-4qhd3b7k2m9x"


@pytest.mark.parametrize(
    ("message", "closed"),
    [
        (f"Closes {A}", {A}),
        (f"Log in (FIXES {A.upper()})\r\n", {A}),
        (f"Log in\n\n* Resolves: {A}, {B} and bd-1.2\r\n", {A, B, "bd-1.2"}),
        (f"Fixes {A}, {B} is next", {A}),
        (f"Closes {A}, closes {B}", {A, B}),
        (f"Fix {A}", set()),
        (f"Prefixes {A}; partially fixes {B}", set()),
        (f"Fixes\n\n{A}", set()),
        (f"Fixes the crash in {A}", set()),
        (f'Revert "Closes {A}"\n\nFixes {B}', {B}),
        (f"Don't crash on no input (fixes {A})", {A}),
        (f"Accept no input\nFixes {A}", {A}),
        (f"It can't hang now. Closes {A}. Is that all?", {A}),
        (f"Check if the file exists, fixes {A}", {A}),
        (f"No longer fixes {A}", set()),
        (f"This neither fixes {A} nor closes {B}", set()),
        (f"Tidy\n\nThis change no longer\nresolves {A}", set()),
        (f"Maybe fixes {A}\n\nProbably, fixes {B}", set()),
        (f"Fixes {A}?", set()),
        (f"Fixes {A} (partially)", set()),
        (f"Fixes {A}, but only on Linux", set()),
        (f"Not sure whether this fixes {A}", set()),
        (f"Support partial refunds (fixes {A})", {A}),
        (f"Remove the TODO list, closes {A}", {A}),
        (f"- [x] Fixes {A}\n- [ ] Fixes {B}", {A}),
        (f"Not yet: closes {A}\n\n<!-- Fixes {B} -->", set()),
        (f"Fixes {A} (part 1 of 3)", set()),
        (f"Prepare for the patch that fixes {A}", set()),
        (f"WIP: fixes {A}", set()),
        (f"The next commit closes {A}", set()),
        ("Fixes other/lib#24 and #3", {"other/lib#24", "#3"}),
        ("Fixes https://github.com/a/b/issues/2.", {"https://github.com/a/b/issues/2"}),
    ],
)
def test_closing_keywords(message, closed):
    assert messages.closed_names(message) == closed


def test_a_handle_is_a_whole_word():
    found = messages.names(f"Merge slop/{A}-login; no{B}, {B}x, t-7k2m and PROJ-12 in 2027")
    assert {name for name in found if messages.is_handle(name)} == {A}
    assert "proj-12" in found and not {"2027", "merge"} & found


@pytest.mark.parametrize(
    ("message", "number"),
    [
        ("Merge pull request #21 from acme/login\n\nLog in (#3)", 21),
        ("Log in (#3) (#21)\n\nBody (#4)", 21),
        ("Merge branch 'login' into 'main'\n\nLog in\n\nSee merge request acme/shop!21", 21),
        ("Merge pull request 'Log in' (#21) from login into main", 21),
        ("Merged in login (pull request #21)", 21),
        ("Merged PR 21: Log in", 21),
        ("Pull request #21: Log in", 21),
        ("Follow up on #21", None),
        ("Log in\n\nAs in (#21)", None),
        ('Revert "Log in (#21)"', None),
    ],
)
def test_merge_messages_of_forges(message, number):
    assert messages.merged_request(message) == number


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("fix: log in", "fix: log in\n\n{}\n"),
        (
            "Log in\n\nNote: this is prose\nthat goes on\n",
            "Log in\n\nNote: this is prose\nthat goes on\n\n{}\n",
        ),
        (
            "Log in\n\nAcked-by: Grace\n\n# A comment\n",
            "Log in\n\nAcked-by: Grace\n{}\n\n# A comment\n",
        ),
        ("\n# A comment\n", None),
        (f"Log in\n\nslop-ticket: {A}\n", None),
    ],
)
def test_where_the_trailer_goes(message, expected):
    assert messages.with_trailer(message, B, "#") == (
        expected and expected.format(f"Slop-Ticket: {B}")
    )


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://me:p%40ss@github.com/acme/shop.git/", "https://github.com/acme/shop"),
        ("http://forge.example:3000/acme/shop?token=x", "http://forge.example:3000/acme/shop"),
        ("ssh://git@ssh.github.com:443/acme/shop.git", "https://github.com/acme/shop"),
        ("git@gitlab.com:acme/sub/shop.git", "https://gitlab.com/acme/sub/shop"),
        ("work:acme/shop.git", None),
        ("/srv/git/shop.git", None),
        ("../shop.v1:2.git", None),
        ("file:///srv/git/shop.git", None),
    ],
)
def test_web_addresses(url, address):
    assert forges.web_address(url) == address


def test_a_request_of_another_repository_has_no_number_here():
    shop = "https://gitlab.com/acme/shop"
    assert forges.request_number(f"{shop}/-/merge_requests/21/diffs", shop) == 21
    assert forges.request_number("https://gitlab.com/acme/docs/-/merge_requests/21", shop) is None


@pytest.mark.parametrize(
    ("address", "page"),
    [
        ("https://github.com/acme/shop", "pull"),
        ("https://codeberg.org/acme/shop", "pulls"),
        ("https://code.example/acme/shop", "issues"),
    ],
)
def test_the_address_of_a_request_opens_on_its_forge(address, page):
    found = forges.request_address(address, "refs/pull/7/head")
    assert (found, forges.request_number(found, address)) == (f"{address}/{page}/7", 7)
