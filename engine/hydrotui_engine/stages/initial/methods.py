"""These sentences tell a report's reader what a TRENTo model has beyond round nucleons in built-in nuclei."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hydrotui_engine.physics import Physics


def model_sentences(physics: "Physics") -> Iterator[str]:
    initial = physics.initial
    if initial.q != 1:
        yield "The reduced thickness is raised to a power (Nijs and van der Schee, arXiv:2304.06191)."
    if initial.constituents > 1:
        yield "Each nucleon is made of Gaussian constituents (Moreland, Bernhard and Bass, PRC 101, 024911 (2020))."
    if physics.longitudinal:
        yield (
            "Along the beam, the energy lies in a central fireball and two fragments, with the shapes of TRENTo-3D "
            "(Soeder, Ke, Paquet and Bass, arXiv:2306.08665)."
        )
        yield (
            "The fragments take what the fireball leaves of the participants' energy and longitudinal momentum at each "
            "transverse point, the constraint of Shen and Alzhrani (arXiv:2003.05852)."
        )
        if physics.hydro.baryons:
            yield "Each participant deposits one baryon, whose loss of rapidity has a gamma distribution."
        if physics.collision.rapidity_shift:
            yield "Rapidities are those of the laboratory, in which the nucleon pair moves."
    for name, table in physics.nuclei_in_use.items():
        skin = ", whose neutrons have a diffuseness of their own that gives the skin" if table.skin else ""
        yield f"{name} is a Woods-Saxon density with the study's own parameters{skin}."
