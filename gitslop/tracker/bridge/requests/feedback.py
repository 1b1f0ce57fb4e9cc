"""The words with which a ticket is sent back. They reach an agent, so none is an outsider's."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from gitslop.forge.interface import Forge
from gitslop.forge.records import Review
from gitslop.git.remote import without_credentials
from gitslop.model.text import credentials
from gitslop.tracker.bridge.requests.report import Report
from gitslop.tracker.core.describe import brief

_LONGEST = 60_000
_LONGEST_SUMMARY = 500


def _storable(lines: Iterable[str], url: str) -> str:
    text = "\n".join(filter(None, lines)).replace("\r\n", "\n").replace("\0", "")
    text = credentials.masked(text.encode(errors="replace").decode())
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…\nThe rest is at {url}"


def _points(forge: Forge, report: Report, objection: Review) -> Iterator[str]:
    """Yield what the reviewer has said of that commit. Single comments are reviews of their own."""
    author, number = objection.author, report.request.number
    theirs = [r for r in report.reviews if (r.author, r.commit) == (author, objection.commit)]
    standing = takewhile(lambda r: r.verdict in ("commented", "changes_requested"), theirs[::-1])
    for review in reversed(list(standing)):
        yield review.body.strip()
        for each in forge.line_comments(number, review.id):
            if each.author == author:
                yield f"- {each.path}{f':{each.line}' if each.line else ''}: {each.body.strip()}"


def of_review(forge: Forge, report: Report, objection: Review) -> str:
    url = report.request.url
    points = list(filter(None, _points(forge, report, objection))) or ["No reason was given."]
    return _storable([*points, f"(Review of {objection.commit[:12]} at {url})"], url)


def of_jobs(forge: Forge, report: Report) -> str:
    request = report.request
    lines = [f"CI failed on {request.head[:12]} at {request.url}"]
    if request.fork_owner and not forge.has_write_access(request.fork_owner):
        # The files that name the jobs, and the code that they run, are the outsider's.
        return f"{lines[0]}\nThe jobs ran an outsider's code, so their words are left out."
    for job in report.jobs_that("failed"):
        summary = brief(credentials.masked(job.summary), _LONGEST_SUMMARY)
        page = without_credentials(job.url)
        lines.append(f"- {job.name}{f': {summary}' * bool(summary)}{f' ({page})' * bool(page)}")
    return _storable(lines, request.url)
