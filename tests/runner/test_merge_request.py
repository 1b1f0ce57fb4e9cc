"""The lanes of a connected clone. tests/real runs these on Gitea too."""

from tests.runner.stage import ticket


def test_a_fleet_opens_a_request_and_reworks_it_for_its_reviewer(stage, site):
    ada = site.clone()
    id = ada.new("Add a form", details="With two fields")
    stage.agent(ada, "commit form $n", forgeInterval=0)
    assert stage.run(ada) == ["review"]
    (first,) = site.requests()
    assert (first.title, first.url) == ("Add a form", ticket(ada, id).get("mr"))

    site.review(1, "changes_requested", "Not yet", lines=[("form", 1, "Use a 2")])
    site.report(first.head, "lint", "failure", "Bad digit")
    assert stage.run(ada) == ["review"]
    assert "- form:1: Use a 2" in stage.prompt(id, 2) and "lint: Bad digit" in stage.prompt(id, 2)
    (second,) = site.requests()
    assert first.head != second.head == ticket(ada, id).get("head")

    site.review(1, "approved")
    site.merge(1, "squash")
    assert stage.run(ada) == []
    assert (ticket(ada, id).state, site.git("show", "main:form")) == ("done", "2")
