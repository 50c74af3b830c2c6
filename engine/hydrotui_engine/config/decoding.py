"""The bytes of a user's file become text here, and nowhere else."""

import json
import re

from hydrotui_engine.errors import InputError


class NotTextError(InputError):
    """A file is binary, or in an encoding that is not taken."""


def encoding_of(content: bytes) -> str:
    """Return the name of the codec that reads the bytes, and drops their byte-order mark."""
    encoding = json.detect_encoding(content).replace("32", "16")
    return "cp1252" if encoding == "utf-8" and content.decode(errors="ignore").encode() != content else encoding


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
