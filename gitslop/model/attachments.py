"""Attachments: an event names one, and its bytes are a file beside the ticket's log."""

import codecs
import io
import re
import unicodedata
import zlib
from collections.abc import Iterator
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


def _zipped(content: bytes) -> Iterator[bytes]:
    """Yield the files of a zip archive that can be read, up to a limit on their total size."""
    import zipfile  # It is slow to import.

    unreadable = (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError, OverflowError)
    room = limits.LOG_READ_BYTES
    with suppress(*unreadable), zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.infolist():
            # Other methods unpack without a limit, and a stored file is plain in the archive.
            if room and member.compress_type == zipfile.ZIP_DEFLATED:
                size = min(member.file_size, room)
                room -= size
                with suppress(*unreadable), archive.open(member) as file:
                    yield file.read(size)


def text_in(content: bytes) -> str:
    """Return the text in which to look for a secret. A log may be in UTF-16, gzipped or zipped."""
    if content.startswith(b"PK\3\4"):
        return "\n".join(map(_decoded, (content, *_zipped(content))))
    if content.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            content = zlib.decompressobj(wbits=31).decompress(content, limits.LOG_READ_BYTES)
    return _decoded(content)


def _decoded(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace").replace("\0", "")
    # PowerShell appends UTF-16 to any file, which leaves a NUL after each letter.
    wide = re.sub(rb"(?<=[^\0])\0(?=[^\0]\0)", b"", content) if b"\0" in content else content
    return wide.decode(errors="replace")
