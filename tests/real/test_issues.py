"""Issues, both ways: the same tests on Gitea, and on the stand-in with its JSON checked."""

from tests.tracker.bridge.issues.test_both_ways import *  # noqa: F403
from tests.tracker.bridge.issues.test_faults import *  # noqa: F403
from tests.tracker.bridge.issues.test_matching import *  # noqa: F403
from tests.tracker.bridge.issues.test_outsiders import *  # noqa: F403
