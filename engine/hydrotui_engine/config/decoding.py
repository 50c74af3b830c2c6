"""Where the bytes of a user's file become text."""

import codecs
import re

from hydrotui_engine.errors import InputError

# Accented letters of western Europe come in ones and twos. Other code pages and damaged UTF-8 do not.
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{4}|[\xc2\xc3\xce\xcf][\x80-\xbf]|\xe2[\x80-\xbf]{2}|[\x01-\x08]")


def encoding_of(content: bytes) -> str:
    """UTF-16 or UTF-8 if it is that, or else Windows-1252. A byte-order mark is part of the text in each."""
    if content.startswith(codecs.BOM_UTF16_BE) or content[:1] == b"\0":
        return "utf-16-be"
    if content.startswith(codecs.BOM_UTF16_LE) or content[1:2] == b"\0":
        return "utf-16-le"
    try:
        content.decode()
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"


def decode(content: bytes, source: object, *, words_matter: bool = True) -> str:
    """The text without its byte-order mark. Lines end in \\n or \\r\\n, as they did; a lone \\r becomes \\n.

    Where only the numbers matter, the words around them may be in any code page.
    """
    encoding = encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text or (encoding == "cp1252" and words_matter and _NOT_WESTERN.search(content)):
        raise InputError(f"{source} is not a text file, or is damaged: it is not UTF-8, UTF-16 or Windows-1252 text.")
    text = text.removeprefix("\ufeff")
    return re.sub(r"\r(?!\n)", "\n", text) if "\r" in text else text
