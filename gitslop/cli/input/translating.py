"""Rewriting a command line from another tool into ours, by the forms in habits.py."""

import re
import shlex
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from gitslop.cli import command
from gitslop.cli.input import habits, words
from gitslop.errors import BadInput
from gitslop.model import typed
from gitslop.model.text import credentials

_PLACEHOLDER = re.compile(r"[A-Z]+(?:-[A-Z]+)*")
# They go with any form.
_SHARED = ("--json", "--offline", "--allow-secret", "--as", "--actor", "--help", "-h", "--")

OptionsOf = Callable[[str], words.Options]


class _Form(NamedTuple):
    arguments: list[str]
    options: dict[tuple[str, ...], str | None]  # The spellings of each, and the value it must have.
    is_open: bool  # Whether further words may follow.
    meaning: str | None

    @property
    def refuses(self) -> bool:
        return "`" in (self.meaning or "")


class _Item(NamedTuple):
    """An option with its value, or with no option an argument."""

    option: str | None
    value: str | None
    typed: list[str]


@cache
def forms_of(verb: str) -> list[_Form]:
    found = []
    for text in habits.verbs().get(verb, ()):
        parts = [part for part in text.split()[1:] if part != "..."]
        pairs = (part.partition("=") for part in parts if part[0] == "-")
        options = {tuple(names.split("|")): value if has else None for names, has, value in pairs}
        arguments = [part for part in parts if part[0] != "-"]
        meaning = habits.FORMS[text]
        meaning = meaning and meaning.replace("SAME", verb)
        found.append(_Form(arguments, options, text.endswith("..."), meaning))
    return found


def _items(line: list[str], form: _Form, known: words.Options) -> Iterator[_Item]:
    """Pair each option with its value. One that the command lacks takes one if it can."""
    switches = {name for names, value in form.options.items() if value is None for name in names}
    rest = list(line)
    while rest:
        word = rest.pop(0)
        if word == "--":
            yield _Item(word, None, [word])
            yield from (_Item(None, each, [each]) for each in rest)
            return
        if not words.is_option(word):
            yield _Item(None, word.removeprefix(words.MASK), [word])
            continue
        name, value = words.name_and_value(word)
        option = words.option_for(name, known)
        is_switch = option.is_flag if option else name in switches or name in ("--help", "-h")
        has_next = rest and (name in known or not words.is_option(rest[0]))
        if value is None and has_next and not is_switch:
            yield _Item(name, rest[0], [word, rest.pop(0)])
        else:
            yield _Item(name, value, [word])


def _fits(pattern: str | None, text: str | None, found: dict[str, str]) -> bool:
    """Whether the text fits. What stands at a word in capitals is put in `found`."""
    if pattern is None or text is None:
        return pattern is text
    if name := _PLACEHOLDER.search(pattern):
        found[name[0]] = text[name.start() :]
        return text.startswith(pattern[: name.start()])
    word = typed.word(text)
    return any(fnmatchcase(word, typed.word(each)) for each in pattern.split("|"))


def _match(form: _Form, items: list[_Item]) -> tuple[dict[str, str], list[int]] | None:
    """If the form fits: the texts for its words in capitals, and the items that it takes."""
    found: dict[str, str] = {}
    taken = [n for n, item in enumerate(items) if not item.option][: len(form.arguments)]
    if len(taken) < len(form.arguments):
        return None
    for pattern, number in zip(form.arguments, taken, strict=True):
        if not _fits(pattern, items[number].value, found):
            return None
    for names, wanted in form.options.items():
        for number, item in enumerate(items):
            if item.option in names and _fits(wanted, item.value, found):
                found[names[0].lstrip("-").upper()] = item.value or ""
                taken.append(number)
                break
        else:
            return None
    left = (item for number, item in enumerate(items) if number not in taken)
    return (found, taken) if form.is_open or all(i.option in _SHARED for i in left) else None


def _filled(text: str, found: dict[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda name: found.get(name[0], name[0]), text)


def _advice(meaning: str, found: dict[str, str]) -> str:
    """The meaning as commands to type."""
    text = meaning if "`" in meaning else f"`{meaning}`"
    spelled = re.sub(r"`([a-z][^`]*)`", lambda each: f"`git slop {_filled(each[1], found)}`", text)
    spelled = re.sub(r"`(--[^`]*)`", lambda each: f"`{_filled(each[1], found)}`", spelled)
    return credentials.masked(spelled.replace(words.MASK, ""))


def _rewritten(
    name: str, line: list[str], form: _Form, options_of: OptionsOf
) -> tuple[str, list[str]] | None:
    if not all(any(word.startswith(names) for word in line) for names in form.options):
        return None  # Most lines end here, before they are parsed.
    target = (form.meaning or name).partition(" ")[0]
    real = [each for each in (name, target) if each in command.names()]
    items = list(_items(line, form, options_of(real[0] if real else "help")))
    if not (match := _match(form, items)):
        return None
    if form.meaning is None:
        return name, line
    found, taken = match
    left = [[] if number in taken else item.typed for number, item in enumerate(items)]
    if form.refuses:
        quoted = {key: shlex.quote(text) for key, text in found.items()}
        rest = shlex.join(word for each in left for word in each)
        meaning = form.meaning if rest else form.meaning.replace(" ARGS", "")
        raise BadInput(f"that works differently here; {_advice(meaning, quoted | {'ARGS': rest})}")
    verb, *parts = shlex.split(form.meaning)
    arguments = [words.as_argument(_filled(p, found)) for p in parts if p[0] != "-"]
    options = [_filled(part, found) for part in parts if part[0] == "-"]
    # In the place of the old option, a stray word after the new one is still noticed.
    end = next((number for number, item in enumerate(items) if item.option == "--"), len(items))
    left.insert(taken[-1] if form.options else end, options)
    return _filled(verb, found), arguments + [word for each in left for word in each]


def translated(name: str, line: list[str], options_of: OptionsOf) -> tuple[str, list[str]]:
    """The command of ours that the line stands for, and its words."""
    while True:
        tried = (_rewritten(name, line, form, options_of) for form in forms_of(name))
        found = next(filter(None, tried), (name, line))
        if found == (name, line):
            break
        name, line = found
    if name not in command.names() and forms_of(name):
        listed = "".join(f"\n  {form}: {advice}" for form, advice in explained(name).items())
        raise BadInput(f"`{name}` is understood only in these forms:{listed}")
    return name, line


def explained(verb: str | None = None) -> dict[str, str]:
    """The forms of this verb, or all, each with what it means here."""
    found = {}
    for text in habits.verbs().get(verb, []) if verb else habits.FORMS:
        first, _, rest = text.partition(" ")
        rest = re.sub(r"(?<=\S)\|[^\s=]*", "", rest)
        rest = re.sub(r"-+(\S+)=\*", lambda each: f"{each[0][:-2]} {each[1].upper()}", rest)
        if meaning := habits.FORMS[text]:
            meaning = meaning.replace("SAME", verb or first.partition("|")[0])
            found[f"{verb or first} {rest.replace('*', '')}".strip()] = _advice(meaning, {})
    return found
