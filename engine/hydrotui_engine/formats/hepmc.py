"""This module writes collisions as HepMC3 text, through pyhepmc."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyhepmc

if TYPE_CHECKING:
    from hydrotui_engine.states.particles import Particles

FINAL, BEAM = 1, 4  # HepMC's status codes
_PROTON, _K0, _K_SHORT, _K_LONG = 2212, 311, 310, 130
_NUCLEON_MASS = 0.938272  # GeV: the proton's, with no binding energy
_DIGITS = 9


@dataclass(frozen=True)
class Beam:
    """A beam is a nucleus, or a proton."""

    mass_number: int
    protons: int

    @property
    def pdg_id(self) -> int:
        """The code of a nucleus is 10LZZZAAAI."""
        return _PROTON if self.mass_number == 1 else 1_000_000_000 + 10_000 * self.protons + 10 * self.mass_number


class HepMCWriter(contextlib.AbstractContextManager["HepMCWriter"]):
    """The writer makes each oversample one event, numbered from 0, in which two beams meet in a single vertex.

    A nucleon pair has the energy `sqrt_s` [GeV] and the rapidity `shift`, and the first beam flies along +z.
    """

    def __init__(self, path: Path, beams: Sequence[Beam], sqrt_s: float, seed: int, shift: float = 0.0) -> None:
        self._seed, self._written = seed, 0
        sizes = np.array([beam.mass_number for beam in beams])
        rapidities = shift + np.arccosh(sqrt_s / (2 * _NUCLEON_MASS)) * np.array([1, -1])
        velocities = np.column_stack([np.cosh(rapidities), [0, 0], [0, 0], np.sinh(rapidities)])
        self._beam_momenta = _NUCLEON_MASS * sizes[:, None] * velocities
        self._beam_masses, self._beam_ids = sizes * _NUCLEON_MASS, [beam.pdg_id for beam in beams]
        self._run = pyhepmc.GenRunInfo()
        self._run.weight_names = ["Default"]
        self._run.tools = [("hydrotui", version("hydrotui"), "viscous hydrodynamics of heavy-ion collisions")]
        self._file = pyhepmc.open(path, "w", precision=_DIGITS, format="hepmc3")

    def write(self, index: int, particles: "Particles", weight: float, heavy_ion: Mapping[str, float]) -> None:
        """Append the oversamples of hydro event `index`. `heavy_ion` has the fields of GenHeavyIon that are known.

        A neutral kaon is written as K_S or K_L with equal chance, since analyses look for those.
        """
        kaons = np.random.default_rng([self._seed, index, _K0]).choice([_K_SHORT, _K_LONG], len(particles))
        ids, masses = np.where(np.abs(particles.pdg_id) == _K0, kaons, particles.pdg_id), particles.mass
        for sample, rows in enumerate(particles.rows_by_sample()):
            energy, px, py, pz = np.concatenate([self._beam_momenta, particles.momentum[rows]]).T.copy()
            mass, pdg_id = np.append(self._beam_masses, masses[rows]), np.append(self._beam_ids, ids[rows])
            status = np.repeat([BEAM, FINAL], [2, len(rows)])
            parents = np.repeat([[-1, -1], [0, 1]], [2, len(rows)], axis=0)
            event = pyhepmc.GenEvent(pyhepmc.Units.GEV, pyhepmc.Units.MM)
            event.from_hepevt(self._written, px, py, pz, energy, mass, pdg_id, status, parents, fortran=False)
            event.run_info, event.weights, event.heavy_ion = self._run, [weight], pyhepmc.GenHeavyIon()
            for name, value in heavy_ion.items():
                setattr(event.heavy_ion, name, value)
            event.attributes["hydro_event"], event.attributes["oversample"] = index, sample
            self._file.write(event)
            self._written += 1

    def __exit__(self, *_: object) -> None:
        self._file.close()
