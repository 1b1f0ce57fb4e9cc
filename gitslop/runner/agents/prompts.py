"""What agents are told."""

from gitslop.tracker.core.workspace import Workspace
from gitslop.tracker.views.agents import context, instructions

_IN_A_LANE = """\
# This session

`git slop run` started you, and nobody is watching. The ticket {handle} below is already claimed
for you, and this worktree and its branch are yours. Where this section differs from the loop
above, it holds.

- Work on this ticket alone. Commit your work on the current branch, and then exit.
- Only commits count. The runner checks them, pushes the branch and puts the ticket up for review,
  so don't push, and don't run `start`, `review` or `done`. If the ticket turns out to need no
  commit, close it with `git slop done {handle} --outcome "WHY"`.
- If you need a person, `git slop ask {handle} "QUESTION"` and exit. An agent resumes here after
  the answer.
- The work will be merged into `{base}`. Earlier attempts may have left commits or changes here;
  look at `git status` and `git log {base}..` first, and finish what they began. If the last commit
  is marked WIP, amend it or commit on top of it.
- Add files by name. Whatever you commit is published, and untracked files may hold secrets.
"""


def for_lane(
    workspace: Workspace, ticket_id: str, base: str, unmerged: list[str], feedback: str
) -> str:
    pack = context.context(workspace, ticket_id)
    session = _IN_A_LANE.format(handle=pack.ticket.handle, base=base)
    for commit in unmerged:
        session += (
            f"- Earlier work on this ticket clashes with what is here: `git merge {commit}`\n"
        )
    if check := workspace.location.check_command:
        session += f"- The check that your commits must pass: `{check}`\n"
    parts = [instructions.instructions(workspace, "dev", memory=False).text, session, pack.text]
    if feedback:
        parts.append(f"# From the runner\n\n{feedback}")
    return joined(*parts)


def joined(*parts: str) -> str:
    return "\n\n".join(part.strip() for part in parts if part.strip()) + "\n"
