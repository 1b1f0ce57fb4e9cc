"""The two halves of an exchange with the forge: issues, and merge requests."""

from collections.abc import Callable, Iterator

from gitslop.forge.interface import Forge
from gitslop.tracker.bridge.changes import Change
from gitslop.tracker.bridge.issues.half import exchange_issues
from gitslop.tracker.bridge.requests.following import follow_requests
from gitslop.tracker.core.workspace import Workspace

# It takes `dry_run`, and yields each change once it is made. It deals with `Declined` itself.
Half = Callable[[Workspace, Forge, bool], Iterator[Change]]

HALVES: list[Half] = [exchange_issues, follow_requests]
