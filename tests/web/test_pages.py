import shlex

import pytest

from gitslop.tracker.tickets import plans, questions
from gitslop.tracker.views.console import progress
from gitslop.web.pages import relations
from tests.support.world import sync_all
from tests.web.conftest import Site
from tests.web.scene import HEAD, ago, record

PAGES = ["/", "/tickets", "/board", "/tree", "/graph", "/review", "/questions", "/timeline"]


@pytest.fixture
def site(solo):
    """With commands to copy in place of forms, which tests/web/actions is about."""
    return Site(solo, read_only=True)


def names(element):
    return element.texts(".name")


def run(clone, command, *typed):
    git, slop, *arguments = shlex.split(command)
    assert (git, slop) == ("git", "slop")
    clone.slop(*arguments, *typed)


def test_every_page_of_an_empty_tracker_says_what_would_be_there(site):
    for address in PAGES:
        page = site.page(address)
        assert page.all(".empty") or page.all(".vacant"), address


def test_the_overview_tells_what_waits_who_works_and_what_is_next(shop, site):
    page = site.page("/")
    needs = page.one("#needs")
    assert needs.texts(".state") == ["Question", "Stale", "Review"]
    assert names(needs) == [
        "Export the ledger as CSV",
        "Fix the flaky checkout test",
        "Verify webhook signatures",
    ]
    assert page.one("title").text.startswith("(3) Overview")
    busiest = page.one("#working").all("li")[0]
    assert names(busiest) == ["Make charge requests idempotent"]
    assert "coder-1 (agent)" in busiest.text
    assert "2 of 4" in busiest.text
    assert names(page.one("#ready")) == [row.name for row in shop.api().ready().ready]

    run(shop, needs.commands()[1])
    assert (
        shop.json("questions", "--all", "--ticket", "export")["groups"][0]["questions"][0][
            "answer"
        ]["option"]
        == 2
    )
    run(shop, site.page("/").one("#needs").commands()[0])
    assert site.page("/").one("#needs").texts(".state") == ["Review"]


def test_a_stale_review_is_one_need(solo, site):
    with ago(days=3):
        solo.api().start(solo.new("Old"))
        solo.api().review("old")
    page = site.page("/")
    assert page.one("#needs").texts(".state") == ["Review"]
    assert page.one("title").text.startswith("(1)")


def test_a_conflict_shows_both_values_and_the_command_that_settles_it(ada, grace):
    id = ada.new("First")
    sync_all(ada, grace)
    ada.api().update(id, name="Ada's $(touch pwned)")
    grace.api().update(id, name="Grace's `touch pwned`")
    sync_all(ada, grace)
    site = Site(ada, read_only=True)
    needs = site.page("/").one("#needs")
    assert sorted(needs.one(".sides").texts(".lines")) == [
        "Ada's $(touch pwned)",
        "Grace's `touch pwned`",
    ]
    assert site.page(f"/tickets/{id}").one("#conflicts").commands() == needs.commands()
    second = needs.one(".sides").all("li")[1]
    ada.run("sh", "-c", second.commands()[0])
    assert ada.show(id)["name"] == second.one(".lines").text
    assert "Nothing needs you" in site.page("/").text


def test_the_trend_counts_open_and_closed_tickets_at_each_time(solo):
    for days, name in ((6, "A"), (4, "B"), (2, "C")):
        with ago(days=days):
            solo.new(name)
    with ago(days=3):
        solo.api().drop("a", reason="No")
    found = progress.trend(solo.api(), [1, 7, 30])
    assert found.days == 7
    steps = list(dict.fromkeys((point.open, point.closed) for point in found.points))
    assert steps == [(0, 0), (1, 0), (2, 0), (1, 1), (2, 1)]
    assert {point[1:] for point in progress.trend(solo.api(), [1]).points} == {(2, 1)}
    solo.api().reopen("a")
    assert progress.trend(solo.api(), [7]).points[-1][1:] == (3, 0)


