import pytest

from hydrotui_engine.tunes import library


@pytest.fixture
def duke_by_default(monkeypatch):
    """Give format 2 a tune whose values never change."""
    monkeypatch.setattr(library, "DEFAULTS", ("duke-2019",))
