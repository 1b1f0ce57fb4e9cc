"""GitHub, and GitHub Enterprise."""

import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any, ClassVar

from gitslop.forge import replies
from gitslop.forge.address import is_loopback
from gitslop.forge.client import Query, Reply
from gitslop.forge.errors import Declined, Forbidden, Missing
from gitslop.forge.records import IssueState, Job, LineComment
from gitslop.forge.rest import RestForge, segment

HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
# GitHub allows 80 writes a minute, so those after these many are a second apart.
_BURST = 15
_REASONS = {"open": "reopened", "closed": "completed", "not_planned": "not_planned"}


def _workflow_run(data: Any) -> tuple[tuple[int, str], int]:
    return (int(data["workflow_id"]), data["event"]), int(data["id"])


class GitHub(RestForge):
    title_limit, body_limit = 256, 65_536
    page_size: ClassVar[Query] = {"per_page": 100}
    comment_query: ClassVar[Query] = {"sort": "updated", "direction": "asc"}
    issue_query: ClassVar[Query] = {"state": "all", **comment_query}
    _writes = 0

    def call(self, method: str, path: str, query: Query | None = None, body: Any = None) -> Reply:
        if method != "GET" and not is_loopback(self.client.api):
            self._writes += 1
            time.sleep(self._writes > _BURST)
        return super().call(method, path, query, body)

    def may_push(self, user: str) -> bool:
        try:
            return self.permission_is_write(user)
        except Forbidden:  # Only a token that may push is told.
            return False

    def closer(self, number: int) -> str | None:
        with suppress(Declined):
            reply = self.call("GET", f"/issues/{number}")
            return reply.read(lambda data: (data.get("closed_by") or {}).get("login"))
        return None

    def state_fields(self, state: IssueState) -> dict[str, str]:
        return {"state": "open" if state == "open" else "closed", "state_reason": _REASONS[state]}

    def change_labels(
        self, number: int, add: Collection[str] = (), remove: Collection[str] = ()
    ) -> tuple[str, ...]:
        path, labels = f"/issues/{number}/labels", None
        for name in remove:
            try:
                labels = self.call("DELETE", f"{path}/{segment(name)}").read(replies.names)
            except Missing:
                labels = None
        if add:
            labels = self.call("POST", path, body={"labels": list(add)}).read(replies.names)
        return self.issue(number).labels if labels is None else labels

    def line_comments(self, number: int, review: int) -> list[LineComment]:
        def of_review(data: Any) -> LineComment | None:
            if data["pull_request_review_id"] != review:
                return None
            return replies.line_comment(data, data.get("original_line") or data.get("line"))

        # A review's own listing has positions in the diff, and no line numbers.
        return self.listed(f"/pulls/{number}/comments", of_review)

    def _jobs_of_actions(self, commit: str) -> list[Job]:
        runs = self.listed(
            "/actions/runs", _workflow_run, {"head_sha": commit}, key="workflow_runs"
        )
        latest = dict(sorted(runs)).values()
        paths = (f"/actions/runs/{run}/jobs" for run in latest)
        return [job for path in paths for job in self.listed(path, replies.check_run, key="jobs")]

    def jobs(self, commit: str) -> list[Job]:
        path = f"/commits/{segment(commit)}/check-runs"
        try:
            checks = self.listed(path, replies.check_run, {"filter": "latest"}, key="check_runs")
        except Forbidden:  # A fine-grained token can't be given access to checks.
            checks = self._jobs_of_actions(commit)
        return [*checks, *super().jobs(commit)]
