"""An approval over MCP covers only what the agent was sent."""

import pytest

from gitslop.errors import Refused
from gitslop.mcp import bounds, tools
from tests.support.landing import work


def reviewer(clone):
    offered, workspace = tools.for_one_agent(), clone.api(actor="agent:Grace")
    return lambda tool, **given: offered[tool](workspace, given)


def test_a_long_series_comes_whole_in_pages_and_approval_waits_for_the_last(ada):
    job = work(ada)
    ada.commit("Big", {"big": "".join(f'"line" {n}\n' for n in range(6000)) + "x" * 40_000})
    head = ada.commit("Small")
    ada.api().review(job.id)
    call = reviewer(ada)
    pages = [call("series", ref=job.id, patch=True)]
    for number in range(2, pages[0]["pages"] + 1):
        with pytest.raises(Refused, match=f"page {number}"):
            call("approve", ref=job.id, head=head)
        pages.append(call("series", ref=job.id, patch=True, page=number))
    assert len(pages) > 3 and all(bounds.bounded(page) == page for page in pages)
    whole = "".join(each.patch for each in ada.api().series(job.id, patch=True).commits)
    assert "".join(each["patch"] for page in pages for each in page["commits"]) == whole
    assert call("approve", ref=job.id, head="", changes="")["head"] == head
    assert ada.show(job.id)["approval"]["approved"]


def test_what_a_namesake_was_shown_later_is_not_approved(ada):
    job = work(ada)
    call, namesake = reviewer(ada), reviewer(ada)
    call("series", ref=job.id)
    ada.commit("Later")
    ada.api().review(job.id)
    namesake("series", ref=job.id)
    with pytest.raises(Refused, match="has moved on"):
        call("approve", ref=job.id)
    assert call("approve", ref=job.id, changes="Explain it")["ticket"]["state"] == "open"
