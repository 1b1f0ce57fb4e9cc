"""Where a repository's API is."""

import ipaddress
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from gitslop.errors import BadInput
from gitslop.git.remote import without_credentials

Kind = Literal["github", "gitea"]


class Address(NamedTuple):
    kind: Kind
    api: str  # Such as https://api.github.com or https://codeberg.org/api/v1.
    repository: str  # OWNER/NAME

    @property
    def site(self) -> str:
        """The host and port of the web pages, by which `gh` and git know their credentials."""
        host = urlsplit(self.api).netloc.lower()
        return host.removeprefix("api.") if is_run_by_github(host) else host


def is_run_by_github(host: str) -> bool:
    return host in ("github.com", "api.github.com") or host.endswith(".ghe.com")


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check(api: str) -> None:
    """Refuse an address that a token can't safely be sent to."""
    shown = without_credentials(api).partition("?")[0]
    try:
        parts = urlsplit(api)
        is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_url = False
    if not is_url or not api.isprintable() or " " in api:
        raise BadInput(f"{shown!r} isn't an API's address; write one like https://HOST/api/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise BadInput(
            f"the address of {shown} would be stored; leave out its credentials and query"
        )
    if parts.scheme == "http" and not is_loopback(api):
        raise BadInput(
            f"plain http would show the token to the network; give --api https://..., "
            f"or a tunnel to {parts.netloc} on 127.0.0.1"
        )
