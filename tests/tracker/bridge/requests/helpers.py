from gitslop.tracker.core import perform
from tests.support.landing import work


def opened(clone, name="login", **options):
    """A ticket in review, with the commit that adds the file NAME-1, and a request."""
    return work(clone, name, commits=1, open=True, **options)


def news(clone, **options):
    return [change.what for change in clone.api().forge_sync(**options).changes]


def ticket(clone, job):
    return perform.read(clone.api(), lambda reader: reader.view.ticket(job.id))


def pack(clone, job):
    return clone.api().context(job.id).text


def questions(clone, job):
    return [asked["question"]["text"] for asked in ticket(clone, job).open_questions()]


def rework(clone, job):
    """Take the ticket up again, add a commit, and hand it in. Returns that commit."""
    clone.api().start(job.id)
    head = clone.commit("Put it right")
    clone.git("push", "--quiet", "origin", job.branch)
    clone.api().review(job.id)
    return head
