"""OpenCode adds a line to each of its settings files that lacks it, whenever it starts."""

import re
from contextlib import suppress

from gitslop.git import run
from gitslop.git.location import Location

_FILES = ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
_LINE_AND_SPACES = re.compile(rb'"\$schema": "https://opencode\.ai/config\.json",?|\s')


def restore_settings(worktree: Location) -> None:
    """Take that line out if it is the only change, so that it isn't taken for unfinished work."""
    for name in _FILES:
        with suppress(OSError):
            path = worktree.cwd / name
            text = path.read_bytes()
            staged = run.attempt(worktree, "cat-file", "--filters", f":{name}")
            if staged.code == 0 and _bare(text) == _bare(staged.stdout):
                run.attempt(worktree, "restore", "--", name)


def _bare(text: bytes) -> bytes:
    return _LINE_AND_SPACES.sub(b"", text)
