"""What a HepMC event says beside its hadrons is worked out here: the beams, the weight and the heavy-ion record."""

import contextlib
from functools import partial
from itertools import islice

import numpy as np
import periodictable

from hydrotui_engine.errors import InputError
from hydrotui_engine.events import Event
from hydrotui_engine.formats.hepmc import Beam
from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.initial.library import protons_of
from hydrotui_engine.stages.initial.trento import find_nuclei
from hydrotui_engine.studies.output.remake import Remaker
from hydrotui_engine.studies.runner.tasks import Engine

_ROLES = ("projectile", "target")
_RANKED_EVENTS = 1000  # among which an event's percentile is found, to about 1.5% of its class's width
_MB_PER_FM2 = 10.0


class HepMCRecords:
    """This gives the records of one variant's events. `notes` says what had to be assumed."""

    def __init__(self, remaker: Remaker, variant: str) -> None:
        self._remaker, self._variant, self._physics = remaker, variant, remaker.folder.physics(variant)
        self.notes: list[str] = []
        self.rapidity_shift = self._physics.frame_rapidity
        self._mults, self._weights = np.array(
            [
                (event.initial.get("mult", np.nan), event.weight)
                for event in islice(remaker.folder.events(variant), _RANKED_EVENTS)
            ]
        ).T
        self.beams = self._beams(next(iter(remaker.folder.events(variant))))

    def heavy_ion(self, event: Event) -> dict[str, float]:
        """Return the fields of GenHeavyIon that are known."""
        physics = self._physics
        known = {"impact_parameter": event.initial["b"]} if "b" in event.initial else {}
        if physics.initial.model != "trento":
            return known
        known["sigma_inel_NN"] = _MB_PER_FM2 * physics.collision.sigma_nn
        if "mult" in event.initial:
            known["centrality"] = self._percentile(event.initial["mult"])
        with contextlib.suppress(InputError):  # hadrons that were kept outlast the files and version that made them
            task = partial(_count_nucleons, physics, self._remaker.folder.seed, event.index)
            known |= self._remaker.call(self._variant, physics, task)
        return known

    def _percentile(self, mult: float) -> float:
        """Return the centrality [%] from the event's rank by initial entropy among those of its class."""
        above = self._weights @ ((self._mults > mult) + 0.5 * (self._mults == mult))
        share = above / self._weights.sum() if self._weights.sum() > 0 else 0.5  # weights may have either sign
        low, high = self._physics.collision.centrality
        margin = 0.5 / len(self._mults)
        return float(low + (high - low) * np.clip(share, margin, 1 - margin))

    def _beams(self, event: Event) -> list[Beam]:
        """Return the nuclei that the event was made of, or for a grid from a file those that the study names."""
        physics = self._physics
        if physics.initial.model == "trento":
            sizes = [(event.origin[role]["mass_number"], event.origin[role].get("protons")) for role in _ROLES]
        else:
            names = [getattr(physics.collision, role) for role in _ROLES]
            nuclei = find_nuclei(physics.collision, physics.initial, physics.nuclei)
            sizes = [(each.mass_number, protons_of(name, each)) for name, each in zip(names, nuclei, strict=True)]
            self.notes.append(
                f"The grids come from a file, so the beams are what [collision] says: {'+'.join(names)} at "
                f"{physics.collision.sqrt_s:g} GeV."
            )
        return [Beam(size, protons or self._usual_protons(size)) for size, protons in sizes]

    def _usual_protons(self, mass_number: int) -> int:
        """Return the charge of the isobar that is most abundant in its element, or of one in the stable valley."""
        abundances = {
            each.number: each[mass_number].abundance for each in periodictable.elements if mass_number in each.isotopes
        }
        valley = mass_number / (1.98 + 0.0155 * mass_number ** (2 / 3))  # the minimum of Weizsaecker's formula
        protons = max(abundances, key=lambda z: (abundances[z], -abs(z - valley)), default=round(valley))
        note = f"The nucleus of {mass_number} nucleons states no charge. Its beam is given {protons} protons."
        self.notes += [note] * (note not in self.notes)
        return int(protons)


def _count_nucleons(physics: Physics, seed: int, index: int, engine: Engine) -> dict[str, int]:
    source = engine.source(physics)
    projectile, target = source.participants(seed, index)
    return {"Npart_proj": projectile, "Npart_targ": target, "Ncoll": len(source.binary_collisions(seed, index))}
