"""These studies are shipped as starting points."""

from importlib import resources


def starter_study() -> str:
    """Return the text of a small study that is ready to run."""
    return study_templates()["oxygen-central"]


def study_templates() -> dict[str, str]:
    """Return the text of each shipped study, by name. Its first line says what it asks."""
    found = sorted(resources.files(__name__).iterdir(), key=lambda each: each.name)
    return {
        each.name.removesuffix(".toml"): each.read_text(encoding="utf-8")
        for each in found
        if each.name.endswith(".toml")
    }
