"""What one running console knows: its repositories, and how fetching each of them went."""

import logging
import threading
import time
from dataclasses import dataclass, field

from gitslop.errors import NotFound
from gitslop.tracker.bridge.syncing import Poller
from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.remote import publishing
from gitslop.web import repositories
from gitslop.web.jobs import Jobs
from gitslop.web.outcomes import Outcomes
from gitslop.web.repositories import KnownRepository

FETCH_SECONDS = 30


@dataclass
class Console:
    home: KnownRepository  # The one whose pages have no prefix.
    offline: bool = False
    read_only: bool = False
    outcomes: Outcomes = field(default_factory=Outcomes)
    jobs: Jobs = field(default_factory=Jobs)
    fetch_errors: dict[KnownRepository, str] = field(default_factory=dict)
    _locks: dict[object, threading.Lock] = field(default_factory=dict)

    def repositories(self) -> list[KnownRepository]:
        return list(dict.fromkeys([self.home, *repositories.remembered()]))

    def find(self, key: str | None) -> KnownRepository:
        for repository in self.repositories():
            if key in (None, repository.key):
                return repository
        raise NotFound("the console doesn't know that repository; run `git slop web` in it")

    def prefix(self, repository: KnownRepository) -> str:
        return "" if repository == self.home else f"/r/{repository.key}"

    def workspace(self, repository: KnownRepository) -> Workspace:
        # Only an action shows its warnings.
        workspace = Workspace(repository.location(), offline=self.offline, warn=lambda text: None)
        workspace.act_as_person()
        return workspace

    def lock(self, repository: KnownRepository, purpose: object = None) -> threading.Lock:
        """Similar requests wait on it while one builds an index, so that only one does."""
        return self._locks.setdefault((repository, purpose), threading.Lock())

    def fetch(self, repository: KnownRepository) -> None:
        try:
            workspace = self.workspace(repository)
            if workspace.remote and not workspace.offline:
                publishing.fetch(workspace, workspace.remote)
        except Exception as error:  # Whatever went wrong, the page says so and we try again.
            self.fetch_errors[repository] = str(error)
        else:
            self.fetch_errors.pop(repository, None)

    def keep_fetching(self) -> None:
        """Fetch every repository for ever, each in a thread, so that a slow one delays no other."""
        fetching: dict[KnownRepository, threading.Thread] = {}
        pollers: dict[KnownRepository, Poller] = {}
        while True:
            known = self.repositories()
            for forgotten in pollers.keys() - set(known):
                pollers.pop(forgotten).end()
            for repository in known:
                if repository not in pollers and not self.offline:
                    pollers[repository] = Poller(
                        repository.path, logging.getLogger("gitslop").warning
                    )
                if repository not in fetching or not fetching[repository].is_alive():
                    thread = threading.Thread(target=self.fetch, args=[repository], daemon=True)
                    fetching[repository] = thread
                    thread.start()
            time.sleep(FETCH_SECONDS)
