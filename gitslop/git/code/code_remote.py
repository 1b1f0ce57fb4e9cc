"""The remote that has the base branch, which needn't be the one that carries the tracker."""

import re

from gitslop.errors import RemoteFailed
from gitslop.git import remote, run
from gitslop.git.remote import network_deadline

NOT_OUR_HOOKS = {"SLOP_HOOKS": "0"}
_LACKING = re.compile("couldn't find remote ref|not our ref|unadvertised object")


def lacks_ref(problem: RemoteFailed) -> bool:
    return bool(_LACKING.search(str(problem)))


class CodeRemote(remote.Remote):
    def fetch_refs(self, *refspecs: str) -> bool:
        """Fetch these. Return False if the remote lacks one of the refs or commits."""
        try:
            self.required(*remote.FETCH, "--", self.name, *refspecs)
        except RemoteFailed as problem:
            if not lacks_ref(problem):
                raise
            return False
        return True

    def deepen(self, refspec: str) -> None:
        self.required(*remote.FETCH, "--unshallow", "--", self.name, refspec)

    def listing(self, *patterns: str) -> tuple[str | None, dict[str, str]]:
        """Return the remote's default branch, and its refs that match, with their commits."""
        text = self.required("ls-remote", "--symref", "--", self.name, "HEAD", *patterns)
        default = re.search(r"^ref: refs/heads/(\S+)\tHEAD$", text, re.MULTILINE)
        found = re.findall(r"^(\w+)\t(refs/\S+)$", text, re.MULTILINE)
        return default[1] if default else None, {ref: commit for commit, ref in found}

    def advance_branch(self, branch: str, old: str, new: str) -> run.Finished:
        """Move a branch to a descendant. The lease fails if it was deleted or rewound meanwhile.

        The user's own pre-push hook runs, as for any code: Git LFS depends on it.
        """
        ref = f"refs/heads/{branch}"
        outcome = run.attempt(
            self.location,
            *("-c", f"remote.{self.name}.mirror=false", "push", "--quiet", "--no-follow-tags"),
            *(f"--force-with-lease={ref}:{old}", "--", self.name, f"{new}:{ref}"),
            env=NOT_OUR_HOOKS,
            deadline=network_deadline(self.location),
        )
        return outcome._replace(stderr=remote.without_credentials(outcome.stderr))
