"""Where things are in the tracker's tree."""

import re

from gitslop.model import ids

FORMAT = 1
MARKER = "slop.toml"
LOG = "events.toml"
SUMMARY = "ticket.toml"
UNREADABLE = "unreadable"

_IN_A_FOLDER = re.compile(rf"(?:tickets/(.)/(.)/(?=t-\1\2)({ids.TICKET_ID})|{ids.PROJECT})/(.+)")


def folder(log_id: str) -> str:
    return log_id if log_id == ids.PROJECT else f"tickets/{log_id[2]}/{log_id[3]}/{log_id}"


def log_path(log_id: str) -> str:
    return f"{folder(log_id)}/{LOG}"


def locate(path: str) -> tuple[str, str] | tuple[None, None]:
    """The ticket or project whose folder holds the path, and the rest of the path."""
    match = _IN_A_FOLDER.fullmatch(path)
    return (match[3] or ids.PROJECT, match[4]) if match else (None, None)
