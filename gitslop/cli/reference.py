"""What is known of each command, for `help`, completion and the manual."""

from typing import NamedTuple, get_args

from gitslop.cli import app, command
from gitslop.cli.command import Command
from gitslop.model import typed
from gitslop.tracker import parameters


class Term(NamedTuple):
    flag: str  # Empty for an argument.
    value: str  # How its value is written; empty for a switch.
    help: str
    choices: tuple[str, ...]
    required: bool
    repeats: bool

    @property
    def spelling(self) -> str:
        return f"{self.flag} {self.value}".strip()


class Description(NamedTuple):
    usage: str
    paragraphs: list[str]
    parameters: list[Term]
    shared: list[Term]


def _parameter(name: str, declared: parameters.Parameter) -> Term:
    assert declared.arg
    choices, required = typed.choices(declared.type), declared.default is parameters.REQUIRED
    is_switch = bool in (declared.type, *get_args(declared.type))
    shows_default = declared.default and not (declared.positional or required)
    return Term(
        flag="" if declared.positional else f"--{declared.flag(name)}",
        value="" if is_switch else declared.arg.metavar or "|".join(choices) or name.upper(),
        help=declared.arg.help + (f" (default {declared.default})" if shows_default else ""),
        choices=choices,
        required=required,
        repeats=declared.positional and declared.item_type is not None,
    )


def describe(name: str) -> Description:
    """A parameter whose `Arg` has no help is left out."""
    found = command.load(name)
    own = [each for declared in found.parameters.items() if (each := _parameter(*declared)).help]
    words = [each.spelling for each in own if not each.flag or each.required]
    if any(each.flag and not each.required for each in own):
        words.append("[OPTIONS]")
    return Description(
        usage=" ".join(["git slop", name, *words]),
        paragraphs=[" ".join(text.split()) for text in found.help.split("\n\n")],
        parameters=own,
        shared=[_parameter(*each) for each in app.SHARED_OPTIONS.items()],
    )


def groups() -> dict[str, dict[str, Command]]:
    """Every command, in the order of `Tracker`. In each group, those with no method come last."""
    from gitslop.tracker.api import Tracker  # It imports every operation.

    order = [name.removesuffix("_") for name in vars(Tracker)]
    found: dict[str, dict[str, Command]] = {group: {} for group in get_args(command.Group)}
    for name in sorted(command.names(), key=lambda name: [*order, name].index(name)):
        found[command.load(name).group][name] = command.load(name)
    return found
