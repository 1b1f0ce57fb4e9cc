"""`instructions`: the loop and its house rules, for an agent that has never seen the tracker."""

from itertools import chain

from gitslop.errors import BadInput
from gitslop.model.base import Model
from gitslop.tracker.code import base_branch
from gitslop.tracker.core.reader import Reader
from gitslop.tracker.operation import reads
from gitslop.tracker.views.agents import memory_index
from gitslop.tracker.views.agents.memory_index import ROLE_KEY

_OPENING = """\
# Working with git slop

This repository's work is tracked in git slop: tickets, stored in git and shared with other agents
and people. It outlasts your context, so write there what the next reader will need. REF is a
ticket's handle or slug. The `slop` MCP tools have the same names as the commands; use them where
your shell can't write or reach the remote. In Gemini CLI always use the tools: its shell can't
reach the remote or run git's hooks.
"""

LOOPS = {
    "dev": """\
## The loop

1. `git slop context` prints the ticket in progress here, if any. Carry on with it if it is yours.
2. Otherwise claim one before touching code: `git slop start REF` for one that you were given, or
   `git slop start --next` for the best of `git slop ready`. Read the context that it prints: the
   spec, the decisions already made, and what earlier sessions left for you. Hold one ticket at a
   time, and work on a branch of its own, not on the base branch.
3. Write down your steps with `git slop plan REF "STEP" "STEP"`, and tick each with
   `git slop plan REF --check 1`. If the ticket is too big for one session,
   `git slop split REF "NAME" "NAME"`.
4. Do the work. Keep findings and dead ends with `git slop scratch REF "TEXT" --append`, so that
   nobody has to find them twice.
5. Verify each acceptance criterion. Commit, and push your branch unless this repository's rules say
   otherwise: no git slop command does that for you. Then `git slop review REF`, with `--mr URL` if
   there is a merge request. The ticket closes when its work lands. If changes are requested,
   `git slop start REF` again and carry on with the same branch. Work that needs no review ends with
   `git slop done REF --outcome "WHAT IT DELIVERED"`.
""",
    "lead": """\
## The loop

You shape the work so that others can do it without you.

1. `git slop status` shows what is stuck. Take `git slop questions` first, since each holds up a
   ticket: `git slop answer ID "TEXT" --why "REASON"`. Leave to a person what is theirs to decide.
2. Write tickets that fit one session and can be checked:
   `git slop new "NAME" --details "TEXT" --acceptance "CRITERION" --context "FILE"`. Break up large
   ones with `git slop split REF "NAME" "NAME"`, or file a whole graph with `git slop apply FILE`.
3. Order them with `git slop update REF --priority 1 --blocked-by REF`. Tickets that would change
   the same code should wait for each other. In a shell, `git slop graph` draws the critical path.
4. Tell a ticket's worker something with `git slop comment REF "TEXT"`. Hold back what is vague with
   `git slop update REF --state draft`, and close what is no longer wanted with
   `git slop drop REF --reason "WHY"`.
5. Check that `git slop ready` lists what should happen next.
""",
    "reviewer": """\
## The loop

You judge work against its ticket, and leave the fixing to its author.

1. `git slop list --state review` lists what waits for you. Don't `start` these: that takes them
   out of review.
2. Read what was asked and decided with `git slop context REF`, and what was done with
   `git slop series REF --patch`.
3. Verify each acceptance criterion yourself; a note that says so is no proof. Run the project's
   checks in your shell, since no tool runs code{checking}.
4. If all of them hold, `git slop approve REF`, which covers that exact commit. Otherwise
   `git slop approve REF --changes "WHAT AND WHY"`, in words that someone new can act on.
5. Landing follows the repository's own policy. Don't approve your own work.
""",
}

_CHECKING = ": `git slop check REF` needs no checkout"

_RULES = """\
## House rules

- Record progress after each step that matters:
  `git slop update REF --progress "WHAT HAPPENED" --next "WHAT COMES NEXT"`. A silent ticket looks
  abandoned.
- File what you discover instead of widening your ticket. Look with `git slop search WORDS`, then
  `git slop new "NAME" --discovered-from REF`.
- Ask instead of guessing, when a choice isn't yours or is costly to undo:
  `git slop ask REF "QUESTION" --option "A" --option "B"`. Don't wait for the answer: hand the
  ticket back, and take other work.
- Leave a hand-off note whenever you stop short:
  `git slop stop REF --note "DONE, LEFT, WHERE TO LOOK"`.
- Never mark unverified work done. Say what you ran, and what you couldn't.
- Never take over another session's ticket unless you were asked to, even if it looks stale. If a
  claim is refused, pick other work; if told that you lost a ticket, stop working on it.
- Keep what every later session should know with `git slop remember KEY "TEXT"`.
- Put no secrets in tickets: all who can read the repository can read them.

## When writes travel

Claims, questions, answers and hand-offs reach the remote at once. New tickets, fields and comments
follow within seconds, and your notes within minutes. `git slop sync` sends everything now: run it
last if this machine won't outlive your session. If you may push only your own branch, claim with
`git slop start REF --offline`, and end with `git slop sync --in-branch` and a push.

Write notes for a reader who remembers nothing: name files, commands and results. Exit code 6 means
that a rule refused you, and the message says what to do instead. Any long text may be `-`, to read
it from stdin. Every command takes `--json`, and `git slop help` lists them all.
"""

_PRIVATE = """\
## The tickets are private

People who can read the code may be unable to read the tickets. Keep a ticket's name, slug and text
out of branch names, commit messages, merge requests and the code. Describe the change itself, and
refer to the ticket by its handle alone.
"""


class Instructions(Model):
    role: str
    text: str


def _own_words(reader: Reader) -> dict[str, str]:
    """The section that the team has written for each role."""
    return {
        role: f"## From this team, for the {role} role\n\n{str(text).strip()}\n"
        for key, text in reader.project().table("memory").items()
        if (role := key.removeprefix(ROLE_KEY)) != key
    }


@reads
def for_lane_reviewer(reader: Reader) -> str:
    """The reviewer's page without the house rules and `check`, which a lane doesn't allow it."""
    loop = LOOPS["reviewer"].format(checking="")
    return "\n".join([_OPENING, loop, _own_words(reader).get("reviewer", "")])


@reads
def instructions(reader: Reader, role: str = "dev", *, memory: bool = True) -> Instructions:
    """Print the loop and its house rules for an agent.

    The project's memory follows them. A team adds its own words for a role, or a role of its own,
    with `git slop remember role:NAME TEXT`.
    """
    own_words = _own_words(reader)
    if role not in LOOPS and role not in own_words:
        raise BadInput(
            f"there is no role {role!r}; use {', '.join(LOOPS | own_words)}, "
            "or define it with `git slop remember role:NAME TEXT`"
        )
    parts = [_OPENING, LOOPS.get(role, LOOPS["dev"]).format(checking=_CHECKING), _RULES]
    if not base_branch.may_show_titles(reader.workspace, base_branch.find(reader)):
        parts.append(_PRIVATE)
    if role in own_words:
        parts.append(own_words[role])
    # Callers that add a context pack leave the memory out, since that has it too.
    if memory and (facts := list(chain(*memory_index.lines(reader)))):
        listed = "\n".join(fact.replace("\n", "\n  ") for fact in facts)
        parts.append(f"## Project memory\n\n{listed}\n")
    return Instructions(role=role, text="\n".join(parts))