def test_filters_and_search_combine_in_the_address(shop, site):
    def found(query):
        return names(site.page(f"/tickets?{query}").one("#tickets"))

    assert found("label=security&state=review") == ["Verify webhook signatures"]
    assert found("label=security&ready=1&owner=&priority=") == ["Rate-limit the public API"]
    assert found("q=webhook&blocked=1") == ["Retry failed webhooks with back-off"]
    assert found("awaiting-input=1") == ["Export the ledger as CSV"]
    assert found("stale=1") == ["Fix the flaky checkout test"]
    assert found("parent=invoices&state=done&label=db") == ["Number invoices without gaps"]
    assert found("q=ledger&at=19d") == ["Design the ledger schema"]
    assert site.page("/tickets?q=replayed").texts("mark") == ["replayed"]
    assert "No ticket matches" in site.page("/tickets?q=zebra").text


def test_paging_reaches_every_ticket_once_and_keeps_the_filters(solo, site):
    parent = solo.new("Parent")
    solo.api().split(parent, [f"Part {number}" for number in range(105)])
    seen, query = [], "?parent=parent"
    while query:
        page = site.page(f"/tickets{query}")
        seen += names(page)
        query = next((link["href"] for link in page.all("#next")), None)
    assert sorted(seen) == sorted(f"Part {number}" for number in range(105))
    assert "page=3" in site.page("/tickets?page=9").one("#previous")["href"]


def test_the_board_has_a_lane_for_each_state_with_the_latest_closes_first(shop, site):
    board = site.page("/board?label=bug")
    assert names(board.one("#lane-in_progress")) == ["Fix the flaky checkout test"]
    assert names(board.one("#lane-done")) == [
        "Time out slow bank calls",
        "Round amounts per currency",
    ]
    assert names(board.one("#lane-open")) == []


def test_the_tree_adds_up_progress_at_any_depth(solo, site):
    api = solo.api()
    solo.new("Epic", parent="jira:SHOP-1")
    api.split("epic", ["Feature", "Chore"])
    api.split("feature", ["One", "Two", "Three"])
    solo.new("Loose")
    for ref in ("one", "two"):
        api.start(ref)
        api.done(ref)
    api.drop("chore", reason="No")
    tree = site.page("/tree")
    assert [
        each.text for each in tree.all("a") if "Done, of" in each.attributes.get("title", "")
    ] == [
        "1 dropped 2 of 5",
        "1 dropped 2 of 4",
        "2 of 3",
    ]
    assert names(tree) == ["Epic", "Feature", "Three", "One", "Two", "Chore"]
    assert names(site.page("/tree?root=feature")) == ["Feature", "Three", "One", "Two"]


def test_parents_that_a_merge_left_in_a_ring_are_still_drawn(ada, grace):
    one, two = ada.new("One"), ada.new("Two")
    sync_all(ada, grace)
    ada.api().update(one, parent=two)
    grace.api().update(two, parent=one)
    sync_all(ada, grace)
    site = Site(ada)
    for address in ("/", "/tree", "/graph", f"/tickets/{one}"):
        assert {"One", "Two"} & set(names(site.page(address))), address


def test_the_graph_marks_the_critical_path_and_can_focus(solo, site):
    solo.new("A")
    solo.new("B", blocked_by=["a"])
    solo.new("C", blocked_by=["b"])
    solo.new("X")
    solo.new("Y", blocked_by=["x"])
    solo.new("Alone")
    boxes = {box.one(".name").text: box for box in site.page("/graph").all("foreignobject")}
    assert sorted(boxes) == ["A", "B", "C", "X", "Y"]
    assert int(boxes["A"]["x"]) < int(boxes["B"]["x"]) < int(boxes["C"]["x"])
    assert [name for name in sorted(boxes) if boxes[name].all(".critical")] == ["A", "B", "C"]
    focused = site.page(boxes["Y"].one(".aim")["href"])
    assert sorted(names(focused)) == ["X", "Y"]
    assert names(focused.one(".focus")) == ["Y"]


