"""Scoring how much each of some texts bears on another, by the rare words that they share."""

import math
import operator
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

from gitslop.model.text import words

_TITLE_WEIGHT = 3
_CHARACTERS_READ = 2000
# Among a few texts even these are rare.
_COMMON = frozenset(
    b"a add after all also an and any are as at be before but by can do does fix for from has have "
    b"if in into is it its make must never new no not of on only or should so than that the then "
    b"there this to use was we when which will with you".split()
)
_STEM = 6


class Titled(NamedTuple):
    title: str
    body: str


def _stems(text: str) -> set[bytes]:
    """The starts of the words, so that `migrate` and `migrations` count as one."""
    found = {*words.spaced(words.folded(text[:_CHARACTERS_READ])).split()} - _COMMON
    return {word.removesuffix(b"s")[: _STEM if word.isascii() else None] for word in found}


class _Stems(NamedTuple):
    title: set[bytes]
    every: set[bytes]

    @classmethod
    def of(cls, text: Titled) -> Self:
        title = _stems(text.title)
        return cls(title, title | _stems(text.body))


def scores(subject: Titled, texts: Sequence[Titled]) -> list[float]:
    """For each text a score from 0 to 1: the cosine of its words and the subject's, by TF-IDF."""
    ours, *theirs = (_Stems.of(text) for text in (subject, *texts))
    counts = Counter(chain.from_iterable(each.every for each in theirs))
    rarity = dict.fromkeys(ours.every, 1.0)
    rarity |= {stem: math.log((len(texts) + 1) / count) for stem, count in counts.items()}

    def vector(stems: _Stems, only: set[bytes]) -> list[float]:
        return [rarity[each] * (_TITLE_WEIGHT if each in stems.title else 1) for each in only]

    our_length = math.hypot(*vector(ours, ours.every))

    def cosine(stems: _Stems) -> float:
        if not (shared := ours.every & stems.every):
            return 0
        product = sum(map(operator.mul, vector(ours, shared), vector(stems, shared)))
        return product / our_length / math.hypot(*vector(stems, stems.every))

    return list(map(cosine, theirs))
