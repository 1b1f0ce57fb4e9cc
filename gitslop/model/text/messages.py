"""What a commit message says about tickets and merge requests."""

import re

from gitslop.model import ids
from gitslop.model.text import slugs

TRAILER = "Slop-Ticket"

# A pattern that begins with plain text is found much faster.
_HANDLE = re.compile(rf"t-(?<![a-z0-9]t-)[{ids.ALPHABET}]{{6,{ids.LENGTH}}}(?![a-z0-9])")
_REPOSITORY = r"[\w.-]{1,100}(?:/[\w.-]{1,100}){1,5}"
# An issue's address and `owner/repo#12` are each one name, so that neither is taken for `#12`.
_NAME = (
    rf"(?:https?://[\w.:-]{{1,260}}/{_REPOSITORY}/issues/\d+|{_REPOSITORY}#\d+"
    r"|(?:(?<!\w)#)?\w+(?:[-.]\w+)*)"
)
_ISSUE = re.compile(r"(?:https?://[^/]+/)?(.+?/.+?)(?:#|(?:/-)?/issues/)(\d+)")
# A plain word or number is never taken for an imported id.
_ID_LIKE = re.compile(r"[-_#/]|[^\W\d]\d")
_KEYWORD = re.compile("closes|fixes|resolves")
_CLOSING = re.compile(
    rf"(?<![\w-])(?:{_KEYWORD.pattern})"
    # Further names count only in a list that runs to the end of its sentence.
    rf"(?::?[ \t]+|:)({_NAME}(?:(?:(?:,? and |, ?){_NAME})+(?=[.;)]|[ \t\r]*$))?)",
    re.MULTILINE,
)
# A line that begins in lower case continues the sentence of the line above.
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n(?![ \t]*[a-z])|\n(?=[ \t]*\w+:)")
_CLAUSE_END = re.compile(r"[,:(\[]|\s[-–—]+\s")
_NEGATION = re.compile(r"\b(?:not?|never|neither|nor|none|nothing|cannot)\b|n['’]t\b")
_HEDGE = (
    r"maybe|perhaps|possibly|probably|potentially|presumably|hopefully|apparently|supposedly"
    r"|allegedly|(?:un)?likely|partly|partial(?:ly)?|in part|almost|nearly|mostly|half|temporarily"
    r"|hardly|barely|sort of|kind of|i (?:think|hope|guess|believe)|unsure|not sure|untested"
    r"|wip|todo|tentatively|seemingly|theoretically|in theory"
)
# In the keyword's own clause, or as the last words of the clause before it.
_DOUBT_BEFORE = re.compile(
    rf"\b(?:{_HEDGE}|if|whether|unless|until|once|might|may|doubt|think|thought|hope|says?|said"
    r"|claim(?:s|ed)|only|later|next|follow-?up)\b(?!-)|\bthat\s*\Z|\A\s*\]"
)
_DOUBT_AHEAD = re.compile(rf"\b(?:{_HEDGE}|not(?: yet)?|never)\W*\Z")
_DOUBT_AFTER = re.compile(
    rf"\A\W*(?:{_HEDGE}|not?|only|but|except|if|unless|once|when|for now|part \d+)\b|\?\W*\Z"
)
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# How far from a keyword its sentence is read, which keeps a long message quick.
_NEARBY = 200
_MERGED_REQUEST = re.compile(
    r"\AMerge pull request #?(\d+) |\AMerged PR (\d+):|\APull request #(\d+)\b"
    r"|\A.*\((?:pull request )?[#!](\d+)\)(?: from \S+ into \S+)?[ \t\r]*$"
    r"|^See merge request \S*!(\d+)[ \t\r]*$",
    re.MULTILINE,
)
_REVERTED = re.compile(r"^\W*This reverts commit ([0-9a-f]{40})", re.MULTILINE)
_PICKED = re.compile(r"\(cherry picked from commit ([0-9a-f]{40})\)")
_REVERT_SUBJECT = re.compile(r'^\W*Re(?:vert|apply) "(.*)".*', re.MULTILINE)
_TRAILER_VALUE = re.compile(rf"{TRAILER.lower()}: *(\S+)")
_TRAILER_LINE = re.compile(r"[A-Za-z0-9-]+: |\s|\(cherry picked from ")
_SCISSORS = " ------------------------ >8 ------------------------"


