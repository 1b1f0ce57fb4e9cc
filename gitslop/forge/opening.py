"""Opening the forge at an address. Only then is the HTTP client imported."""

from typing import Literal, NamedTuple

from gitslop.forge.interface import Forge
from gitslop.git.location import Location

Kind = Literal["github", "gitea"]


class Address(NamedTuple):
    kind: Kind
    api: str  # Such as https://api.github.com or https://codeberg.org/api/v1.
    repository: str  # OWNER/NAME


def open_forge(location: Location, address: Address) -> Forge:
    raise NotImplementedError
