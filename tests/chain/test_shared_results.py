"""Variants that share a stage's result share nothing else, and go on sharing as a card's memory fills."""

import hydrotui_engine as ht
from hydrotui_engine.chain import Chain
from hydrotui_engine.cost import model

BASE = {"collision": {"projectile": "O", "target": "O"}, "freezeout": {"hadrons": 100}}


def test_a_film_goes_to_the_variant_whose_hydro_it_shows(device):
    first = ht.make_physics(**BASE, hydro={"dimensions": 2, "step": 0.4})
    chain, films = Chain(first, device), {0.137: set(), 0.15: set()}
    for number, (temperature, seen) in enumerate(films.items()):
        chain.physics = ht.make_physics(first, freezeout={"temperature": temperature})
        chain.run(1, [0], share=number > 0, viewer=lambda film, seen=seen: seen.add(film.freezeout_temperature))
    assert films == {0.137: {0.137}, 0.15: {0.15}}


def test_a_batch_does_not_shrink_once_the_first_has_taken_its_memory(monkeypatch):
    """A variant that split its batch would find none of the last variant's results."""
    free = iter([8 * 10**9, 6 * 10**9])
    monkeypatch.setattr(model, "free_memory", lambda backend: next(free))
    physics = ht.make_physics(**BASE)
    try:
        assert model.batch_size(physics, "metal") == model.batch_size(physics, "metal") > 4
    finally:
        model._batch_bytes.cache_clear()
