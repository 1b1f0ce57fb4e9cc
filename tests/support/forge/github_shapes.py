"""The stand-in's state as GitHub's JSON, with every field that its API description requires."""

USER_LINKS = "avatar events followers following gists html organizations received_events repos"
USER_LINKS += " starred subscriptions"
REPOSITORY_LINKS = """archive assignees blobs branches clone collaborators comments commits compare
contents contributors deployments downloads events forks git git_commits git_refs git_tags hooks
issue_comment issue_events issues keys labels languages merges milestones notifications pulls
releases ssh stargazers statuses subscribers subscription svn tags teams trees"""
REPOSITORY_COUNTS = """forks forks_count network_count open_issues open_issues_count size
stargazers_count subscribers_count watchers watchers_count"""
REPOSITORY_FLAGS = "archived disabled fork has_discussions has_downloads has_pages has_projects"
REPOSITORY_FLAGS += " has_wiki"
LONG_AGO = "2020-01-01T00:00:00Z"


def _all(names, value):
    return dict.fromkeys(names.split(), value)


def _pick(record, names):
    return {name: record[name] for name in names.split()}


class Shapes:
    def __init__(self, site):
        self.site = site

    def _node(self, id, links="", path=""):
        url = f"{self.site.api}/repos/{self.site.name}{path}"
        return {"id": id, "node_id": f"N{id}", "url": url} | {
            f"{name}_url": url for name in links.split()
        }

    def _hrefs(self, names):
        return _all(names, {"href": self.site.address})

    def _written(self, record):
        author = record["user"]
        return {
            "user": author and self.user(author),
            "author_association": "COLLABORATOR" if author in self.site.writers else "NONE",
        } | _pick(record, "body created_at updated_at")

    def user(self, login):
        person = {"login": login, "type": "User", "site_admin": False, "gravatar_id": None}
        return self._node(sum(login.encode()), USER_LINKS) | person

    def profile(self, login):
        return (
            self.user(login)
            | _all("bio blog company email hireable location name", None)
            | _all("followers following public_gists public_repos", 0)
            | _all("created_at updated_at", LONG_AGO)
        )

    def repository(self):
        site = self.site
        owner, name = site.name.split("/")
        return (
            self._node(site.id, REPOSITORY_LINKS)
            | _all(REPOSITORY_COUNTS, 0)
            | _all(REPOSITORY_FLAGS, False)
            | _all("description homepage language license mirror_url", None)
            | _all("created_at pushed_at updated_at", LONG_AGO)
            | {"name": name, "full_name": site.name, "owner": self.user(owner)}
            | {"html_url": site.address, "default_branch": "main"}
            | {"private": site.private, "has_issues": site.has_issues}
        )

    def labels(self, issue):
        plain = {"color": "ededed", "default": False}
        plain |= _all("description archived_at archived_by", None)
        return [self._node(1) | plain | {"name": name} for name in issue["labels"]]

    def page(self, issue):
        return f"{self.site.address}/{'pull' if 'branch' in issue else 'issues'}/{issue['number']}"

    def _topic(self, issue, links):
        return (
            self._node(issue["id"], links, f"/issues/{issue['number']}")
            | self._written(issue)
            | _pick(issue, "number title state closed_at")
            | {"html_url": self.page(issue), "labels": self.labels(issue), "locked": False}
            | {"body": issue["body"] or None, "assignee": None, "milestone": None, "comments": 0}
        )

    def issue(self, issue):
        shape = self._topic(issue, "comments events labels repository")
        if "branch" in issue:
            shape["pull_request"] = _all("url html_url diff_url patch_url", self.page(issue))
        closer = issue.get("closed_by")
        return shape | _pick(issue, "state_reason") | {"closed_by": closer and self.user(closer)}

    def comment(self, comment):
        issue = self.site.topics[comment["number"]]
        return (
            self._node(comment["id"], "issue", f"/issues/{issue['number']}")
            | self._written(comment)
            | {"html_url": f"{self.page(issue)}#issuecomment-{comment['id']}"}
        )

    def _end(self, branch, commit, fork=""):
        repository = self.repository()
        if fork:
            repository |= {"id": 9, "owner": repository["owner"] | {"login": fork}}
        owner = repository["owner"]
        label = f"{owner['login']}:{branch}"
        return {"label": label, "ref": branch, "sha": commit, "repo": repository, "user": owner}

    def pull(self, pull):
        head = self.site.head(pull["number"])
        related = "comments commits html issue review_comment review_comments statuses"
        return (
            self._topic(pull, f"diff patch {related}")
            | _all("additions changed_files commits deletions review_comments", 0)
            | _all("auto_merge mergeable merged_by", None)
            | {"_links": self._hrefs(f"self {related}"), "mergeable_state": "unknown"}
            | {"head": self._end(pull["branch"], head, pull["fork"])}
            | {"base": self._end(pull["base"], head)}
            | {"merged": bool(pull["merged_at"]), "merged_at": pull["merged_at"]}
            # GitHub has a trial merge for a request that isn't merged.
            | {"merge_commit_sha": pull["merge_commit"] or "f" * 40, "maintainer_can_modify": False}
        )

    def review(self, review):
        return (
            self._node(review["id"], "html pull_request")
            | self._written(review)
            | _pick(review, "state commit_id")
            | {"_links": self._hrefs("html pull_request"), "submitted_at": review["created_at"]}
        )

    def line_comment(self, review, id, path, line, text):
        return (
            self._node(id, "html pull_request")
            | self._written(review)
            | _all("commit_id original_commit_id", review["commit_id"])
            | _all("line original_line", line)
            | {"_links": self._hrefs("self html pull_request"), "diff_hunk": "@@"}
            | {"pull_request_review_id": review["id"], "path": path, "body": text}
        )

    def status(self, job):
        return (
            self._node(job["id"], "avatar target")
            | _pick(job, "state created_at updated_at")
            | {"context": job["name"], "description": job["summary"]}
        )

    def check_run(self, job):
        is_pending = job["state"] == "pending"
        output = {"title": None, "summary": job["summary"], "text": None}
        return (
            self._node(job["id"], "html details")
            | _all("started_at completed_at external_id check_suite app", None)
            | {"name": job["name"], "head_sha": job["commit"], "pull_requests": []}
            | {"status": "in_progress" if is_pending else "completed"}
            | {"conclusion": None if is_pending else job["state"]}
            | {"output": output | {"annotations_count": 0, "annotations_url": self.site.address}}
        )

    def _of_workflow(self, job, links):
        return (
            self._node(job["id"], links)
            | _pick(self.check_run(job), "name head_sha status conclusion")
            | _pick(job, "created_at updated_at")
            | {"head_branch": None}
        )

    def workflow_run(self, job):
        return (
            self._of_workflow(job, "artifacts cancel check_suite html jobs logs rerun workflow")
            | _all("run_number workflow_id", job["id"])
            | _all("display_title event path", "push")
            | _all("head_repository repository", self.repository())
            | _all("head_commit pull_requests", None)
        )

    def workflow_job(self, job):
        return (
            self._of_workflow(job, "check_run html run")
            | _all("runner_id runner_name runner_group_id runner_group_name", None)
            | _all("workflow_name completed_at", None)
            | {"run_id": job["id"], "labels": [], "started_at": job["created_at"]}
        )