def test_a_crowded_graph_opens_on_the_most_urgent_held_ticket(solo, site, monkeypatch):
    monkeypatch.setattr(relations, "_WHOLE_GRAPH", 3)
    solo.new("B", blocked_by=[solo.new("A")])
    solo.new("Y", blocked_by=[solo.new("X")], priority=0)
    page = site.page("/graph")
    assert sorted(names(page)) == ["X", "Y"]
    assert page.one("#opening").commands() == ["git slop graph"]


def test_a_focus_follows_only_so_many_links_and_says_so(solo, site, monkeypatch):
    monkeypatch.setattr(relations, "_REACH", 2)
    ids = []
    for name in "ABCDEFG":
        ids.append(solo.new(name, blocked_by=ids[-1:]))
    page = site.page("/graph?focus=d")
    assert sorted(names(page)) == list("BCDEF")
    assert page.one("#cut").commands() == [f"git slop graph {ids[3]}"]
    monkeypatch.setattr(relations, "_REACH", 4)
    assert not site.page("/graph?focus=d").all("#cut")


def test_a_ticket_shows_its_spec_plans_decisions_sessions_and_timeline(shop, site):
    page = site.page("/tickets/idempotency")
    assert page.one("#spec").texts("strong") == ["replayed"]
    assert "Keys expire after 24 hours" in page.one("#spec").text
    assert page.one("#next-action").text == "Next: Compare bodies by hash"
    assert [s.text for s in page.one(".stages").all("li") if "aria-current" in s.attributes] == [
        "Do"
    ]
    assert "Store responses (done)" in page.one("#plan").text
    assert "Keep keys in memory" in page.one("#plan-1").text
    assert "Postgres It commits with the charge" in page.one("#decisions").text
    assert "184,200 tokens in, 9,350 out, $1.12" in page.one("#sessions").text
    assert names(page.one("#relations")) == ["Create and capture charges", "Partial refunds"]
    entries = [each for each in page.one(".events").all("li") if "id" in each.attributes]
    assert {(each["class"], each.one("b").text) for each in entries} == {
        ("human", "Ada"),
        ("agent", "coder-1"),
        ("agent", "coder-2"),
    }

    asked = next(each for each in entries if "Where do keys live?" in each.text)
    then = site.page(asked.all("a")[-1]["href"])
    assert then.all("#past")
    assert "Where do keys live?" in then.one("#questions").text
    assert "Store responses" not in then.text
    assert "didn't exist yet" in site.page("/tickets/idempotency?at=2001-01-01", 404).text


def test_review_shows_the_gate_and_the_next_command(shop, site):
    handle = shop.show("webhooks")["handle"]
    page = site.page("/review")
    assert page.texts(".verdict") == ["Check passed", "Not approved"]
    assert "https://forge.example/shop/pull/218" in [link["href"] for link in page.all("a")]
    assert any(c.startswith(f"git slop approve {handle} --head ") for c in page.commands())

    approval = {"set": {"approval": {"head": HEAD, "approved": True}}}
    record(shop.api(), "webhooks", "review.approved", approval)
    assert f"git slop land {handle}" in site.page("/review").commands()
    assert "Check signatures" in site.page("/tickets/webhooks").one("#code").text

    record(shop.api(), "webhooks", "review.requested", {"set": {"head": "b" * 40}})
    assert site.page("/review").texts(".verdict") == ["Not checked", "Not approved"]


def test_a_question_can_be_answered_in_words_and_then_shows_as_a_decision(solo, site):
    questions.ask(solo.api(), solo.new("Job"), "Which way?")
    run(solo, site.page("/questions").commands()[0], "Left")
    assert "Which way?" not in site.page("/questions").text
    assert "Which way? Left" in site.page("/questions?all=1").text


