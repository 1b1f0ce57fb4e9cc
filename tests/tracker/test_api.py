import re
import sys
from pathlib import Path

import pytest

from gitslop import Tracker
from gitslop.cli.command import names
from gitslop.errors import BadInput, NotFound

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_documented_example_runs(solo):
    example = re.search(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]
    assert "Write the test" in solo.run(sys.executable, "-c", example).out
    assert solo.show("write-the-encoder")["active_session"]["actor"]["name"] == "triage"


def test_every_command_on_tickets_has_a_documented_method():
    fronts = {"edit", "setup", "mcp", "web", "run", "groom", "eval"}
    plumbing = {"help", "hook", "schema", "completion"}
    for name in set(names()) - fronts - plumbing:
        method = {"import": "import_", "forge": "forge_sync"}.get(name, name)
        assert getattr(Tracker, method).__doc__, name


def test_one_tracker_sees_what_others_do_meanwhile(solo):
    tracker = solo.api()
    with pytest.raises(NotFound):
        tracker.show("later")
    solo.slop("new", "Later")
    assert tracker.show("later").ticket.name == "Later"


def test_a_program_that_uses_pygit2_keeps_its_settings(solo):
    program = """
import pygit2, gitslop
def settings():
    s = pygit2.settings
    return pygit2.Repository(".").config["some.key"], s.owner_validation, s.extensions
before = settings()
gitslop.Tracker().new("Job")
assert settings() == before
"""
    (solo.path / "git").mkdir()
    (solo.path / "git/config").write_text("[some]\nkey = value\n")
    solo.run(sys.executable, "-c", program, env={"XDG_CONFIG_HOME": str(solo.path)})


def test_a_tuple_passes_for_a_list_and_none_for_what_is_left_out(solo):
    tracker = solo.api()
    tracker.new("Other", priority=0, draft=None)
    job = tracker.new("Job", labels=("backend",))
    assert tracker.start(next=True, labels=("backend",), takeover=None).ticket.id == job.id
    assert tracker.plan("job", ("Read", "Write")) and tracker.plan("job", None, check=(1,))
    assert next(tracker.follow(None)).events
    with pytest.raises(BadInput, match="ref should be a valid string, not 5"):
        tracker.start(5)


def test_an_enum_is_refused_without_using_up_the_memory(solo):
    program = """
import enum, resource, gitslop.errors
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
try:
    gitslop.Tracker().new("Job", priority=enum.IntEnum("Priority", "HIGH").HIGH)
except gitslop.errors.BadInput as error:
    print(error)
"""
    assert "give a plain string or number" in solo.run(sys.executable, "-c", program).out
