"""What the parsers know of each command, for `help`, completion and the manual."""

from typing import Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from gitslop.cli import app
from gitslop.cli.catalog import COMMANDS


class Parameter(NamedTuple):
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
    parameters: list[Parameter]
    shared: list[Parameter]


def _choices(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for part in get_args(annotation) for choice in _choices(part))


def _parameter(parsed: Any, annotation: Any) -> Parameter:
    choices = _choices(annotation)
    is_option = parsed.param_type_name == "option"
    value = parsed.metavar or "|".join(choices) or parsed.name.upper()
    text = parsed.help or ""
    if is_option and not parsed.is_flag and parsed.default:
        text += f" (default {parsed.default})"
    return Parameter(
        flag=parsed.opts[0] if is_option else "",
        value="" if is_option and parsed.is_flag else value,
        help=text,
        choices=choices,
        required=parsed.required,
        repeats=parsed.nargs == -1,
    )


def describe(name: str) -> Description:
    parser, hints = app.command(name), get_type_hints(app.function_of(name))
    own: list[Parameter] = []
    shared: list[Parameter] = []
    for parsed in parser.params:
        if not getattr(parsed, "hidden", False):
            side = shared if parsed.name in app.SHARED_OPTIONS else own
            side.append(_parameter(parsed, hints.get(parsed.name or "")))
    words = [each.spelling for each in own if not each.flag or each.required]
    if any(each.flag and not each.required for each in own):
        words.append("[OPTIONS]")
    texts = [f"{COMMANDS[name].summary}.", *(parser.help or "").split("\n\n")]
    return Description(
        usage=" ".join(["git slop", name, *words]),
        paragraphs=[" ".join(text.split()) for text in texts if text],
        parameters=[each for each in own if each.flag or each.help],
        shared=shared,
    )
