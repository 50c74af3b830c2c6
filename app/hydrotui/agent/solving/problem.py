"""Read a problem in Markdown, with the figures that it links to."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt

from hydrotui.reference.graphs import open_image
from hydrotui_engine.config.decoding import decode
from hydrotui_engine.config.limits import read_bounded
from hydrotui_engine.errors import InputError

_FOLDER = Path("problem")  # in the session
_LONGEST = 200_000  # bytes


@dataclass(frozen=True)
class Figure:
    link: str  # as the problem has it
    source: Path
    copy: Path  # relative to the session
    size: tuple[int, int]  # pixels


@dataclass(frozen=True)
class Problem:
    name: str
    text: str
    figures: tuple[Figure, ...] = ()
    files: tuple[tuple[Path, Path], ...] = ()  # that come with it: each source, and its place in the session

    def copy_to(self, session_folder: Path) -> list[str]:
        """Copy the text, figures and files, but no key that lies beside them. Return the new files."""
        statement = _FOLDER / "problem.md"
        (session_folder / _FOLDER).mkdir(exist_ok=True)
        (session_folder / statement).write_bytes(self.text.encode())
        copies = [*((figure.source, figure.copy) for figure in self.figures), *self.files]
        for source, copy in copies:
            (session_folder / copy).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, session_folder / copy)
        return [str(statement), *(str(copy) for _, copy in copies)]


def read_problem(path: Path) -> Problem:
    """Read a problem. Raise InputError, naming every figure that is missing or is no image."""
    try:
        content = read_bounded(path, _LONGEST)
    except OSError as error:
        raise InputError(f"Cannot read the problem {path}: {error.strerror}.") from None
    if content.startswith(b"%PDF"):
        raise InputError(f"{path} is a PDF, not UTF-8 text. Give the problem in Markdown.")
    text = decode(content, path).replace("\r\n", "\n")
    if not text.strip():
        raise InputError(f"{path} is empty. Write the problem in it, in Markdown.")
    figures, faults = [], []
    for number, link in enumerate(dict.fromkeys(_links(text)), 1):
        try:
            figures.append(_figure(link, number, path.parent))
        except InputError as error:
            faults.append(f"{path}: {error}")
    if faults:
        raise InputError("\n".join(faults))
    return Problem(path.name, text, tuple(figures))


def _figure(link: str, number: int, folder: Path) -> Figure:
    if "://" in link or link.startswith("data:"):
        raise InputError(f"The figure {link[:80]} is not a file. Save it beside the problem, and link to that.")
    place = Path(link)
    size = open_image(folder / place).size
    if place.is_absolute() or any(part.startswith(".") for part in place.parts):
        place = Path("elsewhere", f"{number}-{place.name}")
    return Figure(link, folder / link, _FOLDER / place, size)


def _links(text: str) -> Iterator[str]:
    """List the image links of the rendered page, so that references and <img> tags count, and code does not."""
    page = _Images()
    page.feed(MarkdownIt("commonmark").enable("table").render(text))
    return map(unquote, page.sources)


class _Images(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.sources: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "img":
            self.sources.append(dict(attrs).get("src") or "")
