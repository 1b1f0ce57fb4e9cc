import subprocess

import pytest

from gitslop.errors import BadInput, Refused
from gitslop.tracker.tickets import comments
from tests.support.mcp_client import connected
from tests.support.syncing import clock_off_by


class Worker:
    """An agent that has started `login`, and the warnings that it gets."""

    def __init__(self, clone):
        self.heard = []
        self.api = clone.api(actor="agent:coder", warn=self.heard.append)
        self.handle = self.api.start("login").ticket.handle
        self.api.context("login")

    def news(self):
        self.heard.clear()
        self.api.update("login", progress="Working")
        return list(self.heard)


@pytest.fixture
def worker(solo):
    solo.new("Login", details="One\nTwo\nThree", acceptance=["Works"], adhoc=True)
    return Worker(solo)


def test_the_next_command_shows_a_comment_once(solo, worker):
    assert worker.news() == []
    assert solo.api().comment("login", "Use OAuth\nnot passwords").worker.name == "coder"
    assert worker.news() == [f"Ada commented on {worker.handle}:\n> Use OAuth\n> not passwords"]
    assert worker.news() == []


def test_asking_a_silent_worker_whether_it_is_there_leaves_it_stale(solo, worker):
    lead = solo.api()
    lead.act_as_person()
    with clock_off_by(hours=2):
        before = lead.needs().needs
        lead.comment("login", "Still there?")
        solo.api().comment("login", "From its worktree: still there?")
        lead.update("login", priority=0)
        assert [(need.kind, need.key) for need in lead.needs().needs] == [("stale", before[0].key)]
        assert lead.show("login", at="1h").ticket.priority == 2
        worker.api.comment("login", "Yes")
        assert lead.needs().needs == []


def test_changes_to_the_spec_show_as_a_difference_but_not_the_workers_own(solo, worker):
    worker.api.update("login", summary="Mine")
    worker.api.comment("login", "Mine too")
    solo.api().update("login", details="One\n2\nThree", priority=0)
    solo.api().update("login", details="One\n-- two\nThree", acceptance=["Works", "Fast"])
    assert worker.news() == [
        f"Ada changed the details of {worker.handle}:\n> - Two\n> + -- two",
        f"Ada changed the acceptance of {worker.handle}:\n> + Fast",
    ]
    assert worker.news() == []


def test_a_person_looking_into_the_worktree_leaves_the_agent_its_news(solo, worker):
    solo.api(actor="Grace").comment("login", "Use OAuth")
    solo.api().show("login")
    assert len(worker.news()) == 1


@pytest.mark.parametrize(("command", "state"), [("review", "review"), ("done", "done")])
def test_handing_in_stops_once_for_a_comment_that_is_still_on_the_remote(
    ada, grace, command, state
):
    ada.new("Login")
    worker = Worker(ada)
    grace.api().sync()
    grace.api().comment("login", "Add a test")
    grace.api().sync()
    with pytest.raises(Refused, match=r"Grace commented on .*\n> Add a test"):
        getattr(worker.api, command)("login")
    assert (ada.api().show("login").ticket.state, worker.heard) == ("in_progress", [])
    assert getattr(worker.api, command)("login").ticket.state == state


def test_an_agents_comment_is_shown_and_stops_nothing(solo, worker):
    solo.api(actor="agent:other").comment("login", "I renamed the module")
    assert worker.api.done("login").ticket.state == "done"
    assert worker.heard == [f"other (agent) commented on {worker.handle}:\n> I renamed the module"]


def test_what_was_written_before_the_start_and_arrives_after_it_is_news(ada, grace):
    ada.new("Login")
    ada.api().sync()
    grace.api().sync()
    grace.api(offline=True).update("login", summary="With OAuth")
    grace.api(offline=True).comment("login", "See the summary")
    for number in range(3):
        ada.api().update("login", progress=f"Note {number}")
    worker = Worker(ada)
    grace.api().sync()
    worker.api.sync()
    assert [text.split("\n")[1] for text in worker.news()] == [
        "> + With OAuth",
        "> See the summary",
    ]


def test_the_context_pack_counts_as_showing_the_comments_that_fit(solo):
    solo.new("Login", adhoc=True)
    solo.api().comment("login", "Read this first")
    worker = Worker(solo)
    assert (worker.heard, worker.news()) == ([], [])
    assert worker.api.context().text.count("Read this first") == 1
    solo.api().comment("login", "Long " * 1000)
    assert "Long " * 100 not in worker.api.context(budget=300).text
    (warning,) = worker.heard
    assert len(warning) < 2200
    assert "Long " * 999 in worker.api.context(budget=int(warning.split()[-3][:-1])).text


def test_a_runner_takes_the_news_only_when_it_says_so(solo, worker):
    solo.api().comment("login", "Use OAuth")
    worker.api.gets_news = False
    assert worker.news() == []
    (news,) = comments.unread(worker.api, "login")
    assert news.must_be_read
    solo.api().comment("login", "And PKCE")
    comments.mark_read(worker.api, "login", [news])
    assert [n.text.split("\n")[1] for n in comments.unread(worker.api, "login")] == ["> And PKCE"]


def test_comments_are_checked_for_credentials_and_can_be_redacted(solo, worker, refuses):
    with refuses(solo, BadInput, "credential"):
        solo.api().comment("login", "Use ghp_" + "aB3dE6gH9jK2" * 3)
    with refuses(solo, BadInput, "comment is empty"):
        solo.api().comment("login", " ")
    solo.api().redact(solo.api().comment("login", "The door code is 4711").id)
    assert worker.news() == []
    assert "4711" not in solo.git("grep", "", "refs/slop/main")


def test_through_the_command_line(solo, worker):
    assert "coder (agent) sees it" in solo.slop("comment", "login", "-", input="Stop\x1b[2J").out
    stopped = solo.slop("done", "login", "--as", "agent:coder", code=6)
    assert "> Stop\\x1b[2J" in stopped.err
    solo.slop("done", "login", "--as", "agent:coder")


def test_a_comment_that_went_to_dev_null_is_still_unread(solo, worker):
    solo.api().comment("login", "Use OAuth")
    for command, code in (("show", 0), ("done", 6)):
        process = solo.spawn(command, "login", "--as", "agent:coder", stderr=subprocess.DEVNULL)
        process.communicate()
        assert process.returncode == code
    assert "Use OAuth" in solo.slop("done", "login", "--as", "agent:coder", code=6).err
    solo.slop("done", "login", "--as", "agent:coder")


def test_through_mcp(solo):
    solo.new("Login", adhoc=True)
    with connected(solo) as agent:
        agent("start", ref="login")
        solo.api().comment("login", "Use OAuth")
        (warning,) = agent("show", ref="login")["warnings"]
        assert warning.endswith("\n> Use OAuth")
        assert agent("done", ref="login")["ticket"]["state"] == "done"
