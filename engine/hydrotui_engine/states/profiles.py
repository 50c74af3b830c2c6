"""What an initial-state model hands to the hydro."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Profiles:
    """The transverse profiles of a batch of events at eta_s = 0, on the device and on the hydro's step.

    `values[event, row, column]` is the point value at x = x_first + column step, y = y_first + row step. The
    shape and the origin follow from the settings alone, never from which events share the batch.
    """

    values: Any  # a device array of reals
    step: float  # fm
    x_first: float  # fm
    y_first: float  # fm
    # "energy": e [GeV/fm^3]. "entropy": T_R, or a file's values, with tau0 s = norm * value.
    quantity: Literal["energy", "entropy"]
    properties: list[dict[str, float]]  # of each event: b, npart, mult, ecc2, ...
