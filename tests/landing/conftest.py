import pytest

from tests.landing.scenes import Forge


@pytest.fixture
def forge(world, remote):
    return Forge(world, remote)


@pytest.fixture
def hooked(world, remote):
    """A clone with the hooks."""
    return world.clone(remote, "hooked", hooks=True)
