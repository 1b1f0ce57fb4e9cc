"""A repository on the real Gitea as a `Site`. Our requests reach it through a `Front`."""

import itertools
import json
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection

from tests.real.gitea import MergeRequest
from tests.support.forge.front import Front, Reply
from tests.support.forge.site import SeenComment, SeenIssue, SeenRequest, Site

EVENTS = {"approved": "APPROVED", "changes_requested": "REQUEST_CHANGES", "commented": "COMMENT"}


class GiteaSite(Site):
    kind = "gitea"

    def __init__(self, world, repository):
        super().__init__(world)
        self.repository, self.call = repository, repository.call
        self.tokens, self.front = repository.gitea.tokens, Front(self._relay)
        self.api = f"{self.front.url}/api/v1"

    @property
    def name(self):
        return f"{self.repository.owner}/{self.repository.name}"

    @property
    def address(self):
        return self.repository.address

    def _relay(self, request):
        body = None if request.body is None else json.dumps(request.body)
        names = ("authorization", "content-type", "accept")
        headers = {name: request.headers[name] for name in names if name in request.headers}
        with closing(HTTPConnection(self.repository.gitea.host, timeout=120)) as connection:
            connection.request(request.method, request.target, body, headers)
            answer = connection.getresponse()
            kept = dict(answer.getheaders())
            kept.pop("Transfer-Encoding", None)
            return Reply(answer.status, answer.read(), kept)

    def _all(self, path):
        pages = (self.call("GET", f"{path}&limit=50&page={n}") for n in itertools.count(1))
        rows = [row for page in itertools.takewhile(bool, pages) for row in page]
        return sorted(rows, key=lambda row: row["id"])

    def clone_arguments(self, user):
        # The server shares this machine's load.
        return ["--config", "slop.timeout=120", self.repository.url(user)]

    def git(self, *arguments):
        return self.repository.git(*arguments)

    def rename(self, name):
        self.repository.rename(name)

    def issues(self):
        return [
            SeenIssue(
                *map(each.get, ("number", "title", "body", "state")),
                sorted(label["name"] for label in each["labels"]),
                each["user"]["login"],
            )
            for each in self._all("/issues?state=all&type=issues")
        ]

    def open_issue(self, title, body="", *, user="owen", labels=()):
        number = self.call("POST", "/issues", user, title=title, body=body)["number"]
        if labels:
            self.edit_issue(number, labels=labels)
        return number

    def edit_issue(self, number, *, user="owen", labels=None, **fields):
        if fields:
            self.call("PATCH", f"/issues/{number}", user, **fields)
        if labels is not None:
            for name in set(labels) - {each["name"] for each in self._all("/labels?")}:
                self.call("POST", "/labels", name=name, color="#cccccc")
            self.call("PUT", f"/issues/{number}/labels", user, labels=list(labels))

    def delete_issue(self, number):
        self.call("DELETE", f"/issues/{number}")

    def comments(self, number):
        found = self.call("GET", f"/issues/{number}/comments")
        return [SeenComment(each["id"], each["user"]["login"], each["body"]) for each in found]

    def comment(self, number, body, *, user="owen"):
        return self.call("POST", f"/issues/{number}/comments", user, body=body)["id"]

    def edit_comment(self, comment, body, *, user="owen"):
        self.call("PATCH", f"/issues/comments/{comment}", user, body=body)

    def delete_comment(self, comment):
        self.call("DELETE", f"/issues/comments/{comment}")

    def requests(self):
        return [
            SeenRequest(
                *map(each.get, ("number", "title", "body")),
                "merged" if each["merged"] else each["state"],
                *(each["head"]["label"], each["base"]["ref"], each["head"]["sha"]),
                each["html_url"],
            )
            for each in self._all("/pulls?state=all")
        ]

    def _request(self, number):
        head = self.call("GET", f"/pulls/{number}")["head"]
        source = replace(self.repository, owner=head["repo"]["owner"]["login"])
        return MergeRequest(self.repository, number, source, head["label"])

    def fork(self, clone, user):
        clone.git("remote", "add", "fork", self.repository.fork(user).url(user))

    def open_request(self, branch, base="main", *, user="ada"):
        return self.call("POST", "/pulls", user, head=branch, base=base, title="Some work")[
            "number"
        ]

    def review(self, number, verdict, body="", *, user="owen", lines=()):
        request = self._request(number)
        request.settle()
        comments = [{"path": path, "new_position": at, "body": text} for path, at, text in lines]
        fields = {"event": EVENTS[verdict], "body": body, "comments": comments}
        return request.call("POST", "/reviews", user=user, **fields)["id"]

    def dismiss(self, number, review):
        self.call("POST", f"/pulls/{number}/reviews/{review}/dismissals", message="Outdated")

    def report(self, commit, job, state, summary=""):
        fields = {"description": summary, "target_url": f"{self.address}/actions"}
        self.call("POST", f"/statuses/{commit}", context=job, state=state, **fields)

    def merge(self, number, style="merge"):
        return self._request(number).merge(style)

    def close_request(self, number):
        self._request(number).close()

    def reopen_request(self, number):
        self.call("PATCH", f"/pulls/{number}", state="open")
