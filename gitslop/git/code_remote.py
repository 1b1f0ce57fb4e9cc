"""The remote that has the base branch, which needn't be the one that carries the tracker."""

import re

from gitslop.errors import RemoteFailed
from gitslop.git import remote, run

NOT_OUR_HOOKS = {"SLOP_HOOKS": "0"}
_LACKING = re.compile("couldn't find remote ref|not our ref|unadvertised object")


def lacks_ref(problem: RemoteFailed) -> bool:
    return bool(_LACKING.search(str(problem)))


class CodeRemote(remote.Remote):
    def fetch_refs(self, *refspecs: str) -> None:
        """A ref or commit that the remote doesn't have is no failure."""
        try:
            self.required(*remote.FETCH, "--", self.name, *refspecs)
        except RemoteFailed as problem:
            if not lacks_ref(problem):
                raise

    def push_branch(self, commit: str, branch: str) -> run.Outcome:
        """The user's own pre-push hook runs, as for any code: Git LFS depends on it."""
        outcome = run.attempt(
            self.location,
            *("-c", f"remote.{self.name}.mirror=false", "push", "--quiet", "--no-follow-tags"),
            *("--", self.name, f"{commit}:refs/heads/{branch}"),
            env=NOT_OUR_HOOKS,
            deadline=remote.deadline(self.location),
        )
        return outcome._replace(stderr=remote.without_credentials(outcome.stderr))
