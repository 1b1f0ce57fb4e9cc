"""The forms in which the index keeps labels and `meta`, so that a filter can find them."""

import unicodedata
from binascii import b2a_base64
from collections.abc import Iterable
from hashlib import blake2b


def caseless(text: str) -> str:
    """The form in which labels and people's names are compared."""
    return unicodedata.normalize("NFC", text).casefold()


def of_meta(key: str, stored: object) -> str:
    """A short hash of one entry of `meta`. The text "3" and the number 3 get the same."""
    value = str(stored).removeprefix('"').removesuffix('"')
    digest = blake2b(f"{key}\0{value}".encode(), digest_size=9).digest()
    return b2a_base64(digest, newline=False).decode()


def joined(keys: Iterable[str]) -> str:
    """The keys as one text, in which `joined([key])` occurs only if the key is among them."""
    return "".join(f"\n{key.replace(chr(10), ' ')}" for key in keys) + "\n"
