"""Short files and files of numbers give a detector of encodings little to go on."""

import pytest

from hydrotui_engine.config.decoding import decode
from readers.saving import ENCODINGS

NOTES = ["", "# °\n", "# ±²³µ\n", 'name = "Étude"\n', "1\u00a02\n"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("body", ["events = 5\n", "events = 50\n", "0 0 0 0 0\n" * 30_000], ids=len)
def test_a_few_accents_do_not_make_a_file_another_encoding(body, encoding):
    for text in (each for note in NOTES for each in (note + body, body + note)):
        assert decode(text.encode(encoding), "file") == text
