"""This source spreads TRENTo's events along the beam. Importing it imports Taichi."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from hydrotui_engine.kernels.baryon_room import BaryonRoom, shortfalls
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.stages.initial.kernels import longitudinal as kernels
from hydrotui_engine.stages.initial.longitudinal import shapes
from hydrotui_engine.stages.initial.longitudinal_settings import Longitudinal
from hydrotui_engine.stages.initial.trento_source import TrentoSource
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.profiles import Profiles

if TYPE_CHECKING:
    from hydrotui_engine.physics import Physics

# Nucleons that meet nothing would stay cold at the beam's rapidity, which no fluid can. So a point is slowed, at its
# own energy, until its invariant mass is sqrt(LEAST_MASS_SQUARED cosh y_beam) times the mass of its nucleons.
LEAST_MASS_SQUARED = 0.75
LEAST_FRAGMENT_LOSS = 0.4  # of rapidity, by a point's two fragments together


class LongitudinalStep:
    """In place of the transverse profiles, this step gives a batch tau e and tau n in planes of eta_s."""

    def __init__(self, model: Longitudinal, physics: "Physics", device: Device) -> None:
        collision, hydro, beam = physics.collision, physics.hydro, physics.collision.beam_rapidity
        self._physics, self._device = physics, device
        self._source = TrentoSource(collision, physics.initial, hydro.step, device, physics.nuclei)
        self._origin = self._source.describe()
        eta, *along = shapes(model, physics)
        self._planes = device.upload(np.column_stack([eta, np.exp(eta), np.exp(-eta), *along]))
        self._room = BaryonRoom(hydro.eos, device) if hydro.baryons else None
        self._model = kernels.Model(
            p=physics.initial.p,
            q=physics.initial.q,
            norm=physics.norm,
            energy=collision.sqrt_s / 2,
            beam_velocity=math.tanh(beam),
            beam_slowness=math.exp(-beam) / math.cosh(beam),
            max_rapidity=math.acosh(math.sqrt(math.cosh(beam) / LEAST_MASS_SQUARED)),
            max_fragment_rapidity=beam - LEAST_FRAGMENT_LOSS,
            eta_max=model.eta_max(collision.sqrt_s),
            eta_step=hydro.eta_step,
            width=model.width * beam,
            flatness=model.flatness,
            shift=model.shift,
        )

    def run(self, state: None, batch: Batch) -> Profiles:
        physics, device, area = self._physics, self._device, self._physics.hydro.step**2
        thicknesses, participants = self._source.thicknesses(batch.seed, batch.indices)
        events, _, rows, columns = thicknesses.values.shape
        weights = area * thicknesses.values.to_numpy().sum(axis=(2, 3), dtype=float)
        per_weight = device.upload(participants / np.maximum(weights, 1e-30))

        shape = events, self._planes.shape[0], rows, columns
        values, totals = device.reals(*shape), device.reals(events, rows, columns, 2)
        baryons = device.reals(*shape) if self._room else None
        fields = values, values if baryons is None else baryons, totals
        kernels.deposit(baryons is not None, thicknesses.values, per_weight, self._planes, *fields, self._model)

        boost = np.exp(np.array([1, -1]) * physics.frame_rapidity)
        plus, minus = (area * boost * totals.to_numpy().sum(axis=(1, 2), dtype=float)).T
        volume, net_baryons = area * physics.hydro.eta_step, np.zeros(events)
        if self._room:
            tau, wanted = physics.preequilibrium.end(physics), participants.sum(axis=1)
            net_baryons = volume * self._room.fit(baryons, values, wanted / volume, units=(physics.norm / tau, 1 / tau))
        sums = np.column_stack([(plus + minus) / 2, (plus - minus) / 2, net_baryons]).tolist()
        properties = [
            each | {"energy": energy, "pz": pz, "net_baryons": net}
            for each, (energy, pz, net) in zip(thicknesses.properties, sums, strict=True)
        ]
        batch.record("initial", properties)
        batch.record("origin", [self._origin] * events)
        if self._room:
            batch.record("failure", shortfalls(net_baryons.tolist(), wanted.tolist(), "Start the hydro later."))
        return replace(thicknesses, values=values, quantity="tau_energy", properties=properties, baryon_density=baryons)
