"""Installing our hooks beside those that are already there."""

from collections.abc import Callable

from gitslop.git.location import Location


def install(location: Location, warn: Callable[[str], None]) -> list[str]:
    """Returns the names of the hooks that now run."""
    return []


def uninstall(location: Location) -> list[str]:
    """Returns the names of the hooks that were removed."""
    return []
