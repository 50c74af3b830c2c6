"""The bytes of a user's file become text here, and nowhere else."""

import re

from hydrotui_engine.errors import InputError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


class NotTextError(InputError):
    """A file is binary, or in an encoding that is not taken."""


def encoding_of(content: bytes) -> str:
    """Return the name of the codec that reads the bytes, and drops their byte-order mark."""
    import chardet  # it takes 0.1 s, which a worker need not spend

    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1, compat_names=False)
    return found["encoding"] or "utf-8"


def decode(content: bytes, source: object) -> str:
    """Return the text. Lines end in \\n or \\r\\n, as they did; a lone \\r becomes \\n."""
    try:
        text = content.decode(encoding_of(content))
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise NotTextError(f"{source} is not a text file in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return re.sub(r"\r(?!\n)", "\n", text)


def decode_loosely(content: bytes) -> str:
    """Return the text of another program's file, with U+FFFD for any bytes that make no character."""
    return content.decode(encoding_of(content), "replace")
