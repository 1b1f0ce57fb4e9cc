"""Several runners on one graph."""

import random
import time
from collections import Counter

import pytest

from tests.runner.stage import failures, files, ticket
from tests.support.helpers import eventually
from tests.support.world import finished

pytestmark = pytest.mark.stress

TICKETS = 100
# An agent notes any earlier one on its ticket that still runs, and what it found in the base.
AGENT = """
for pid in $(cat "$STAGE/$SLOP_TICKET".*/pid); do
    [ $pid != $$ ] && grep -qs "$SLOP_TICKET" /proc/$pid/environ && touch "$STAGE/overlap"
done
git ls-files > "$here/seen"
sleep 0.3
commit || git slop review "$SLOP_TICKET"  # One that was killed may have committed already.
exit 0
"""


def test_three_runners_land_a_graph_once_and_in_order(stage, world, remote, ada):
    chance, api, blockers = random.Random(9), ada.api(), {}
    for number in range(TICKETS):
        chosen = chance.sample(list(blockers), min(len(blockers), chance.randint(0, 3)))
        blockers[api.new(f"Job {number}", blocked_by=chosen).id] = chosen
    api.sync()
    clones = [world.clone(remote, f"runner{n}", hooks=True).named(f"R{n}") for n in range(3)]
    for clone in clones:
        stage.agent(clone, AGENT, check="true", run_backoff=1, run_grace=5)

    def start(clone):
        with (clone.path.with_suffix(".log")).open("a") as log:
            return stage.start(clone, "--agents", "4", "--land", stdout=log, stderr=log)

    def landed(count):
        time.sleep(0.5)
        assert [runner.poll() for runner in runners] == [None] * 3
        return len(files(remote)) >= count

    def held_by_first():
        rows = clones[0].api().list(states=["in_progress", "review"]).tickets
        return sum(ticket(clones[0], row.id).claim_chain[-1]["actor"] == "agent:R0" for row in rows)

    began = time.monotonic()
    runners = [start(clone) for clone in clones]
    eventually(lambda: landed(TICKETS // 3) and held_by_first(), 1800)
    runners[0].kill()
    finished(runners[0])
    orphaned = held_by_first()
    runners[0] = start(clones[0])
    eventually(lambda: landed(TICKETS), 1800)
    eventually(lambda: api.sync() and api.status().counts["done"] == TICKETS)
    seconds = time.monotonic() - began
    for runner in runners:
        runner.terminate()
        finished(runner, 130)

    subjects = Counter(remote.git("log", "--no-merges", "--format=%s", "main").splitlines())
    assert subjects == Counter(["Begin", *(f"Write {id}" for id in blockers)])
    landings = remote.git("log", "--first-parent", "--reverse", "-m", "--name-only", "--format=")
    order = landings.split()
    assert sorted(order) == sorted(blockers)
    for id, before in blockers.items():
        assert all(order.index(blocker) < order.index(id) for blocker in before)
        assert set(before) <= set(stage.read(id, stage.launches(id), "seen").split())
        assert ticket(ada, id).get("landing")
    assert not (stage.folder / "overlap").exists()
    shares = Counter(ticket(ada, id).claim_chain[-1]["actor"] for id in blockers)
    print(
        f"\n3 runners x 4 lanes landed {TICKETS} tickets in {seconds:.0f} s "
        f"(by runner: {sorted(shares.values())}); {orphaned} were in the killed runner's lanes; "
        f"{sum(map(stage.launches, blockers))} agents started; "
        f"{sum(len(failures(ada, id)) for id in blockers)} failed attempts"
    )
