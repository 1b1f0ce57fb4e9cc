"""Arguments as real clients send them. These call the tools without a server, which is quicker."""

import pytest

from gitslop.errors import BadInput
from gitslop.mcp import tools

FULL = {
    "summary": "Short",
    "details": "Long",
    "acceptance": ["Works"],
    "context": ["a.py"],
    "owner": "ada",
    "defer": "2d",
    "adhoc": True,
    "type": "bug",
    "due": "9d",
}


@pytest.fixture
def call(solo):
    offered, workspace = tools.for_one_agent(), solo.api()

    def call(tool, /, blank=None, **given):
        blanks = dict.fromkeys(offered[tool].parameters, blank)
        return offered[tool](workspace, blanks | given)

    return call


@pytest.mark.parametrize("blank", ["", " ", None, [""]])
def test_a_blank_filters_nothing_and_erases_nothing(solo, call, blank):
    solo.new("Task", **FULL | {"defer": None})
    solo.api().scratch("task", "Kept")
    before = solo.show("task")["spec"]
    call("update", blank, ref="task", progress="On")
    assert call("scratch", blank, ref="task")["text"] == "Kept"
    assert (solo.show("task")["spec"], solo.show("task")["owner"]["name"]) == (before, "ada")
    assert [call(tool, blank)["total"] for tool in ("ready", "list")] == [1, 1]
    assert call("search", blank, words="long")["total"] == 1
    entry = {"slug": "task", "details": blank, "acceptance": blank, "owner": blank}
    assert call("apply", blank, tickets=[entry], adopt=True)["updated"] == []
    assert call("new", blank, name="Other")["slug"] == "other"
    assert call("start", blank, next=True)["ticket"]["slug"] == "task"
    with pytest.raises(BadInput, match="name is missing"):
        call("new", blank)


def test_values_of_any_type_may_come_as_strings(solo, call):
    given = {"priority": "0", "adhoc": "True", "draft": "false", "parent": "null"}
    lists = {"labels": '["a", 2]', "acceptance": "[x] one, two", "meta": '{"size": ""}'}
    call("new", name=404, details="null", **given, **lists)
    shown = solo.show("404")
    assert (shown["priority"], shown["adhoc"], shown["state"]) == (0, True, "open")
    assert (shown["labels"], shown["spec"]["meta"]) == (["2", "a"], {"size": ""})
    assert (shown["spec"]["acceptance"], shown["spec"]["details_md"]) == (["[x] one, two"], "null")
    plan = call("plan", ref=404, steps='["A", "B", "C"]', check="1, 3")["plan"]
    assert [step["checked"] for step in plan["steps"]] == [True, False, True]
    assert call("apply", tickets='[{"name": "B", "priority": "1"}]')["created"][0]["priority"] == 1
    assert call("list", states="open,done", limit="1", budget=0, owner="null")["total"] == 2
    call("update", ref=404, blocked_by="b")
    assert [row["slug"] for row in call("ready", **{"for": 404})["ready"]] == ["b"]
    with pytest.raises(BadInput, match="limit should be"):
        call("list", limit="many")


def test_clearing_takes_an_argument_of_its_own(solo, call):
    solo.new("Task", parent=solo.new("Epic"), **FULL)
    call("scratch", ref="task", text="Notes")
    with pytest.raises(BadInput, match="both set and cleared"):
        call("update", ref="task", details="New", clear="details")
    call("update", ref="task", clear=[*FULL, "parent"])
    shown = solo.show("task")
    empty = {"summary": "Task", "details_md": "", "acceptance": [], "context": [], "meta": {}}
    assert shown["spec"] == empty
    assert not any(shown[key] for key in ("owner", "parent", "defer_until", "adhoc", "type", "due"))
    assert call("scratch", ref="task", clear=True)["text"] == ""


def test_results_say_nothing_twice(solo, call):
    solo.new("Task", details="The details")
    assert "git" not in call("start", ref="task")
    call("update", ref="task", progress="A note")
    for pack in (False, True):
        shown = str(call("show", ref="task", context=pack))
        assert (shown.count("A note"), shown.count("The details")) == (1, 1)
    sent = [
        call("scratch", ref="task", text="Said", append=True),
        call("remember", key="fact", text="Said"),
        call("comment", ref="task", text="Said"),
        call("ask", ref="task", text="Said", options=["Said"]),
        call("stop", ref="task", note="Said"),
    ]
    assert "Said" not in str(sent)
