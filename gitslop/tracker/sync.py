"""`sync`."""

from gitslop.errors import RemoteFailed
from gitslop.model.base import Model
from gitslop.tracker import publishing
from gitslop.tracker.workspace import Workspace


class Synced(Model):
    received: int
    published: int


def sync(workspace: Workspace) -> Synced:
    """Exchange events with the remote."""
    remote = workspace.remote
    if remote is None:
        workspace.store.required_tips()
        workspace.warn("this tracker is local; share it with `git slop init --remote NAME`")
        return Synced(received=0, published=0)
    if workspace.offline:
        raise RemoteFailed("sync needs the network; leave out --offline and unset SLOP_OFFLINE")
    received, published = publishing.exchange(workspace, remote)
    return Synced(received=received, published=published)
