"""Profiles are what an initial-state model hands on."""

from dataclasses import dataclass, field
from typing import Any, Literal

ProfileQuantity = Literal["energy", "entropy", "tau_energy", "stress_energy"]


@dataclass(frozen=True)
class Profiles:
    """These are the profiles of a batch of events, on the device and on the hydro's step.

    `values[event, row, column]` is the point value at x = x_first + column step, y = y_first + row step. The
    shape and the origin follow from the settings alone, never from which events share the batch. A model with a
    rapidity axis gives `values[event, plane, row, column]`, at the hydro's `eta_step` about eta_s = 0.
    """

    values: Any  # a device array of reals
    step: float  # fm
    x_first: float  # fm
    y_first: float  # fm
    # "energy" is e [GeV/fm^3]. Otherwise norm * value is tau0 s [1/fm^2] for "entropy", and tau e [GeV/fm^2] for
    # "tau_energy". For "stress_energy" it is e, and the norm scales the stresses too.
    quantity: ProfileQuantity
    properties: list[dict[str, float]] = field(default_factory=list)  # of each event: b, npart, mult, ecc2, ...
    # Indexed as the values, and never scaled by the norm: tau n [1/fm^2] for "tau_energy", and otherwise n [1/fm^3].
    baryon_density: Any | None = None
    motion: Any | None = None  # of "stress_energy", with a last axis of `fluid.MOTION`
    conformal: bool = False  # its pressure is e / 3, and not that of the hydro's equation of state
