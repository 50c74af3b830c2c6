"""The look of every figure."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAGE_WIDTH = 7.0  # inches: two columns of a journal

# Okabe and Ito's palette for colour-blind readers, less its yellow. Black and grey are for measured data.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
LINES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))

_STYLE: dict[Any, Any] = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": True,
    "axes.formatter.limits": (-3, 5),
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 200,
}


@contextmanager
def drawing(stem: Path, height: float, title: str, *, png_only: bool = False) -> Iterator["Figure"]:
    """Yield a figure `height` inches tall, which is saved as `figure_paths(stem)` when the block ends."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]):
        figure = Figure(figsize=(PAGE_WIDTH, height), layout="constrained")
        if title:
            figure.suptitle(literal(title, 100))
        yield figure
        png, pdf = figure_paths(stem)
        stem.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(png)
        if not png_only:
            figure.savefig(pdf, metadata={"CreationDate": None})


def figure_paths(stem: Path) -> list[Path]:
    """Name the PNG and the PDF. A dot in the stem is part of the name."""
    return [stem.with_name(f"{stem.name}.{suffix}") for suffix in ("png", "pdf")]


def literal(text: str, longest: int = 40) -> str:
    """Put a user's text on one line, shortened in the middle, and never taken for mathtext."""
    text = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    if len(text) > longest:
        text = f"{text[: longest // 2]}\N{HORIZONTAL ELLIPSIS}{text[1 - longest // 2 :]}"
    return text.replace("$", r"\$")


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]
