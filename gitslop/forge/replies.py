"""Turning a forge's JSON into records. Gitea's follows GitHub's closely, so one reading serves."""

import re
from datetime import UTC, datetime
from typing import Any, Literal

from gitslop.forge.records import (
    Comment,
    Issue,
    IssueState,
    Job,
    LineComment,
    MergeRequest,
    Repository,
    Review,
)

GHOST = "ghost"

_Verdict = Literal["approved", "changes_requested", "commented", "dismissed"]
_VERDICTS: dict[str, _Verdict] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes_requested",
    "REQUEST_CHANGES": "changes_requested",
    "COMMENTED": "commented",
    "COMMENT": "commented",
    "DISMISSED": "dismissed",
}
_RESULTS: dict[str | None, Literal["pending", "passed", "failed"]] = {
    None: "pending",
    "pending": "pending",
    "action_required": "pending",  # It waits for a person, and no change to the code would help.
    "success": "passed",
    "failure": "failed",
    "error": "failed",
    "timed_out": "failed",
    "startup_failure": "failed",
}


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)


def _author(data: Any) -> str:
    """Gitea's stand-ins for deleted and migrated users have no positive id."""
    user = data.get("user")
    is_real = user and user["id"] > 0 and not data.get("original_author")
    return str(user["login"]) if is_real else GHOST


def names(labels: Any) -> tuple[str, ...]:
    return tuple(each if isinstance(each, str) else each["name"] for each in labels or [])


def repository(data: Any) -> Repository:
    return Repository(
        id=int(data["id"]),
        name=data["full_name"],
        url=data["html_url"],
        private=data["private"],
        has_issues=data["has_issues"] and not data.get("external_tracker"),
        # The token of a workflow or an app has no `permissions`.
        writable=(data.get("permissions") or {}).get("push", True) and not data.get("archived"),
    )


def issue(data: Any) -> Issue | None:
    """Return None for a merge request, which both forges count as an issue too."""
    if data.get("pull_request"):
        return None
    state: IssueState = "open"
    if data["state"] == "closed":
        is_unplanned = data.get("state_reason") in ("not_planned", "duplicate")
        state = "not_planned" if is_unplanned else "closed"
    return Issue(
        id=int(data["id"]),
        number=int(data["number"]),
        url=data["html_url"],
        title=data["title"],
        body=data.get("body") or "",
        labels=names(data["labels"]),
        state=state,
        author=_author(data),
        assignees=tuple(each["login"] for each in data.get("assignees") or []),
        created_at=_time(data["created_at"]),
        updated_at=_time(data["updated_at"]),
        closed_at=_time(data["closed_at"]) if data["closed_at"] and state != "open" else None,
    )


def comment(data: Any) -> Comment:
    return Comment(
        id=int(data["id"]),
        issue=int((data["issue_url"] or data["pull_request_url"]).rpartition("/")[2]),
        url=data["html_url"],
        author=_author(data),
        body=data.get("body") or "",
        created_at=_time(data["created_at"]),
        updated_at=_time(data["updated_at"]),
    )


def issue_comment(data: Any) -> Comment | None:
    """Return None for a comment on a merge request."""
    return None if re.search(r"/pulls?/\d+(#|$)", data["html_url"]) else comment(data)


def merge_request(data: Any) -> MergeRequest:
    head, base, is_merged = data["head"], data["base"], bool(data["merged_at"])
    # Once the branch is deleted, Gitea has its name only as the label.
    is_deleted = head["ref"].startswith("refs/pull/")
    source = head["repo"] or {"id": None, "owner": {"login": GHOST}}
    return MergeRequest(
        number=int(data["number"]),
        url=data["html_url"],
        title=data["title"],
        body=data["body"] or "",
        author=_author(data),
        state="merged" if is_merged else "open" if data["state"] == "open" else "closed",
        branch=head["label"] if is_deleted else head["ref"],
        fork_owner=None if source["id"] == base["repo"]["id"] else source["owner"]["login"],
        head=head["sha"],
        base=base["ref"],
        # Before the merge, GitHub gives that of a trial.
        merge_commit=data["merge_commit_sha"] if is_merged else None,
        updated_at=_time(data["updated_at"]),
    )


def review(data: Any) -> Review | None:
    """Return None for one that is only begun, or only asked for."""
    if data["state"] not in _VERDICTS:
        return None
    return Review(
        id=int(data["id"]),
        author=_author(data),
        verdict="dismissed" if data.get("dismissed") else _VERDICTS[data["state"]],
        body=data["body"] or "",
        commit=data["commit_id"] or "",
        submitted_at=_time(data["submitted_at"]),
    )


def line_comment(data: Any, line: int | None) -> LineComment:
    return LineComment(int(data["id"]), _author(data), data["path"], line or None, data["body"])


def status(data: Any) -> Job:
    return Job(
        id=int(data["id"]),
        name=data["context"],
        state=_RESULTS.get(data.get("state") or data["status"], "skipped"),
        summary=data["description"] or "",
        url=data["target_url"] or "",
    )


def check_run(data: Any) -> Job:
    """Read a check, or the job of GitHub Actions that is behind one."""
    output = data.get("output") or {}
    return Job(
        id=int(data["id"]),
        name=data["name"],
        state=_RESULTS.get(data["conclusion"], "skipped"),
        summary="\n".join(filter(None, map(output.get, ("title", "summary")))),
        url=data["html_url"] or data.get("details_url") or "",
    )
