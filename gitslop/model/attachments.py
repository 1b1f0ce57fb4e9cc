"""Attachments: an event names one, and its bytes are a file beside the ticket's log."""

import codecs
import re
import unicodedata
import zlib
from contextlib import suppress

from gitslop.model.events import Event
from gitslop.model.text import limits

LARGEST = 5 * limits.MIB
_LONGEST_NAME = 100


def safe_name(given: str) -> str:
    """Return a file's own name, in a form that is harmless in a path, a shell or an HTTP header."""
    own = unicodedata.normalize("NFC", re.split(r"[/\\]", given)[-1])
    return re.sub(r"[^\w.+@-]+", "_", own)[-_LONGEST_NAME:].strip(".-") or "file"


def name_in(event: Event) -> str | None:
    """Return the name of the event's attachment, if it has one. Any clone may have written it."""
    found = event.get("attachment")
    return safe_name(str(found.get("name", ""))) if isinstance(found, dict) else None


def text_in(content: bytes) -> str:
    """Return the text in which to look for a secret. A log may be in UTF-16, or gzipped."""
    if content.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            content = zlib.decompressobj(wbits=31).decompress(content, limits.LOG_READ_BYTES)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace").replace("\0", "")
    # PowerShell appends UTF-16 to any file, which leaves a NUL after each letter.
    wide = re.sub(rb"(?<=[^\0])\0(?=[^\0]\0)", b"", content) if b"\0" in content else content
    return wide.decode(errors="replace")
