"""A work tracker that lives in git. `Tracker` is the Python API."""

# The entry point imports this package on every command, so nothing is imported up front.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitslop.tracker.api import Tracker

__all__ = ["Tracker"]


def __getattr__(name: str) -> object:
    if name == "Tracker":
        from gitslop.tracker.api import Tracker

        return Tracker
    raise AttributeError(name)
