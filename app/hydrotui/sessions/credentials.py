"""Keep API keys out of the journal, the history and child processes."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_NAME = re.compile(r"(^|_)(API_?KEY|APP_?ID|KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS)(_|$)", re.IGNORECASE)
_PASTED_KEY = re.compile(r"(?<![\w-])sk-[A-Za-z0-9_-]{20,}")  # as OpenAI, Anthropic and others shape theirs
_MIN_KEY_LENGTH = 8  # anything shorter is a stand-in for a local server, such as "none", and an ordinary word
_MASK = "<redacted>"

_noted: set[str] = set()  # credentials from the user's settings


def secret_names() -> list[str]:
    """Return the environment variables that look as if they hold a credential."""
    return [name for name in os.environ if _NAME.search(name)]


def note_secrets(named: Mapping[str, str]) -> None:
    """Mask, from now on, those of these variables or HTTP headers whose names speak of a credential."""
    for name, value in named.items():
        if _NAME.search(name.replace("-", "_")) or name.lower() in ("authorization", "cookie"):
            _noted.update([value.strip(), value.strip().rpartition(" ")[2]])  # also without its "Bearer"


def redact(text: str) -> str:
    values = _noted | {os.environ.get(name, "").strip() for name in secret_names()}
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= _MIN_KEY_LENGTH:
            text = text.replace(value, _MASK)
    return _PASTED_KEY.sub(_MASK, text)


@contextmanager
def secrets_hidden() -> Iterator[None]:
    """Take the keys out of the environment while a library starts a child. No model may be called meanwhile."""
    hidden = {name: os.environ.pop(name) for name in secret_names()}
    try:
        yield
    finally:
        os.environ.update(hidden)
