import ast
import re
from pathlib import Path

import gitslop
from gitslop.model.verbs import VERBS

NOUNS = {verb.partition(".")[0] for verb in VERBS}


def takes_verb(node):
    """A function with a parameter called `verb`, or a class with such a field."""
    if isinstance(node, ast.FunctionDef):
        return any(parameter.arg == "verb" for parameter in node.args.args)
    return isinstance(node, ast.ClassDef) and any(
        isinstance(line, ast.AnnAssign) and line.target.id == "verb" for line in node.body
    )


def dotted(nodes):
    texts = (node.value for node in nodes if isinstance(node, ast.Constant))
    return {text for text in texts if re.fullmatch(r"[a-z]+\.[a-z_]+", str(text))}


def verbs_in(sources):
    """Texts that are passed or stored as a verb, and others that begin with a verb's noun."""
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    takers = {node.name for node in nodes if takes_verb(node)}
    found = {text for text in dotted(nodes) if text.partition(".")[0] in NOUNS}
    for node in nodes:
        if isinstance(node, ast.Call):
            owner, _, name = ast.unparse(node.func).rpartition(".")
            if name in takers:
                found |= dotted(node.args)
            elif owner.endswith("config"):  # A key of git's, such as commit.template.
                found -= dotted(node.args)
        elif isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            found |= dotted(value for key, value in pairs if getattr(key, "value", "") == "verb")
    return found


def source_files():
    paths = Path(gitslop.__file__).parent.rglob("*.py")
    return [path.read_text() for path in paths if path.name != "verbs.py"]


def test_the_table_has_all_the_verbs_that_the_source_uses():
    files, subjects = {"ticket.toml", "plan.md"}, {"tracker.carried", "tracker.taken"}
    used = verbs_in(source_files()) - files - subjects
    assert "ticket.created" in used
    assert used - set(VERBS) == set()


def test_a_new_verb_is_noticed():
    source = """
def record(log_id, verb): ...
record(id, "timer.started")
event = {"verb": "timer.stopped"}
chosen = "ticket.snoozed" if later else None
config.get("commit.template")
"""
    assert verbs_in([source]) == {"timer.started", "timer.stopped", "ticket.snoozed"}
