"""What `run`, `groom` and `eval` return. They stand apart so that `help` needs no more."""

from typing import Literal

from pydantic import Field

from gitslop.model.base import Model
from gitslop.model.derived.usage import Spent
from gitslop.tracker.core.rows import Row

LaneOutcome = Literal[
    "landed", "review", "sent_back", "closed", "waiting", "handed_back", "gave_up", "lost"
]


class Worked(Model):
    ticket: Row
    outcome: LaneOutcome | None = Field(description="Null in a dry run")
    branch: str
    usage: dict[str, float]


class Ran(Model):
    provider: str
    command: str
    reviewer: str | None
    tickets: list[Worked] = Field(description="An entry for each time that a lane took a ticket")
    queued: int = Field(description="Ready tickets that no lane took")
    awaiting_input: int
    usage: Spent | None = Field(description="Of all the run's agents, reviewers too")
    reached_max_cost: bool


class Groomed(Model):
    provider: str
    exit_code: int


class Trial(Model):
    variant: str
    provider: str
    model: str | None
    repeat: int
    ended: str = Field(description="exited, time limit, usage limit or interrupted")
    exit_code: int | None
    passed: bool | None = Field(description="Whether slop.check passed; null if it didn't run")
    seconds: float
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    files_changed: int
    insertions: int
    deletions: int
    patch: str = Field(description="A file beside the report")
    log: str


class Summary(Model):
    """Amounts are medians over the variant's trials."""

    name: str
    provider: str
    model: str | None
    prompt: str
    trials: int
    passed: int | None
    seconds: float | None
    tokens: float | None
    cost_usd: float | None
    lines_changed: float | None


class Experiment(Model):
    ticket: Row
    commit: str
    check: str | None
    repeats: int
    folder: str | None = Field(description="Holds report.md, report.json, patches and logs")
    variants: list[Summary]
    trials: list[Trial]
