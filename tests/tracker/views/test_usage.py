"""Tokens and cost in `show` and `diff`."""

from gitslop.model.derived.usage import Spent
from gitslop.tracker.admin import health
from gitslop.tracker.core import perform
from tests.support.world import sync_all


def use(clone, id, tokens, cost=None):
    used = {"input_tokens": tokens, "output_tokens": 1, "seconds": 1.0}
    change = {"usage": used if cost is None else used | {"cost_usd": cost}}
    perform.write(clone.api(), lambda writer: writer.record(id, "session.used", change))


def below(clone, id):
    return str(clone.api().show(id).ticket.subtree_usage)


def test_usage_is_summed_over_the_subtree_as_tickets_move(solo):
    api, epic, other = solo.api(), solo.new("Epic"), solo.new("Other")
    story = solo.new("Story", parent=epic)
    first, second = solo.new("First", parent=story), solo.new("Second", parent=story)
    assert api.show(epic).ticket.subtree_usage is None
    use(solo, epic, 9, 0.1)
    use(solo, first, 999, 1.0)
    use(solo, first, 999, 0.25)
    use(solo, second, 499)

    total = "2,510 tokens, $1.35 (no cost reported for 500 of them)"
    assert f"{total}, with all below it" in solo.slop("show", epic).out
    assert str(api.show(epic).ticket.usage) == "10 tokens, $0.10"
    assert below(solo, second) == "500 tokens, no cost reported"
    printed = solo.slop("diff", "--limit", "1").out
    assert f"Agents used {total}" in printed and "500 tokens, no cost reported" in printed

    api.update(story, parent=other)
    api.update(second, parent=epic)
    for _ in ("as it was kept up", "rebuilt"):
        assert below(solo, other) == "2,000 tokens, $1.25"
        assert below(solo, epic) == "510 tokens, $0.10 (no cost reported for 500 of them)"
        solo.api().reindex()


def test_diff_counts_only_what_was_used_in_its_period(solo):
    id = solo.new("Job")
    use(solo, id, 99, 1.0)
    since = solo.tip()
    use(solo, id, 9, 0.5)
    digest = solo.api().diff(since)
    assert str(digest.usage) == str(digest.tickets[0].usage) == "10 tokens, $0.50"
    assert str(solo.api().show(id, at=since).ticket.usage) == "100 tokens, $1.00"


def test_a_ring_of_parents_counts_each_ticket_once(ada, grace):
    one, two = ada.new("One"), ada.new("Two")
    use(ada, one, 9, 1.0)
    use(ada, two, 9, 2.0)
    sync_all(ada, grace)
    ada.api(offline=True).update(one, parent=two)
    grace.api(offline=True).update(two, parent=one)
    sync_all(ada, grace)
    assert below(ada, one) == below(ada, two) == "20 tokens, $3.00"


def test_an_absurd_amount_spoils_no_sum():
    attempts = [{"cost_usd": float("nan")}, {"input_tokens": -5}, {"cost_usd": 0.5}]
    assert Spent.of(attempts).cost_usd == 0.5


def test_doctor_finds_the_sums_true_after_children_have_moved(solo):
    api = solo.api()
    for name in ("Here", "There", "Emptied"):
        api.new(name)
    for cost in (0.1, 0.2, 0.3):
        id = solo.new(f"Costs {cost}", parent="emptied")
        use(solo, id, 1, cost)
        api.update(id, parent="here")
    api.update("costs-0-1", parent="there")
    assert perform.read(api, health.index_is_true)
