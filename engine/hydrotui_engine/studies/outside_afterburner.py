"""When another code takes the afterburner's place, the decays before and after it and the sums are still ours."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.events import Event
from hydrotui_engine.hadrons.decay_table import decay_table
from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.observables.settings import Analysis
from hydrotui_engine.observables.terms import sums_to_keep
from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.afterburner.settings import AfterburnerSettings
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.particles import Particles

if TYPE_CHECKING:
    from hydrotui_engine.kernels.device import Device
    from hydrotui_engine.states.hadron_layout import DeviceHadrons

_BEFORE, _AFTER = 1, 2  # tell the random streams of an event's two rounds of decays apart
_LIGHT_CONE = 1e-5  # of t: about the last of six digits


class OutsideAfterburner:
    """This gives two settings that sample hadrons: `whole` has our afterburner, and `before` stops short of any.

    `sums` are those that the analysis needs, as `simulate` takes them.
    """

    def __init__(self, physics: Physics, analysis: Analysis, seed: int, device: "Device") -> None:
        from hydrotui_engine.chain import Chain

        def sampling(afterburner: AfterburnerSettings, **keys: bool) -> Physics:
            freezeout = physics.freezeout.model_copy(update={"method": "sample", **keys})
            return physics.model_copy(update={"freezeout": freezeout, "afterburner": afterburner})

        only_decays = AfterburnerSettings(model="decays")
        self.whole, self.before = sampling(physics.afterburner, decays=True), sampling(only_decays, decays=False)
        self.sums, self._seed = sums_to_keep(analysis), seed
        self._chain = Chain(sampling(only_decays, decays=True, widths=True), device)  # each at its own mass and time

    def decayed(self, particles: Particles, chosen: NDArray[np.bool_], index: int) -> Particles:
        """Return the particles of event `index` with the chosen ones replaced by their stable products."""
        return self._decayed(particles, chosen, [index, _BEFORE])

    def finished(self, particles: Particles, index: int) -> Particles:
        """Return what another code has left with the decays that we make and it does not, as of eta and Sigma0."""
        unstable = [hadron.pdg_id for hadron in hadron_table().hadrons if hadron.channels]
        return self._decayed(particles, np.isin(particles.pdg_id, unstable), [index, _AFTER])

    def measured(self, event: Event, particles: Particles) -> Event:
        """Return the event with the sums of these hadrons. If boost invariant, an oversample is a unit of rapidity.

        What is neither in our table nor a photon, such as a lepton, is not counted.
        """
        known = particles.only(np.isin(particles.pdg_id, _codes()))
        hadrons = replace(self._on_device(known, [event.index]), boost_invariant=self.whole.hydro.dimensions == 2)
        batch = Batch(self._seed, [replace(event, particles=None)])
        self._chain.finish(hadrons, batch, sums=self.sums)
        return batch.events[0]

    def _decayed(self, particles: Particles, chosen: NDArray[np.bool_], stream: list[int]) -> Particles:
        from hydrotui_engine.states.transfer import particles_on_host

        if not chosen.any():
            return particles
        parents, batch = self._on_device(particles.only(chosen), stream), Batch(self._seed, [Event(stream[0])])
        (products,) = particles_on_host(self._chain.advance(parents, batch, ["afterburner"]))
        return particles.only(~chosen).joined(products)

    def _on_device(self, particles: Particles, stream: list[int]) -> "DeviceHadrons":
        """Return the particles as a batch of one event, each at its own eta_s. `stream` decides how they decay."""
        from hydrotui_engine.states.transfer import hadrons_on_device  # which imports Taichi

        device, codes = self._chain.device, _codes()
        (t, x, y, z), (energy, px, py, pz) = particles.position.T, particles.momentum.T
        # Rounding can put a fast hadron's place on the light cone. Its own rapidity is then the better guess.
        inside = np.abs(z) < (1 - _LIGHT_CONE) * t
        eta = np.arctanh(z / t, out=particles.rapidity, where=inside)
        by_code = np.argsort(codes)
        species = by_code[np.searchsorted(codes, particles.pdg_id, sorter=by_code)]
        momentum = np.column_stack([px, py, pz * np.cosh(eta) - energy * np.sinh(eta)])
        place, seed = np.column_stack([t / np.cosh(eta), x, y, eta]), [self._seed, *stream]
        hadrons = hadrons_on_device(device, species, particles.mass, momentum, place, particles.sample, seed)
        return replace(hadrons, samples=[particles.samples])


def _codes() -> NDArray[np.int32]:
    """Return the PDG codes of the species on the device, less its markers."""
    return decay_table().pdg_ids[: decay_table().photon + 1]
