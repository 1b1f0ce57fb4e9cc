"""How far the code has been scanned. A cache: without it, the next scan looks further back."""

import json
import os
import threading
from pathlib import Path
from typing import NamedTuple


class Position(NamedTuple):
    tips: dict[str, str | None]  # A scan is due when one of these refs moves.
    base: str | None
    reviews: dict[str, str]  # The tickets that were searched for, and in which round.
    unsettled: list[str]  # Commits to read again when the tracker has news.
    branches: dict[str, str]
    setting: str = ""  # It is also due when the fetched tracker or the remotes change,
    fetched_at: int = 0  # and after the user's own `git fetch`.


def load(path: Path) -> Position:
    try:
        return Position(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return Position({}, None, {}, [], {})


def save(path: Path, position: Position) -> None:
    replace_text(path, json.dumps(position._asdict()))


def replace_text(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}.{os.getpid()}.{threading.get_ident()}")
    draft.write_text(text, "utf-8")
    draft.replace(path)
