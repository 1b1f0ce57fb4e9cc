"""Settings that all clones share. They are the table `setting` in the project's log."""

import json
from datetime import timedelta

from gitslop.errors import BadInput
from gitslop.model import limits, times
from gitslop.store.index import Index

DEFAULTS: dict[str, str | None] = {
    "project": None,
    "jira": None,
    "base_branch": None,
    "stale_after": "60m",
    "review_stale_after": "24h",
}


def checked(key: str, value: str) -> str:
    if key not in DEFAULTS:
        raise BadInput(f"there is no setting {key!r}; the settings are {', '.join(DEFAULTS)}")
    limits.checked_name(value, f"value of {key}")
    if key.endswith("stale_after"):
        times.parse_duration(value)
    if key == "jira" and (not value.startswith(("https://", "http://")) or "@" in value):
        raise BadInput("jira must be a web address without a password, such as https://HOST")
    return value


class Settings:
    def __init__(self, index: Index) -> None:
        self._stored: dict[str, object] = json.loads(index.marks().get("settings", "{}"))

    def get(self, key: str) -> str | None:
        """Another clone may have stored anything, so a value that isn't valid is passed over."""
        try:
            return checked(key, str(self._stored[key]))
        except (KeyError, BadInput):
            return DEFAULTS[key]

    def duration(self, key: str) -> timedelta:
        return times.parse_duration(self.get(key) or "")
