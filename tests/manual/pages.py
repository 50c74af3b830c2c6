"""What the manual's pages hold, as a Markdown parser finds it."""

import functools
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PAGES = [
    str(path.relative_to(ROOT))
    for pattern in ("*.md", "docs/**/*.md", "sessions/*.md")
    for path in sorted(ROOT.glob(pattern))
]


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str

    @property
    def file(self):
        """A block whose first line is a comment with a file's name is that file."""
        named = re.match(r"# ([\w./-]+\.(toml|py))\n", self.text)
        return named and named[1]

    @property
    def commands(self):
        lines = self.text.replace("\\\n", " ").splitlines() if self.language == "sh" else []
        return [words for line in lines if (words := shlex.split(line, comments=True))]


@functools.cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text(encoding="utf-8"))


def inline(page, *kinds):
    return [each for token in tokens(page) for each in token.children or () if each.type in kinds]


def blocks(page):
    found = (token for token in tokens(page) if token.type in ("fence", "code_block"))
    return [Block(f"{page}:{token.map[0] + 1}", token.info, token.content) for token in found]


def spans(page):
    return [each.content for each in inline(page, "code_inline")]


def links(page):
    """Those within the checkout, each as a path and an anchor."""
    targets = (each.attrs.get("href") or each.attrs["src"] for each in inline(page, "link_open", "image"))
    local = (target.partition("#") for target in targets if "://" not in target)
    return [(((ROOT / page).parent / path).resolve() if path else ROOT / page, anchor) for path, _, anchor in local]


def anchors(page):
    """As GitHub makes them."""
    found = tokens(page)
    titles = [found[at + 1] for at, token in enumerate(found) if token.type == "heading_open"]
    texts = ("".join(each.content for each in title.children) for title in titles)
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts}
