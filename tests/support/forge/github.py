"""A stand-in for one repository on GitHub, with a real git repository behind it.

`make test-real` checks its requests and replies against GitHub's description of the API.
"""

import itertools
import threading
import time
from email.utils import formatdate

from tests.support.forge.front import Front
from tests.support.forge.github_api import Call
from tests.support.forge.github_shapes import Shapes
from tests.support.forge.site import SeenComment, SeenIssue, SeenRequest, Site


class GitHubSite(Site):
    kind = "github"

    def __init__(self, world, prefix="/api/v3", tls=None):
        """With no `prefix`, the API is at the root, as on github.com."""
        super().__init__(world)
        self.id, self.name, self.old_names, self.prefix = 7, "owen/shop", [], prefix
        self.private, self.has_issues = False, True
        self.tokens = {user: f"token-of-{user}" for user in ("owen", "ada", "grace", "ruth")}
        self.writers = {"owen", "ada", "grace"}
        self.topics, self.remarks, self.all_jobs, self._labels = {}, {}, {}, {}
        self.deleted, self.transferred, self.elsewhere = set(), {}, {}
        self.clock_ahead = 0  # In seconds.
        self.calls = []  # Each `Call`, with its reply.
        self._ids, self._numbers = itertools.count(1001), itertools.count(1)
        self._lock, self._folder = threading.RLock(), world.remote("github.git")
        self.shapes, self.front = Shapes(self), Front(self._answer, tls)
        self.api = self.front.url + prefix

    @property
    def address(self):
        return f"{self.front.url}/{self.name}"

    def _answer(self, request):
        with self._lock:
            call = Call(self, request)
            reply = call.reply()
            reply.headers["Date"] = formatdate(time.time() + self.clock_ahead, usegmt=True)
            self.calls.append((call, reply))
            return reply

    def _now(self):
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + self.clock_ahead))

    def _new(self, **fields):
        return {
            "id": next(self._ids),
            "created_at": self._now(),
            "updated_at": self._now(),
        } | fields

    def clone_arguments(self, user):
        url = f"{self.address}.git"
        return ["--config", f"url.{self._folder.path.as_uri()}.insteadOf={url}", url]

    def git(self, *arguments):
        return self._folder.git(*arguments)

    def rename(self, name):
        self.old_names.append(self.name)
        self.name = f"owen/{name}"

    def issues(self):
        fields = ("number", "title", "body", "state")
        return [
            SeenIssue(*map(each.get, fields), sorted(each["labels"]), each["user"])
            for each in self.topics.values()
            if "branch" not in each
        ]

    def open_issue(self, title, body="", *, user="owen", labels=()):
        with self._lock:
            number = next(self._numbers)
            self.topics[number] = self._new(number=number, user=user, title=title, body=body)
            self.edit_issue(number, state="open", state_reason=None, labels=labels)
            return number

    def seed(self, count):
        """They are made over the last days, so that no listing has to wait for quiet."""
        numbers, ahead = [], self.clock_ahead
        for each in range(count):
            self.clock_ahead = ahead - 600 - (count - each) * 60
            numbers.append(self.open_issue(f"Issue {each + 1}"))
        self.clock_ahead = ahead
        return numbers

    def edit_issue(self, number, *, user="owen", labels=None, **fields):
        if labels is not None:
            spelt = (self._labels.setdefault(name.lower(), name) for name in labels)
            fields["labels"] = list(dict.fromkeys(spelt))
        if state := fields.get("state"):
            fields["closed_at"] = self._now() if state == "closed" else None
            fields["closed_by"] = user if state == "closed" else None
            fields.setdefault("state_reason", "completed" if state == "closed" else "reopened")
        with self._lock:
            self.topics[number] |= fields | {"updated_at": self._now()}

    def delete_issue(self, number):
        with self._lock:
            del self.topics[number]
            self.deleted.add(number)
            self.remarks = {id: x for id, x in self.remarks.items() if x["number"] != number}

    def transfer_issue(self, number):
        """Move it to another repository, which Gitea can't. Returns its new page."""
        page, path = f"{self.front.url}/owen/other/issues/1", f"/repositories/8/issues/{number}"
        self.elsewhere[path] = self.shapes.issue(self.topics[number]) | {"html_url": page}
        self.transferred[str(number)] = path
        self.delete_issue(number)
        return page

    def comments(self, number):
        found = (each for each in self.remarks.values() if each["number"] == number)
        return [SeenComment(each["id"], each["user"], each["body"]) for each in found]

    def comment(self, number, body, *, user="owen"):
        with self._lock:
            made = self._new(number=number, user=user, body=body)
            self.remarks[made["id"]] = made
            self.edit_issue(number)
            return made["id"]

    def edit_comment(self, comment, body, *, user="owen"):
        self.remarks[comment] |= {"body": body, "updated_at": self._now()}

    def delete_comment(self, comment):
        with self._lock:
            del self.remarks[comment]

    def head(self, number):
        return self.git("rev-parse", f"refs/pull/{number}/head")

    def requests(self):
        return [
            SeenRequest(
                *(number, each["title"], each["body"]),
                "merged" if each["merged_at"] else each["state"],
                *(each["branch"], each["base"], self.head(number), self.shapes.page(each)),
            )
            for number, each in self.topics.items()
            if "branch" in each
        ]

    def fork(self, clone, user):
        folder, url = self.world.remote(f"fork-{user}.git"), f"{self.front.url}/{user}/shop.git"
        clone.git("config", f"url.{folder.path.as_uri()}.insteadOf", url)
        clone.git("remote", "add", "fork", url)

    def ref_of(self, branch):
        """A fork's branch is fetched."""
        owner, _, name = branch.rpartition(":")
        if not owner:
            return f"refs/heads/{name}"
        ref = f"refs/forks/{owner}/{name}"
        self.git("fetch", "--quiet", self.world.root / f"fork-{owner}.git", f"+{name}:{ref}")
        return ref

    def open_request(self, branch, base="main", *, user="ada"):
        with self._lock:
            number = self.open_issue("Some work", user=user)
            owner, _, name = branch.rpartition(":")
            self.git("symbolic-ref", f"refs/pull/{number}/head", self.ref_of(branch))
            unmerged = {"merged_at": None, "merge_commit": None}
            self.edit_issue(number, branch=name, fork=owner, base=base, reviews=[], **unmerged)
            return number

    def review(self, number, verdict, body="", *, user="owen", lines=()):
        lines = [(next(self._ids), *line) for line in lines]
        made = self._new(user=user, body=body, state=verdict.upper(), lines=lines)
        self.topics[number]["reviews"].append(made | {"commit_id": self.head(number)})
        self.edit_issue(number)
        return made["id"]

    def dismiss(self, number, review):
        next(x for x in self.topics[number]["reviews"] if x["id"] == review)["state"] = "DISMISSED"

    def report(self, commit, job, state, summary="", *, as_status=False):
        """It is a check run, as of GitHub Actions, unless `as_status`."""
        made = self._new(commit=commit, name=job, state=state, summary=summary)
        self.all_jobs[made["id"]] = made | {"as_status": as_status}

    def jobs(self, commit, *, as_status):
        """The latest of each name."""
        found = (
            x
            for x in self.all_jobs.values()
            if (x["commit"], x["as_status"]) == (commit, as_status)
        )
        return list({each["name"]: each for each in found}.values())

    def close_request(self, number):
        with self._lock:
            self.git("update-ref", "--no-deref", f"refs/pull/{number}/head", self.head(number))
            self.edit_issue(number, state="closed")

    def reopen_request(self, number):
        self.edit_issue(number, state="open")

    def merge(self, number, style="merge"):
        with self._lock:
            pull, head = self.topics[number], self.head(number)
            base, branch = pull["base"], pull["branch"]
            arguments = {
                "merge": ["-p", head, "-m", f"Merge pull request #{number} from owen/{branch}"],
                "squash": ["-m", f"{pull['title']} (#{number})"],
            }[style]
            tree = self.git("merge-tree", "--write-tree", base, head)
            commit = self.git("commit-tree", tree, "-p", base, *arguments)
            self.git("update-ref", f"refs/heads/{base}", commit)
            self.close_request(number)
            self.git("update-ref", "-d", f"refs/heads/{branch}")
            self.edit_issue(number, merged_at=self._now(), merge_commit=commit)
            return commit
