"""The page that lists the built-in observables."""

from collections import defaultdict
from collections.abc import Iterator

from hydrotui_engine.observables.registry import OBSERVABLES
from reference_pages import table

PAGE = "reference/observables.md"
OPENING = """\
# List of observables

[Observables](../physics/observables.md) explains the cuts and errors. Bold ones are in the default tables, and
`--all` gives every number. Curves, such as `v2(pt)`, are in JSON, exports and figures.
"""
HEADINGS = {"charged": "Charged hadrons", "identified": "Identified hadrons", "initial": "Initial state"}


def parts() -> Iterator[str]:
    yield OPENING
    for group, heading in HEADINGS.items():
        rows = defaultdict(list)  # species share a row
        for name, each in OBSERVABLES.items():
            if each.group == group:
                meaning = each.description.meaning.replace(f" of {each.species} ", " of the species ")
                bold = each.rank in ("headline", "main") and not each.bins
                rows[meaning.replace("<", r"\<"), each.description.unit].append(
                    f"**`{name}`**" if bold else f"`{name}`"
                )
        yield f"## {heading}\n"
        yield table(("Name", "Meaning", "Unit"), ((", ".join(names), *text) for text, names in rows.items()))