def test_the_timeline_has_the_newest_first(solo, site):
    solo.new("Job")
    solo.api(actor="agent:coder").update("job", progress="Half way")
    newest, oldest = [each.text for each in site.page("/timeline").all("li") if "Job" in each.text]
    assert newest.startswith("coder wrote a note on Job Half way")
    assert oldest.startswith("Ada created Job")


def test_the_jump_suggests_by_handle_slug_and_words_of_the_name(solo, site):
    handle = solo.api().new("Café menu", slug="lunch").handle
    solo.new("Other")
    for typed in (handle, handle[2:7], "lun", "MENU cafe"):
        suggested, search = site.page(f"/jump?q={typed}").all("a")
        assert "Café menu" in suggested.text
        assert search["href"].startswith("/tickets?q=")


def test_a_slug_with_a_slash_is_an_address(solo, site):
    solo.new("Crash", slug="bug/crash")
    assert site.page("/tickets/bug/crash").one("h1").text == "Crash"


def test_a_huge_ticket_makes_small_pages_and_can_be_read_in_full(solo, site):
    api, long = solo.api(), "Ü <b> " * 20_000
    labels = [f"label-{number}" for number in range(200)]
    solo.new("Ü" * 500, slug="huge", details=f"{long}The end", labels=labels)
    api.start("huge")
    for _ in range(3):
        api.update("huge", progress=long, next=long)
        questions.ask(api, "huge", long, options=[long[:5000]] * 20)
        plans.plan(api, "huge", [f"{number} {long[:400]}" for number in range(200)])
    for address in (*PAGES, "/tickets/huge"):
        assert len(site.get(address).content) < 200_000, address
    spec = site.page("/tickets/huge").one("#spec")
    assert "The end" not in spec.text
    assert "The end" in site.get("/tickets/huge" + spec.one(".show-all")["href"]).text


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("/tickets/nope", 404, "No ticket is called 'nope'"),
        ("/nowhere", 404, "There is no page at /nowhere"),
        ("/r/unknown/", 404, "doesn't know that repository"),
        ("/tickets?state=shut", 400, "State can't be 'shut'"),
        ("/tickets?priority=soon", 400, "The priority is 'soon'"),
        ("/tickets?priority=99999999999999999999", 400, "riority"),
        ("/tickets?page=0", 400, "numbered from 1"),
        ("/tickets?at=soon", 400, "is not a time"),
        ("/tickets?colour=red", 400, "no parameter 'colour'"),
        ("/?days=2", 400, "Days can't be '2'"),
    ],
)
def test_a_bad_address_gets_a_page_that_names_the_cause(site, address, status, cause):
    assert cause in site.page(address, status).one("main").text


def test_the_api_gives_what_the_commands_print(shop, site):
    same = {
        "status": ["status"],
        "ready?limit=2": ["ready", "--limit", 2],
        "tickets?state=open&state=done&label=ui": "list --state open --state done --label ui",
        "tickets/idempotency": ["show", "idempotency"],
        "why/disputes": ["why", "disputes"],
        "search?q=webhook": ["search", "webhook"],
        "questions?all=1": ["questions", "--all"],
        "events?ticket=pdf": ["events", "--ticket", "pdf"],
        "graph": ["graph"],
        "memories": ["memories"],
    }
    for address, command in same.items():
        words = command.split() if isinstance(command, str) else command
        assert site.get(f"/api/{address}").json() == shop.json(*words), address
    assert site.get("/api/diff?since=2d").status_code == 200
    for address, status, exit_code in [
        ("tickets/nope", 404, 4),
        ("search", 400, 2),
        ("tickets?limit=-1", 400, 2),
        ("nothing", 404, 4),
    ]:
        response = site.get(f"/api/{address}")
        assert (response.status_code, response.json()["exit_code"]) == (status, exit_code)
