"""No file is taken for a format that it isn't in, whatever --from says."""

import pytest

from gitslop.errors import BadInput
from gitslop.formats import detect
from tests.formats.test_checklist import KIRO, SPEC_KIT
from tests.formats.test_github import GH, REST
from tests.formats.test_jira import EXPORT
from tests.formats.test_other_formats import BACKLOG
from tests.support.sources import bead, lines, write


@pytest.mark.parametrize(
    "name, content, expected",
    [
        ("tasks.md", SPEC_KIT, "checklist"),
        ("stdin", KIRO, "checklist"),
        ("plan.md", "[[toc]]\n## Soon\n- [ ] One\n  Task ID: 1", "checklist"),
        ("BACKLOG.md", "## Backlog\n### Soon\n- [ ] One", "checklist"),
        ("BACKLOG.md", BACKLOG + "- [ ] One", "slopboss"),
        ("task-1 - A.md", "---\nid: task-1\ntitle: A\nstatus: Done\n---\n- [ ] One", "backlog-md"),
        ("a.json", {"master": {"tasks": [{"id": 1, "title": "A", "subtasks": []}]}}, "task-master"),
        ("a.txt", EXPORT, "jira"),
        ("a.json", [GH], "github"),
        ("a.json", [REST], "github"),
        ("a.jsonl", lines(bead("a")), "beads"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 16 else "",
)
def test_a_file_is_in_one_format(tmp_path, name, content, expected):
    path = write(tmp_path / name, content)
    assert detect.recognise(path, None)[0].name == expected
    for other in detect.FORMATS:
        if other.family != expected:
            with pytest.raises(BadInput, match=f"in the format {expected}, not {other.name}"):
                detect.recognise(path, other.name)


@pytest.mark.parametrize(
    "name, content",
    [
        ("README.md", "[![CI](x)](y)\n## Install\n### Linux\n- [docs](z)"),
        ("tasks.md", "## Phase 1\n### T001 Add the module"),
        ("cards.csv", "Title,Status\nA,Done"),
        ("stdin", 'Summary,Description,Status\nA,"Steps:\n- [ ] One",Open'),
        ("a.json", [{"id": 1, "title": "A", "status": "pending", "subtasks": []}]),
        ("gitlab.json", [{"id": 1, "iid": 1, "title": "A", "state": "opened"}]),
        ("posts.json", [{"id": 1, "title": "A", "body": "B"}]),
        (
            "milestones.json",
            [{"number": 1, "title": "v1", "html_url": "https://h/o/r/milestone/1"}],
        ),
    ],
)
def test_other_files_are_refused(tmp_path, name, content):
    with pytest.raises(BadInput, match="none of these formats"):
        detect.recognise(write(tmp_path / name, content), None)


def test_specs_are_no_rival_to_a_tracker(tmp_path):
    write(tmp_path / "specs/a/tasks.md", KIRO)
    write(tmp_path / ".beads/issues.jsonl", lines(bead("a")))
    assert detect.recognise(tmp_path, None)[0].name == "beads"
    assert detect.recognise(tmp_path, "kiro")[0].name == "checklist"
