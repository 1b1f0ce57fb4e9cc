"""What people type from their habits with beads, gh, git-bug and git, and what it means here.

An entry is here only if its meaning is sure. Where the tools disagree, or ours would do more or
less than theirs, the entry refuses with advice. translating.py applies `FORMS`, and words.py
applies `OPTIONS`.
"""

from functools import cache

# An option that a command lacks stands for the first of these that it has.
OPTIONS = {
    "--title": "--name",
    "-d|-b|--description|--desc|--body": "--details",
    "-F|--body-file|--description-file": "--details-file",
    "-m|--message": "--note --progress --reason --details --model --for",
    "-c|--comment": "--note --progress --reason",
    "--note|--notes|--append-notes|--progress": "--progress --note",
    "-r|--reason|--resolution": "--reason --outcome --note",
    "-p": "--priority --patch --port",
    "-t|--kind|--issue-type": "--type",
    "-s|--status": "--state",
    "-a|--assignee|--assign|--add-assignee|--assigned-to": "--owner",
    "-l|--labels|--add-label|--add-labels|--tag|--tags": "--label",
    "--exclude-label": "--no-label",
    "--children": "--tree",
    "--deps|--dep|--depends-on|--add-blocked-by": "--blocked-by",
    "--blocking|--add-blocking": "--blocks",
    "--related|--related-to": "--relates-to",
    "--epic": "--parent",
    "--milestone": "--blocks --for",
    "--acceptance-criteria|--ac": "--acceptance",
    "--deadline|--due-date": "--due",
    "--until|--defer-until": "--defer",
    "--metadata-field|--set-metadata": "--meta",
    "--since": "--updated-after",
    "-n": "--limit --dry-run",
    "-L|--max-count": "--limit",
    "--skip": "--offset",
    "-y": "--yes",
    "--actor": "--as",
}

_NOUN = "issue|issues|bug|bugs|ticket|tickets|task|tasks"
_STATE = "--state|--status|-s"
_DEP = "dep|deps|dependency"
_REMOVE = "remove|rm|delete"
_UNDONE = (
    "--reason|-r=not_planned*|wontfix*|wont_fix*|won't_fix*|wont_do*|won't_do*|duplicate|dup|"
    "duplicate_of*|obsolete|invalid|superseded*|cancelled|canceled"
)
_COMMENT = "--body|-b|--message|-m"
_READ = "list|ready|show|search|status|events"
_LOOKS = "--pretty|--oneline|--long|--short|--flat|--no-pager|--no-color"
_QUALIFIED = "*is:*|*no:*|*label:*|*state:*|*assignee:*|*author:*|*sort:*|*in:title*"