def subject(message: str) -> str:
    return message.strip().partition("\n")[0].strip()


def is_handle(name: str) -> bool:
    return bool(_HANDLE.fullmatch(name))


def handles(message: str) -> set[str]:
    """Find ticket ids and handles."""
    return set(_HANDLE.findall(slugs.normal(message)))


def names(message: str) -> set[str]:
    """Find ticket ids and handles, and the words that could be an imported id."""
    return {*handles(message), *filter(_ID_LIKE.search, re.findall(_NAME, slugs.normal(message)))}


def trailers(message: str) -> set[str]:
    return set(_TRAILER_VALUE.findall(message.lower()))


def issue_of(name: str) -> tuple[str, str] | None:
    """Find the repository and number in `owner/repo#12`, or in an issue's address."""
    match = _ISSUE.fullmatch(name)
    return (match[1], match[2]) if match else None


def _is_in_doubt(keyword: re.Match[str]) -> bool:
    """Whether the sentence negates or hedges its keyword, as in "no longer fixes"."""
    before = keyword.string[max(keyword.start() - _NEARBY, 0) : keyword.start()]
    after = keyword.string[keyword.end() : keyword.end() + _NEARBY]
    *earlier, clause = _CLAUSE_END.split(before)
    return bool(
        _NEGATION.search(clause)
        or _DOUBT_BEFORE.search(clause)
        or (earlier and _DOUBT_AHEAD.search(earlier[-1]))
        or _DOUBT_AFTER.search(after)
    )


def closed_names(message: str) -> set[str]:
    """Find the names after Closes, Fixes or Resolves, unless hedged or quoted by a revert."""
    if not _KEYWORD.search(slugs.normal(message)):
        return set()
    return {
        name
        for sentence in _SENTENCE_END.split(_HTML_COMMENT.sub("", _REVERT_SUBJECT.sub("", message)))
        for keyword in _CLOSING.finditer(slugs.normal(sentence))
        if not _is_in_doubt(keyword)
        for name in re.findall(_NAME, keyword[1])
        if _ID_LIKE.search(name)
    }


def merged_request(message: str) -> int | None:
    """Find the merge request's number in a message that a forge wrote for a merge or squash."""
    match = _MERGED_REQUEST.search(message)
    if match is None or _REVERT_SUBJECT.match(message):
        return None
    return int(match[match.lastindex or 0][:18])


def reverted_commits(message: str) -> list[str]:
    return _REVERTED.findall(message)


def picked_commits(message: str) -> list[str]:
    return _PICKED.findall(message)


def reverted_subject(message: str) -> str | None:
    match = _REVERT_SUBJECT.match(message)
    return match[1] if match else None


def said(message: str, comment: str) -> list[str]:
    """Return the lines of a message being edited, without comments, blanks and sign-offs."""
    lines = message.partition(comment + _SCISSORS)[0].split("\n")
    passed_over = (comment, "Signed-off-by:")
    return [line.rstrip() for line in lines if line.strip() and not line.startswith(passed_over)]


def with_trailer(message: str, ticket_id: str, comment: str) -> str | None:
    """Add the trailer to a message being edited. Returns None if it is empty or has one."""
    content = said(message, comment)
    if not content or any(line.lower().startswith(f"{TRAILER.lower()}:") for line in content):
        return None
    above, scissors, below = message.partition(comment + _SCISSORS)
    lines = above.split("\n")
    written = [n for n, line in enumerate(lines) if line.strip() and not line.startswith(comment)]
    end = written[-1] + 1
    blank = max((n for n in range(written[0], end) if not lines[n].strip()), default=None)
    ends_in_trailers = blank is not None and all(
        _TRAILER_LINE.match(lines[n]) for n in written if n > blank
    )
    added = [f"{TRAILER}: {ticket_id}"] if ends_in_trailers else ["", f"{TRAILER}: {ticket_id}"]
    return "\n".join([*lines[:end], *added, *(lines[end:] or [""])]) + scissors + below
