"""The console's view of a runner."""

import json

from tests.support.helpers import eventually
from tests.web.conftest import Site

TOOL_CALL = {"message": {"content": [{"name": "Bash", "input": {"command": "make <test>"}}]}}
USAGE = {"usage": {"input_tokens": 1000, "output_tokens": 200, "cost_usd": 0.25}}


def test_a_lane_shows_while_its_runner_lives_and_its_cost_stays(ada, stage):
    first, second = ada.new("First", priority=1), ada.new("Second")
    script = f"""
        [ $SLOP_TICKET = {first} ] && {{ echo '{json.dumps(USAGE)}'; commit; exit; }}
        echo '{json.dumps(TOOL_CALL)}'; await go; printf '1%%\\r99%%\\n'; hang
    """
    stage.agent(ada, script)
    stage.start(ada)
    stage.waiting(second)
    site = Site(ada)
    eventually(lambda: site.page("/fleet").texts(".log") == ["Bash make <test>"])
    lane = site.page("/fleet").one(f"#lane-{second}")
    assert (lane.one(".phase").text, lane.one(".name").text) == ("working", "Second")
    version = site.get("/fleet").headers["ETag"]
    stage.release("go")
    eventually(lambda: site.page("/fleet").texts(".log") == ["Bash make <test> 99%"])
    assert site.get("/fleet").headers["ETag"] != version
    stage.end_runners()
    page = site.page("/fleet")
    assert page.all(".runner") == []
    assert page.one("#total").text == "1,200 tokens, $0.25"
    assert page.one("#costs").texts(".name") == ["First"]
