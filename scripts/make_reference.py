"""Write the manual's generated pages, one for each module of `reference_pages`."""

import importlib
import pkgutil
from pathlib import Path

import reference_pages

DOCS = Path(__file__).parents[1] / "docs"
MADE = "<!-- Made from the declarations by `python scripts/make_reference.py`. Edit those, not this page. -->"


def pages() -> dict[str, str]:
    """Return the text of each page, by its path under docs/."""
    names = (each.name for each in pkgutil.iter_modules(reference_pages.__path__, "reference_pages."))
    return {page.PAGE: "\n".join([MADE + "\n", *page.parts()]) for page in map(importlib.import_module, names)}


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text, encoding="utf-8")
