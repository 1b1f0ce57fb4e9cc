"""The part of GitHub's REST API that we use, on the state of a `GitHubSite`."""

import re
from urllib.parse import unquote, urlencode

from tests.support.forge.front import Reply

DOCS = "https://docs.github.com/rest"
ROUTES = []


class Refusal(Exception):
    def __init__(self, status, message, headers=None, **more):
        self.reply = Reply(status, {"message": message, "documentation_url": DOCS, **more})
        self.reply.headers = headers or {}


def invalid(message):
    return Refusal(422, "Validation Failed", errors=[{"code": "custom", "message": message}])


def route(method, template):
    """The template is the one in GitHub's description, after that of the repository."""

    def add(handler):
        ROUTES.append(
            (method, re.compile(re.sub(r"\{\w+\}", "([^/]+)", template)), template, handler)
        )
        return handler

    return add


class Call:
    """One request. `template` ends up as its path in GitHub's description."""

    def __init__(self, site, request):
        self.site, self.shapes, self.request = site, site.shapes, request
        self.query, self.body, self.template = request.query, request.body, None
        self.path = request.path.removeprefix(site.prefix)

    def reply(self):
        try:
            found = self._dispatch()
        except Refusal as refusal:
            return refusal.reply
        return found if isinstance(found, Reply) else Reply(200, found)

    def _dispatch(self):
        site, method = self.site, self.request.method
        if not self.request.path.startswith(site.prefix):
            raise Refusal(404, "Not Found")
        if self.path == "/meta":
            self.template = self.path
            return {"verifiable_password_authentication": False}
        users = {f"Bearer {token}": user for user, token in site.tokens.items()}
        self.user = users.get(self.request.headers.get("authorization"))
        if self.user is None:
            raise Refusal(401, "Bad credentials")
        if self.path == "/user":
            self.template = self.path
            return self.shapes.profile(self.user)
        if self.path in site.elsewhere:
            return site.elsewhere[self.path]
        match = re.fullmatch(r"(?:/repos/([^/]+/[^/]+)|/repositories/(\d+))(.*)", self.path)
        name, id, rest = match.groups() if match else (None, None, "")
        if name in site.old_names:
            raise self._redirect(f"/repositories/{site.id}{rest}")
        if (name or "").lower() == site.name.lower() or id == str(site.id):
            for wanted, pattern, template, handler in ROUTES:
                if wanted == method and (parts := pattern.fullmatch(rest)):
                    self.template = "/repos/{owner}/{repo}" + template
                    return handler(self, *map(unquote, parts.groups()))
        raise Refusal(404, "Not Found")

    def _redirect(self, path):
        status = 301 if self.request.method == "GET" else 307
        url = self.site.api + path
        return Refusal(status, "Moved Permanently", {"Location": url}, url=url)

    def topic(self, number, kind=None):
        if number in self.site.transferred:
            tail = self.path.partition(f"/issues/{number}")[2]
            raise self._redirect(self.site.transferred[number] + tail)
        if int(number) in self.site.deleted:
            raise Refusal(410, "This issue was deleted")
        found = self.site.topics.get(int(number))
        if found is None or (kind == "pull" and "branch" not in found):
            raise Refusal(404, "Not Found")
        return found

    def require_writer(self):
        if self.user not in self.site.writers:
            raise Refusal(403, "Must have push access to repository")

    def paged(self, rows, shape, wrap=None):
        """Pages go by position, so that items do shift between them."""
        size, page = min(int(self.query.get("per_page", 30)), 100), int(self.query.get("page", 1))
        if page >= 100:
            raise Refusal(422, "Pagination with the page parameter is not supported")
        shown, headers = list(map(shape, rows[(page - 1) * size : page * size])), {}
        if len(rows) > page * size:
            path = self.path.replace(f"/repos/{self.site.name}", f"/repositories/{self.site.id}")
            query = urlencode(self.query | {"page": page + 1})
            headers["Link"] = f'<{self.site.api}{path}?{query}>; rel="next"'
        return Reply(200, wrap(shown) if wrap else shown, headers)

    def since(self, rows):
        order = f"{self.query.get('sort', 'created')}_at"
        rows = [row for row in rows if row["updated_at"] >= self.query.get("since", "")]
        newest_first = self.query.get("direction", "desc") == "desc"
        return sorted(rows, key=lambda row: (row[order], row["id"]), reverse=newest_first)

    def in_state(self):
        wanted = self.query.get("state", "open")
        return [each for each in self.site.topics.values() if wanted in ("all", each["state"])]

    def check_lengths(self):
        for name, limit in (("title", 256), ("body", 65_536)):
            if len(self.body.get(name) or "") > limit:
                raise invalid(f"{name} is too long (maximum is {limit} characters)")


@route("GET", "")
def repository(call):
    pushes = call.user in call.site.writers
    return call.shapes.repository() | {
        "permissions": {"admin": False, "push": pushes, "pull": True}
    }


@route("GET", "/collaborators/{username}/permission")
def permission(call, user):
    call.require_writer()
    if user not in call.site.tokens:
        raise Refusal(404, f"{user} is not a user")
    role = "write" if user in call.site.writers else "read"
    return {"permission": role, "role_name": role, "user": None}


