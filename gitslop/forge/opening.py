"""Finding and opening a forge. Only here is the HTTP client imported, and only when called."""

from contextlib import closing, suppress
from urllib.parse import urlsplit

from gitslop.errors import BadInput
from gitslop.forge import tokens
from gitslop.forge.address import Address, Kind, check, is_loopback, is_run_by_github
from gitslop.forge.errors import Unavailable
from gitslop.forge.interface import Forge
from gitslop.git.location import Location

_PATHS: dict[str, Kind] = {"/api/v3": "github", "/api/v1": "gitea"}
# A page of each API, and keys of its answer. The second is for a site that demands a sign-in.
_PROBES = {
    "gitea": ("/version", {"version", "message"}),
    "github": ("/meta", {"verifiable_password_authentication", "documentation_url"}),
}


def open_forge(location: Location, address: Address) -> Forge:
    from gitslop.forge import client, gitea, github, network

    check(address.api)
    token, http = tokens.find(location, address), network.client(location, address.api)
    opened = client.Client(http, address.api, token)
    if address.kind == "gitea":
        return gitea.Gitea(opened, address.repository)
    http.headers.update(github.HEADERS)
    return github.GitHub(opened, address.repository)


def _answering_path(location: Location, root: str, paths: list[str]) -> str | None:
    """Return the first of the paths at which an API answers. No token is sent."""
    import httpx2

    from gitslop.forge import client, network

    with closing(client.Client(network.client(location, root), root, None)) as anonymous:
        for path in paths:
            page, keys = _PROBES[_PATHS.get(path, "github")]
            reply = anonymous.ask("GET", httpx2.URL(root + path + page))
            with suppress(Unavailable):  # It isn't JSON.
                if reply.response.status_code in (200, 401, 403) and reply.read(keys.intersection):
                    return path
    return None


def find_api(location: Location, url: str, *, given: bool) -> tuple[Kind, str]:
    """Return the kind and the API of the forge at a site's address, or at the one `given`."""
    url = url.strip().rstrip("/")
    check(url)
    parts = urlsplit(url)
    if is_run_by_github(host := parts.netloc.lower().removeprefix("www.")):
        return "github", f"https://api.{host.removeprefix('api.')}"
    if kind := _PATHS.get(url[-len("/api/v1") :]):
        return kind, url
    path = _answering_path(location, url, [""] * given + list(_PATHS))
    is_relay = given and is_loopback(url) and not parts.path
    if path is None and not is_relay:
        raise BadInput(
            f"{url} doesn't answer as GitHub, Gitea or Forgejo do; if it is one, give --api "
            "https://HOST/api/v1, or https://HOST/api/v3 for GitHub Enterprise"
        )
    return _PATHS.get(path or "", "github"), url + (path or "")
