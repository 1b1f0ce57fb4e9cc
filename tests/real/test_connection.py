"""Talking to a forge: the same tests on Gitea, and on the stand-in with its JSON checked."""

from tests.forge.test_clients import *  # noqa: F403
from tests.tracker.bridge.test_connecting import *  # noqa: F403
