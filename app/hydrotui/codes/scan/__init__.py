"""Read a checkout of any simulation code, and never run it."""

from pathlib import Path

from hydrotui.codes.scan.profile import Fingerprint, Profile

__all__ = ["Profile", "fingerprint", "holds_source", "scan"]


def scan(path: Path) -> Profile:
    """Return the profile of the code in a folder; `model_dump(mode="json")` is what `skill scan --json` prints."""
    from hydrotui.codes.scan.survey import survey  # the parsers load only for a scan

    return survey(path)


def holds_source(path: Path) -> bool:
    """Tell whether a folder has any source file in a language that the scan reads."""
    from hydrotui.codes.scan.checkout import Checkout

    return bool(Checkout(path).sources)


def fingerprint(path: Path) -> Fingerprint:
    """Return the fingerprint alone, which is much quicker than a scan."""
    from hydrotui.codes.scan.checkout import Checkout
    from hydrotui.codes.scan.version import identify

    return identify(Checkout(path))