@route("GET", "/issues")
def issues(call):
    return call.paged(call.since(call.in_state()), call.shapes.issue)


@route("POST", "/issues")
def create_issue(call):
    if not call.site.has_issues:
        raise Refusal(410, "Issues has been disabled in this repository.")
    call.check_lengths()
    number = call.site.open_issue(call.body["title"].strip(), call.body["body"], user=call.user)
    return Reply(201, call.shapes.issue(call.topic(number)))


@route("GET", "/issues/comments")
def all_comments(call):
    return call.paged(call.since(call.site.remarks.values()), call.shapes.comment)


@route("GET", "/issues/{issue_number}")
def issue(call, number):
    return call.shapes.issue(call.topic(number))


@route("PATCH", "/issues/{issue_number}")
def edit_issue(call, number):
    if call.topic(number)["user"] != call.user:
        call.require_writer()
    call.check_lengths()
    call.site.edit_issue(int(number), user=call.user, **call.body)
    return issue(call, number)


@route("GET", "/issues/{issue_number}/comments")
def comments(call, number):
    number = call.topic(number)["number"]
    rows = [each for each in call.site.remarks.values() if each["number"] == number]
    return call.paged(rows, call.shapes.comment)


@route("POST", "/issues/{issue_number}/comments")
def add_comment(call, number):
    call.check_lengths()
    made = call.site.comment(call.topic(number)["number"], call.body["body"], user=call.user)
    return Reply(201, call.shapes.comment(call.site.remarks[made]))


@route("POST", "/issues/{issue_number}/labels")
def add_labels(call, number):
    topic = call.topic(number)
    call.require_writer()
    if any(len(name) > 50 for name in call.body["labels"]):
        raise invalid("name is too long (maximum is 50 characters)")
    call.site.edit_issue(int(number), labels=[*topic["labels"], *call.body["labels"]])
    return call.shapes.labels(topic)


@route("DELETE", "/issues/{issue_number}/labels/{name}")
def remove_label(call, number, name):
    topic = call.topic(number)
    call.require_writer()
    left = [each for each in topic["labels"] if each.lower() != name.lower()]
    if left == topic["labels"]:
        raise Refusal(404, "Label does not exist")
    call.site.edit_issue(int(number), labels=left)
    return call.shapes.labels(topic)


@route("GET", "/pulls")
def pulls(call):
    rows = [each for each in call.in_state() if "branch" in each]
    return call.paged(call.since(rows), call.shapes.pull)


@route("POST", "/pulls")
def create_pull(call):
    site, branch, base = call.site, call.body["head"], call.body["base"]
    call.check_lengths()
    if not all(site.git("for-each-ref", site.ref_of(each)) for each in (branch, base)):
        raise Refusal(422, "Validation Failed", errors=[{"code": "invalid", "field": "head"}])
    if (branch, base) in [(each.get("branch"), each.get("base")) for each in call.in_state()]:
        raise invalid(f"A pull request already exists for {branch}.")
    if not site.git("rev-list", "-1", f"{base}..{site.ref_of(branch)}"):
        raise invalid(f"No commits between {base} and {branch}")
    number = site.open_request(branch, base, user=call.user)
    site.edit_issue(number, title=call.body["title"], body=call.body["body"])
    return Reply(201, pull(call, number))


@route("GET", "/pulls/{pull_number}")
def pull(call, number):
    return call.shapes.pull(call.topic(number, "pull"))


@route("GET", "/pulls/{pull_number}/reviews")
def reviews(call, number):
    return call.paged(call.topic(number, "pull")["reviews"], call.shapes.review)


@route("GET", "/pulls/{pull_number}/comments")
def line_comments(call, number):
    rows = [
        (each, *line) for each in call.topic(number, "pull")["reviews"] for line in each["lines"]
    ]
    return call.paged(rows, lambda row: call.shapes.line_comment(*row))


@route("GET", "/commits/{ref}/status")
def statuses(call, commit):
    rows, shapes = call.site.jobs(commit, as_status=True), call.shapes
    whole = {"state": "pending", "sha": commit, "total_count": len(rows)}
    whole |= {"repository": shapes.repository(), "url": call.site.api, "commit_url": call.site.api}
    return call.paged(rows, shapes.status, lambda shown: whole | {"statuses": shown})


@route("GET", "/commits/{ref}/check-runs")
def check_runs(call, commit):
    rows = call.site.jobs(commit, as_status=False)
    whole = {"total_count": len(rows)}
    return call.paged(rows, call.shapes.check_run, lambda shown: whole | {"check_runs": shown})


@route("GET", "/actions/runs")
def workflow_runs(call):
    """Each job is a workflow of its own."""
    rows = call.site.jobs(call.query["head_sha"], as_status=False)
    whole = {"total_count": len(rows)}
    return call.paged(
        rows, call.shapes.workflow_run, lambda shown: whole | {"workflow_runs": shown}
    )


@route("GET", "/actions/runs/{run_id}/jobs")
def workflow_jobs(call, run):
    return {"total_count": 1, "jobs": [call.shapes.workflow_job(call.site.all_jobs[int(run)])]}