# The first form that fits a command line rewrites it, and so on until none does.
#
# In a form, `a|b` is either, a word in capitals stands for any argument, and `...` lets further
# words through. `--name=*` is an option with any value, which the meaning calls NAME,
# and SAME is the form's verb. A meaning of None leaves the line as it is. One with backticks is
# the advice of a refusal, in which ARGS stands for the further words.
FORMS: dict[str, str | None] = {
    "issue --repo|-R=* ...": "the tickets are this clone's: `issue ARGS`",
    "issue create|new -m=* ...": "new --milestone=M",
    "issue edit -m=* ...": "edit --milestone=M",
    "issue list|ls FIELDS --json ...": "`list ARGS --json` prints all fields; pick some with jq",
    "issue list|ls --state|-s=open ...": "list --state=live",
    f"{_NOUN} VERB ...": "VERB",
    f"{_NOUN} ...": "list",
    # Switches that change only how another tool looks or runs
    f"{_READ} {_LOOKS} ...": "SAME",
    f"{_READ} --format|--output=json ...": "SAME --json",
    f"{_READ}|new|update|done|sync --no-daemon ...": "SAME",
    "init|sync --quiet|-q ...": "SAME",
    "status -s": "status",
    "show --refs ...": "show",
    # Creating
    "create|add|q ...": "new",
    "new --title|--name=* ...": "new TITLE",
    "new NAME -t=* ...": "new NAME --type=T",
    "new -t=* ...": "new T",
    "new --deps=discovered-from:REF ...": "new --discovered-from=REF",
    "new --deps=related:REF ...": "new --relates-to=REF",
    "new --deps=parent-child:REF ...": "new --parent=REF",
    "new --deps=blocks:REF ...": "say which waits: `new ARGS --blocked-by REF` or `--blocks REF`",
    "new --silent ...": "`new ARGS --json | jq -r .id` prints only the id",
    "new --file|-f=* ...": "`import FILE` reads a checklist, and `apply FILE` a plan",
    "new --id=* ...": "ids are random; `new ARGS --slug ID` gives it a name",
    "new --status|-s=open ...": "new",
    "new --notes=* ...": "run `new ARGS`, and then `update REF --progress NOTES`",
    "new|update --stdin ...": "SAME --details=-",
    "new|update --estimate|-e=* ...": "SAME --meta=estimate=ESTIMATE",
    "new|update --external-ref=* ...": "SAME --meta=external-ref=EXTERNAL-REF",
    "new|update --design=* ...": "SAME --meta=design=DESIGN",
    # Changing
    "edit REF": None,
    "edit REF -m=* ...": "`update REF --progress M` adds a note, and `--blocks M` a milestone",
    "edit REF -t=* ...": "edit REF --name=T",
    "edit REF ...": "update REF",
    "set|modify ...": "update",
    "update --remove-label=* ...": "update --label=-REMOVE-LABEL",
    "update --set-labels=* ...": "add and remove each: `update ARGS --label SET-LABELS,-OLD`",
    "update --remove-assignee=* ...": "a ticket has one owner: `update ARGS --clear-owner`",
    "update --assignee|-a= ...": "update --clear-owner",
    "update --parent= ...": "update --clear-parent",
    "rename|retitle REF TEXT": "update REF --name=TEXT",
    "title edit REF --title|-t=*": "update REF --name=TITLE",
    "priority REF N": "update REF --priority=N",
    "assign|reassign REF NAME": "update REF --owner=NAME",
    "unassign ...": "update --clear-owner",
    "defer REF WHEN": "update REF --defer=WHEN",
    "defer --until=* ...": "update --defer=UNTIL",
    "defer REF": "say until when: `update REF --defer WHEN`, or `draft REF`",
    "undefer ...": "update --undefer",
    "label|tag add|new REF LABEL": "update REF --label=+LABEL",
    f"label|tag {_REMOVE} REF LABEL": "update REF --label=-LABEL",
    "label|tag list|ls REF": "show REF",
    "label create LABEL ...": "a label exists once a ticket has it: `update REF --label LABEL`",
    "label|tag REF LABEL": "update REF --label=LABEL",
    "label list|ls|list-all": "labels",
    "labels": "`list --label LABEL` finds one; `sql 'select distinct labels from tickets'` has all",
    "note REF TEXT": "update REF --progress=TEXT",
    "comment|comments add|new REF TEXT": "comment REF TEXT",
    f"comment|comments add|new REF {_COMMENT}=*": "comment REF BODY",
    f"comment REF {_COMMENT}=*": "comment REF BODY",
    "comment REF --body-file|-F|-f=*": "run `comment REF - < BODY-FILE`",
    "comments add REF --file|-f=*": "run `comment REF - < FILE`",
    "comments REF": "show REF",
    # Links. As in beads, the first ticket waits for the second.
    f"{_DEP} add REF OTHER": "update REF --blocked-by=OTHER",
    f"{_DEP} add REF OTHER --type|-t=blocks": "update REF --blocked-by=OTHER",
    f"{_DEP} add REF OTHER --type|-t=related|relates_to": "update REF --relates-to=OTHER",
    f"{_DEP} add REF OTHER --type|-t=discovered_from": "update REF --discovered-from=OTHER",
    f"{_DEP} add REF OTHER --type|-t=parent_child": "update REF --parent=OTHER",
    f"{_DEP} add REF --blocked-by|--depends-on=*": "update REF --blocked-by=BLOCKED-BY",
    f"{_DEP} REF --blocks|-b=*": "update REF --blocks=BLOCKS",
    f"{_DEP} {_REMOVE} REF OTHER": "update REF --blocked-by=-OTHER",
    f"{_DEP} relate REF OTHER": "update REF --relates-to=OTHER",
    f"{_DEP} tree REF": "why REF",
    f"{_DEP} list|show REF": "show REF",
    f"{_DEP} cycles": "status",
    "relate REF OTHER": "update REF --relates-to=OTHER",
    "block REF --by|--on=*": "update REF --blocked-by=BY",
    "unblock REF OTHER": "update REF --blocked-by=-OTHER",
    "link|block REF OTHER": "say which waits: `update REF --blocked-by OTHER` or `--blocks OTHER`",
    # Moving
    "claim|take ...": "start",
    "unclaim|release ...": "stop",
    "update REF --claim": "start REF",
    "ready --claim ...": "start --next",
    f"update REF {_STATE}=in_progress": "start REF",
    f"update REF {_STATE}=in_progress --assignee|-a|--owner=me|@me": "start REF",
    "update REF --claim ...": "run `start REF`, and then `update REF ARGS`",
    f"update REF {_STATE}=in_progress ...": "run `start REF`, and then `update REF ARGS`",
    f"update {_STATE}=closed|done ...": "close",
    f"update REF {_STATE}=review": "review REF",
    "move|mv REF STATE": "update REF --state=STATE",
    f"update {_STATE}=blocked ...": "name what it waits for: `update ARGS --blocked-by OTHER`",
    f"update {_STATE}=deferred ...": "say until when: `update ARGS --defer WHEN`",
    "close --force|-f|--suggest-next ...": "close",
    f"close {_UNDONE} --comment|-c|-m=* ...": "drop '--reason=REASON: COMMENT'",
    f"close {_UNDONE} ...": "drop --reason=REASON",
    "close --duplicate-of=* ...": "drop --duplicate-of=DUPLICATE-OF",
    "close|finish|complete|resolve ...": "done",
    "duplicate REF --of=*": "drop REF --duplicate-of=OF",
    "supersede REF --with=*": "drop REF --duplicate-of=WITH",
    "cancel|abandon ...": "drop",
    f"{_REMOVE} --force|-f|--yes ...": "delete",
    f"{_REMOVE} ...": "tickets are never deleted; `drop ARGS --reason TEXT` closes one",
    "open REF": "`reopen REF` opens a closed ticket, `show REF` reads one, and `new REF` makes one",
    "status close ...": "close",
    "status open ...": "reopen",
    # Looking
    "view|get|cat ...": "show",
    "status|info REF": "show REF",
    "show --comments|-c ...": "show",
    "show|list --web|-w ...": "the console is `web --open`",
    "tree REF": "show REF --tree",
    "ls ...": "list",
    "list --all|-a ...": "list",
    f"list {_STATE}=blocked ...": "list --blocked",
    f"list {_STATE}=ready ...": "ready",
    "list --ready ...": "ready",
    "list --open ...": "list --state=open",
    "list --closed ...": "list --state=closed",
    "list status:STATE ...": "list --state=STATE",
    "list label:LABEL ...": "list --label=LABEL",
    "list --title|--title-contains=* ...": "list TITLE",
    f"list --search|-S={_QUALIFIED} ...": "filters are options: `search WORDS --state S --label L`",
    "list --search|-S=* ...": "search SEARCH",
    "list --sort=* --reverse|-r ...": "list --sort=-SORT",
    "list --sort=* --order=desc ...": "list --sort=-SORT",
    "list --order=asc ...": "list",
    "list --reverse ...": "list --sort=-state",
    "list --overdue ...": "list --state=live --due-before=now",
    "list --desc-contains|--notes-contains=* ...": "`search DESC-CONTAINS` looks in all texts",
    "list --closed-after=* ...": "`diff CLOSED-AFTER` lists what was finished and dropped since",
    "list --tree ...": "`show REF --tree` draws a ticket's children, and `graph` all that waits",
    "list --id=* ...": "`show REF REF` shows several",
    "list --label-any=*,* ...": "labels must all match, so run `list ARGS --label LABEL` for each",
    "list --label-any=* ...": "list --label=LABEL-ANY",
    "list --priority-min|--priority-max=* ...": "run `list ARGS --priority N` for each",
    "list|ready --no-assignee|--unassigned ...": "SAME --unowned",
    "list --author|-A=* ...": "tickets are found by their owner: `list ARGS --owner AUTHOR`",
    "blocked ...": "list --blocked",
    "stale --days=* ...": "list --state=live --updated-before=DAYSd",
    "stale ...": "list --stale",
    "duplicates ...": "list --duplicates",
    "children REF ...": "list --parent=REF",
    "next --limit|-n=* ...": "ready --limit=LIMIT",
    "next ...": "ready --limit=1",
    "find|grep ...": "search",
    "mine ...": "list --mine --state=live",
    "epic status|list ...": "list --type=epic",
    f"count {_STATE}=* ...": "list --state=STATE",
    "stats|count|info ...": "status",
    "log|history --oneline|-p ...": "log",
    "log|history --since=*": "diff SINCE",
    "log|history|blame REF ...": "events --ticket=REF",
    "log|history|activity ...": "events",
    # The rest
    "push": "sync",
    "push|pull|fetch ...": "`sync` fetches and also publishes, with the remote that `init` chose",
    "sync --flush-only|--import-only ...": "there is no file to write or read; `sync` publishes",
    "sync --status": "status",
    "export --output|-o=* ...": "run `export > OUTPUT`",
    "import --input|-i=* ...": "import INPUT",
    "doctor --fix ...": "`doctor` prints the command that mends each fault",
    "pr|mr list ...": "list --state=review",
    "pr|mr create ...": "`review REF` puts a ticket's branch up for review",
    "prime|onboard|quickstart ...": "instructions",
    "recall KEY": "memories KEY",
    "config set KEY VALUE": "config KEY VALUE",
    "config get KEY": "config KEY",
    "config list": "config",
    "webui ...": "web",
    "version": "help --version",
}


@cache
def verbs() -> dict[str, list[str]]:
    """The forms that each verb begins."""
    found: dict[str, list[str]] = {}
    for form in FORMS:
        for verb in form.partition(" ")[0].split("|"):
            found.setdefault(verb, []).append(form)
    return found


@cache
def spellings() -> dict[str, list[str]]:
    """The options of ours that each other spelling may stand for."""
    return {name: ours.split() for names, ours in OPTIONS.items() for name in names.split("|")}
