import pytest

from gitslop import Tracker
from gitslop.errors import BadInput, NotFound
from gitslop.tracker import parameters
from gitslop.tracker.core.listing.filters import Filters
from tests.support.looking import create, id_of, record, slugs


@pytest.mark.parametrize(
    "name", ["list", "ready", "search", "graph", "questions", "board", "start"]
)
def test_every_listing_takes_every_filter(name):
    assert Filters.__annotations__.keys() <= parameters.of(getattr(Tracker, name)).keys()


def test_the_listings_filter_alike(solo):
    create(solo, epic={}, cart={"parent": "epic"}, carter={}, pay={"parent": "epic"}, paypal={})
    record(solo, [(slug, {"question": {"text": "Which?"}}) for slug in ("pay", "paypal")])

    def under_epic(*command):
        return solo.json(*command, "--parent", "epic")

    assert sorted(row["slug"] for row in under_epic("list")["tickets"]) == ["cart", "pay"]
    assert [row["slug"] for row in under_epic("ready")["ready"]] == ["cart"]
    assert [row["slug"] for row in under_epic("search", "cart")["results"]] == ["cart"]
    assert [group["ticket"]["slug"] for group in under_epic("questions")["groups"]] == ["pay"]
    assert under_epic("board")["total"] == under_epic("graph")["total"] == 2
    assert under_epic("start", "--next")["ticket"]["slug"] == "cart"


def test_priority_0_is_a_filter_and_an_unknown_one_is_refused(solo):
    create(solo, urgent={"priority": 0}, later={})
    assert slugs(solo.api().list(priority=0, blocked=False, states=[]).tickets) == ["urgent"]
    with pytest.raises(BadInput, match="'colour'"):
        solo.api().list(colour="red")


def test_every_listing_sorts_and_prints_ids(solo):
    create(solo, **{slug: {"summary": "Job"} for slug in ("b", "c", "a")})
    wanted = [id_of(slug) for slug in "cba"]
    for command in (["list"], ["ready"], ["search", "job"], ["graph"]):
        assert solo.slop(*command, "--sort", "-slug", "--ids").out.split() == wanted
    record(solo, [(slug, {"question": {"text": "Which?"}}) for slug in "bca"])
    assert solo.slop("questions", "--sort", "-slug", "--ids").out.split() == wanted


def test_ids_are_all_printed_unless_a_limit_is_given(solo):
    create(solo, **{f"n{number}": {} for number in range(60)})
    whole = solo.slop("list", "--ids")
    assert (len(whole.out.split()), whole.err) == (60, "")
    part = solo.slop("list", "--ids", "--limit", "2", "--offset", "57", "--json")
    assert (part.json["ids"], part.json["total"]) == (whole.out.split()[57:59], 60)
    assert "--offset 59" in part.err
    assert len(solo.json("list")["tickets"]) == 50


def test_for_selects_a_milestones_contents_at_any_depth(solo):
    create(
        solo,
        let_go={},
        shipped_part={"state": "done"},
        shipped={"state": "done", "blocked_by": ["let_go", "shipped_part"]},
        design={},
        epic={"blocked_by": ["design"]},
        cart={"parent": "epic"},
        sibling={"parent": "epic"},
        pay={"parent": "feature"},
        feature={},
        v1={"type": "milestone", "blocked_by": ["cart", "feature", "shipped"]},
        v2={"type": "milestone"},
    )
    tracker = solo.api()
    contents = ["design", "cart", "pay", "feature", "shipped_part", "shipped"]
    assert slugs(tracker.list(for_="v1").tickets) == contents
    assert slugs(tracker.ready(for_="v1").ready) == ["design", "pay"]
    assert solo.json("start", "--next", "--for", "v1")["ticket"]["slug"] == "design"
    with pytest.raises(NotFound):  # A milestone is no work.
        tracker.start(next=True, created_after=tracker.show("v2").ticket.created_at)


def test_moving_a_ticket_out_of_its_parent_says_so(solo):
    create(solo, epic={}, v1={}, cart={"parent": "epic"})
    warnings = []
    tracker = solo.api(warn=warnings.append)
    tracker.update("cart", parent="epic")
    tracker.update("cart", parent="v1")
    (said,) = warnings
    assert f"{id_of('cart')[:8]} moved out of {id_of('epic')[:8]}" in said
