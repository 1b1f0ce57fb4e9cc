import ast
import re
from pathlib import Path

from gitslop.model import fields, validation
from gitslop.model.events import SET_FIELDS
from gitslop.model.text import redaction

ROOT = Path(__file__).parents[2]
READS_A_KEY = re.compile(r"(ticket|project)(\(.*\))?\.get$|\.(heads|history|table|keys_of)$")
DECLARED = {*fields.VALUES, *fields.TABLES}


def key_expressions(tree):
    """What is passed to `ticket.get` and the like, and the keys of each `"set": {...}`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and READS_A_KEY.search(ast.unparse(node.func)):
            yield from node.args[:1]
        elif isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values, strict=True):
                if getattr(key, "value", None) == "set" and isinstance(value, ast.Dict):
                    yield from value.keys


def test_every_key_that_the_source_uses_is_in_the_table():
    used = set()
    for path in (ROOT / "gitslop").rglob("*.py"):
        for node in key_expressions(ast.parse(path.read_text())):
            start = node.values[0] if isinstance(node, ast.JoinedStr) else node
            if isinstance(start, ast.Constant):
                used.add(start.value.partition(".")[0])
    assert used >= {"state", "defer_until", "request", "commit", "tick", "found", "pending"}
    assert used - DECLARED == set()


def test_the_table_has_exactly_the_keys_of_the_documented_format():
    section = (ROOT / "docs" / "format.md").read_text().partition("### Keys")[2].partition("###")[0]
    first_cells = " ".join(re.findall(r"(?m)^\| (`.*?) \|", section))
    assert set(re.findall(r"`([a-z_]+)[`.]", first_cells)) == DECLARED


def test_every_argument_of_update_is_stored_somewhere():
    clearing = {field.cleared_by for field in fields.VALUES.values()}
    handled_apart = {"blocks", "spec", "meta", "clear_meta", "progress", "state"}
    handled_apart |= {"accept", "dismiss"}
    stored = {*fields.ARGUMENTS, *SET_FIELDS, *clearing, *handled_apart}
    assert fields.Changes.__annotations__.keys() - stored == set()


def test_a_redacted_value_of_any_field_is_gone_and_leaves_a_readable_event():
    at, secret = "2028-02-29T00:00:00.000000Z", "secret"
    by_type = {str: secret, list[str]: [secret], fields.TIME.type: at, bool: True}
    values = {key: by_type.get(field.kind.type, 1) for key, field in fields.VALUES.items()}
    values |= {
        "state": "open",
        "stage": "do",
        "head": "1" * 40,
        "reverted": "2" * 40,
        "approval": {"head": "1" * 40, "approved": False, "text": secret},
        "landing": {"commit": "1" * 40, "how": "merge"},
    }
    event = {"id": "e-1", "verb": "v", "at": at, "actor": "a", "clock": 1, "set": values}
    stub = redaction.blank(event, ())
    validation.checked([event, stub])
    assert secret not in repr(stub)
    assert {*stub["set"], *stub["unset"]} == values.keys()
