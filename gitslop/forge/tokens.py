"""Finding the token for a forge's host on this machine. It is never stored."""

import os
import re
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from gitslop.caller import programs
from gitslop.forge.address import Address, is_loopback, is_run_by_github
from gitslop.forge.errors import BadToken
from gitslop.git import run
from gitslop.git.forge_tokens import ENTERPRISE, GITEA, GITHUB, VARIABLES
from gitslop.git.location import Location
from gitslop.git.remote import network_deadline


@dataclass(frozen=True)
class Token:
    source: str  # Where it was found, in words.
    secret: str = field(repr=False)
    user: str | None = None  # Set if the secret may be this user's password.

    @property
    def header(self) -> str:
        if self.user is None:
            return f"Bearer {self.secret}"
        return f"Basic {b64encode(f'{self.user}:{self.secret}'.encode()).decode()}"

    def hidden_in(self, text: str) -> str:
        return text.replace(self.header.split()[1], "***").replace(self.secret, "***")


def _variables(address: Address) -> tuple[str, ...]:
    """Return the variables whose token is meant for this host."""
    if address.kind == "gitea":
        return GITEA
    is_public, named = is_run_by_github(address.site), os.environ.get("GH_HOST", "").lower()
    # An API at the root of a local port is a relay to github.com. Enterprise's is at /api/v3.
    is_enterprise = not (is_public or (is_loopback(address.api) and not urlsplit(address.api).path))
    enterprise = ENTERPRISE if is_enterprise and named in ("", address.site) else ()
    # A workflow's token belongs to the server that runs it, which may be any forge.
    runner = urlsplit(os.environ.get("GITHUB_SERVER_URL", "")).netloc.lower()
    is_usual = is_public or is_loopback(address.api) or named == address.site
    is_own = runner == address.site or (is_usual and runner in ("", "github.com"))
    return enterprise + (GITHUB if is_own else ())


def _from_gh(location: Location, address: Address) -> Token | None:
    if address.kind == "github":
        with suppress(OSError):  # It isn't installed.
            code, printed, _ = programs.run(
                ["gh", "auth", "token", "--hostname", address.site],
                str(location.git_dir),
                dict.fromkeys(VARIABLES),  # It would print those that we have just ruled out.
                deadline=network_deadline(location),
                detached=True,
            )
            if code == 0 and printed.strip():
                return Token("`gh auth token`", printed.decode(errors="replace").strip())
    return None


def _from_git(location: Location, address: Address) -> Token | None:
    parts = urlsplit(address.api)
    path = f"{parts.path.rpartition('/api/')[0]}/{address.repository}.git"
    outcome = run.attempt(
        location,
        *("credential", "fill"),
        input=f"url={parts.scheme}://{address.site}{path}\n\n".encode(),
        env={**run.NO_PROMPTS, "GIT_ASKPASS": ""},
        deadline=network_deadline(location),
    )
    answer = dict(line.partition("=")[::2] for line in outcome.text.splitlines())
    if outcome.code != 0 or not answer.get("password"):
        return None
    user = answer.get("username", "") if address.kind == "gitea" else None
    return Token("git's credential helper", answer["password"], user)


def find(location: Location, address: Address) -> Token:
    """Look in the environment, then ask `gh`, then git's credential helper. Nothing prompts."""
    names = _variables(address)
    given = (Token(name, text) for name in names if (text := os.environ.get(name, "").strip()))
    token = next(given, None) or _from_gh(location, address) or _from_git(location, address)
    if token is None:
        ways = [f"set {name}" for name in names[:1]]
        if not (names or is_run_by_github(address.site)):
            ways = [f"set GH_HOST={address.site} and {ENTERPRISE[0]}"]
        ways += [f"run `gh auth login --hostname {address.site}`"] * (address.kind == "github")
        ways += ["store one in git's credential helper"]
        unused = [name for name in GITHUB if os.environ.get(name) and name not in names]
        why = f" ({unused[0]} is taken to be another host's)" if unused else ""
        raise BadToken(f"there is no token for {address.site}{why}; {', or '.join(ways)}")
    if token.user is None and not re.fullmatch("[!-~]+", token.secret):
        raise BadToken(f"the token from {token.source} has spaces or odd characters; copy it again")
    return token
