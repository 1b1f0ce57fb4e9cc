"""Running a command line: finding the command, parsing, and the one error boundary."""

import gc
import inspect
import io
import os
import sys
from functools import cache
from typing import Annotated, Any, cast, get_args

import typer
from typer.core import TyperCommand

from gitslop.cli.call import Call, complain
from gitslop.cli.command import load
from gitslop.cli.input import translating, words
from gitslop.errors import BadInput, SlopError
from gitslop.git.location import Location
from gitslop.model.arguments import Arg
from gitslop.tracker.parameters import REQUIRED, Parameter

SHARED_OPTIONS = {
    "json": Parameter(bool, Arg("Print one JSON document"), False),
    "actor": Parameter(
        str | None, Arg("Act as NAME, agent:NAME or human:NAME", "ACTOR", "as"), None
    ),
    "offline": Parameter(bool, Arg("Don't use the network"), False),
    "allow_secret": Parameter(bool, Arg("Store text that only looks like a credential"), False),
}
INTERRUPTED = 130


def _unmasked(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_unmasked, value))
    return value.removeprefix(words.MASK) if isinstance(value, str) else value


def _for_typer(name: str, parameter: Parameter) -> inspect.Parameter:
    assert parameter.arg
    kind, default, flag = parameter.type, parameter.default, f"--{parameter.flag(name)}"
    if item := parameter.item_type:
        kind, default = list[item] | None, default if default is REQUIRED else None  # type: ignore[valid-type]
    elif bool in (kind, *get_args(kind)):
        kind, default = bool, False
    text = parameter.arg.help
    described: dict[str, Any] = {"metavar": parameter.arg.metavar, "help": text, "hidden": not text}
    if within := parameter.arg.within:
        described |= {"min": within[0], "max": within[-1]}
    use = typer.Argument(**described) if parameter.positional else typer.Option(flag, **described)
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=default, annotation=Annotated[kind, use])


@cache
def parser_of(name: str) -> TyperCommand:
    command = load(name)

    def callback(_context: typer.Context, **parsed: Any) -> None:
        call: Call = _context.obj
        parsed = {key: _unmasked(value) for key, value in parsed.items()}
        for option in SHARED_OPTIONS:
            setattr(call, option, parsed.pop(option))
        command(call, parsed)

    listed = [
        inspect.Parameter("_context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context),
        *(_for_typer(*each) for each in (command.parameters | SHARED_OPTIONS).items()),
    ]
    callback.__signature__ = inspect.Signature(listed)  # type: ignore[attr-defined]
    callback.__annotations__ = {each.name: each.annotation for each in listed}
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(name, add_help_option=False)(callback)
    return cast(TyperCommand, typer.main.get_command(app))


def _options_of(name: str) -> words.Options:
    return words.options_of(parser_of(name))


def _split(arguments: list[str]) -> tuple[str, list[str]]:
    """The name of our command and its arguments. Shared options may stand before the name."""
    position = 0
    while position < len(arguments) and arguments[position].startswith("-"):
        position += 2 if arguments[position] in ("--as", "--actor") else 1
    if position >= len(arguments):
        return "help", [each for each in arguments if each not in ("-h", "--help")]
    rest = arguments[:position] + arguments[position + 1 :]
    return translating.translated(arguments[position], rest, _options_of)


def is_everyday(arguments: list[str]) -> bool:
    """Whether the command is short and leaves the terminal alone, so that the helper may run it."""
    try:
        name, rest = _split(arguments)
        return not (load(name).own_process or (name == "events" and "--follow" in rest))
    except BadInput:
        return False


def _dispatch(arguments: list[str], call: Call) -> None:
    name, rest = _split(arguments)
    parser = parser_of(name)
    gc.freeze()
    gc.enable()
    if name == "events":  # Typer has no option whose value may be left out.
        rest = [p for w in rest for p in (w.split("=", 1) if w.startswith("--poll=") else [w])]
    rest, call.follows, call.continues = words.checked(parser, rest)
    try:
        with parser.make_context(f"git slop {name}", rest, obj=call) as context:
            parser.invoke(context)
    except typer.Exit as exit:
        call.exit_code = exit.exit_code
    except typer.TyperException as error:
        # Found by the parser, since as another option's value or after `--` it is plain text.
        if getattr(error, "option_name", None) in ("-h", "--help"):
            _dispatch(["help", name], call)
            return
        problem = error.format_message().rstrip(".").replace(words.MASK, "")
        if problem.startswith("No such option"):
            problem += "; text that begins with - goes after --"
        from gitslop.cli.reference import describe  # It imports this module.

        usage = describe(name).usage
        raise BadInput(f"{problem}; write `{usage}`, and see `git slop help {name}`") from None


def run(arguments: list[str], location: Location | None = None) -> int:
    """Run one command, and return its exit code."""
    call = Call(location)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            _dispatch(arguments, call)
        finally:
            call.close()
            sys.stdout.flush()
    except SlopError as error:
        complain("error", "red", str(error))
        return error.exit_code
    except BrokenPipeError:
        pass  # The reader has what it wanted.
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except Exception as error:
        if os.environ.get("SLOP_DEBUG"):
            raise
        kind = type(error).__name__
        complain("error", "red", f"unexpected {kind}: {error}; SLOP_DEBUG=1 shows where")
        return 1
    return call.exit_code
