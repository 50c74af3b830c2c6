"""Initial states are read from a file here, and handed on at the hydro's steps."""

import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.grid import Grid, Layout
from hydrotui_engine.formats.grids import GridFile
from hydrotui_engine.machine.files import sha256_of
from hydrotui_engine.stages.initial.geometry import profile_properties
from hydrotui_engine.stages.initial.matching import matched
from hydrotui_engine.stages.initial.resampling import Resampled, planes_of, resample, stride
from hydrotui_engine.stages.initial.settings import InitialSettings
from hydrotui_engine.states.profiles import ProfileQuantity, Profiles

if TYPE_CHECKING:
    from hydrotui_engine.kernels.device import Device

_MEANINGS = {
    "energy": "an energy density (GeV/fm^3)",
    "entropy": "an entropy density (1/fm^3)",
    "tau_energy": "tau e (GeV/fm^2)",
    "stress_energy": "a full T^{mu nu}",
}


class FileEvents:
    """These are the events of `initial.path`. Event k of a study is the file's event k modulo their number."""

    def __init__(self, initial: InitialSettings) -> None:
        assert initial.path is not None
        self.path, self.rows = Path(initial.path), initial.rows
        self._file = GridFile(self.path, Layout(initial.rows, initial.axes, initial.columns))
        (self._stated,) = self._file.read([0])
        self.quantity = self._quantity(initial.quantity)
        self.step = self._spacing("step", initial.step, self._stated.step, "points in fm")
        self.eta_step = None
        if self._stated.values.ndim == 3:
            self.eta_step = self._spacing("eta_step", initial.eta_step, self._stated.eta_step, "planes in eta_s")
        elif initial.eta_step is not None:
            raise InputError(
                f"initial.eta_step has no meaning for {self.path}, which is read as one plane. Remove it; or, for a "
                "block with planes in eta_s, give their order in initial.axes."
            )
        (self.first,) = self.read([0])

    def __len__(self) -> int:
        return len(self._file)

    def read(self, indices: Iterable[int]) -> Iterator[Grid]:
        """Yield these events of a study, each with its steps."""
        numbers = [index % len(self) for index in indices]
        for number, grid in zip(numbers, self._file.read(numbers), strict=True):
            if _frame(grid) != _frame(self._stated):
                raise InputError(
                    f"{self.path}: its event {number} has another grid, layout or tau than its first. Put such events "
                    "in different files."
                )
            yield replace(grid, step=self.step, eta_step=self.eta_step)

    def mean_mult(self) -> float:
        """Return the mean integral at eta_s = 0. It reads, and so checks, every event."""
        return float(np.mean([self.midplane(grid).sum() for grid in self.read(range(len(self)))])) * self.step**2

    def midplane(self, grid: Grid) -> NDArray[np.float64]:
        """Return an event's values[y, x] at eta_s = 0, on its own points."""
        if grid.values.ndim == 2:
            return grid.values
        planes = planes_of(grid)
        values = resample(replace(grid, baryon_density=None), self.step).values
        if not (planes[0] <= 0 <= planes[-1] and values.any()):
            raise InputError(
                f"{self.path} has no matter at eta_s = 0. Its planes span {planes[0]:g} to {planes[-1]:g}."
            )
        return values

    def warnings(self) -> list[str]:
        """Return a warning for each setting that disagrees with the header that TRENTo wrote."""
        stated = self.first.header.get("mult", 0.0)
        if not stated > 0:
            return []
        found, implied = [], math.sqrt(stated / self.midplane(self.first).sum())
        # TRENTo-3D's mult is that of one plane, which may lie beside eta_s = 0.
        if not math.isclose(implied, self.step, rel_tol=0.1 if self.eta_step else 1e-3):
            found.append(
                f"initial.step is {self.step:g} fm, but the mult in the header of {self.path} implies "
                f"{implied:.4g} fm. Correct it, unless you mean to stretch the event."
            )
        if self.quantity == "energy":
            found.append(
                f"{self.path} is a TRENTo event, read as an energy density in GeV/fm^3 because of quantity = "
                '"energy". TRENTo\'s reduced thickness is usually taken as "entropy".'
            )
        return found

    def _quantity(self, given: ProfileQuantity | None) -> ProfileQuantity:
        stated = self._stated.quantity
        if stated not in (None, given):
            raise InputError(f'{self.path} holds {_MEANINGS[str(stated)]}. Set initial.quantity = "{stated}".')
        if given == "stress_energy" and stated is None:
            raise InputError(
                f'{self.path} lacks the header of a full T^{{mu nu}}, such as "# dummy 1 etamax= 1 xmax= 200 ymax= 200 '
                'deta= 0 dx= 0.17 dy= 0.17". Give the file as IP-Glasma or KoMPoST wrote it.'
            )
        if given is None and "mult" not in self._stated.header:
            raise InputError(
                f'{self.path} does not say what it holds. Set initial.quantity to "energy" (GeV/fm^3), "entropy" '
                '(1/fm^3) or "tau_energy" (GeV/fm^2).'
            )
        return given or "entropy"

    def _spacing(self, key: str, given: float | None, stated: float | None, between: str) -> float:
        if stated is None and given is None:
            raise InputError(f"{self.path} does not say the distance between its {between}. Set initial.{key}.")
        if stated is not None and not 0.001 <= stated <= 2:
            raise InputError(f"{self.path} has {stated:g} between its {between}, outside 0.001 to 2. Check its units.")
        if stated and given and not math.isclose(stated, given, rel_tol=1e-3):
            raise InputError(f"{self.path} has {stated:g} between its {between}, not {given:g}. Remove initial.{key}.")
        return float(stated or given or 0)


def _frame(grid: Grid) -> tuple[object, ...]:
    """Return all that the events of one batch must share."""
    kind = grid.quantity, grid.conformal, grid.baryon_density is None
    return grid.values.shape, grid.step, grid.eta_step, grid.centre, round(grid.tau or 0, 3), *kind


class FileSource:
    """This source gives the grids of a file as initial states. It ignores the seed.

    With no `eta_step`, which is the hydro's, a file with planes gives that at eta_s = 0.
    """

    def __init__(self, initial: InitialSettings, step: float, device: "Device", eta_step: float | None = None) -> None:
        self._events, self._steps, self._device = FileEvents(initial), (step, eta_step), device
        self._measured: dict[int, dict[str, float]] = {}
        self._resampled = functools.lru_cache(maxsize=1)(self._resample)  # a file often has a single event
        self.mean_mult = functools.cache(self._events.mean_mult)

    def profiles(self, seed: int, indices: Sequence[int]) -> Profiles:
        events = self._events
        grids = [self._resampled(index % len(events)) for index in indices]

        def stacked(name: str) -> Any:
            arrays = [getattr(grid, name) for grid in grids]
            return None if arrays[0] is None else self._device.upload(np.stack(arrays))

        placed = stacked("values"), self._steps[0], grids[0].x_first, grids[0].y_first
        moving = {"motion": stacked("motion"), "conformal": events.first.conformal}
        properties = self.properties(seed, indices)
        return Profiles(*placed, events.quantity, properties, baryon_density=stacked("baryon_density"), **moving)

    def properties(self, seed: int, indices: Sequence[int]) -> list[dict[str, float]]:
        events = self._events
        numbers = [index % len(events) for index in indices]
        new = sorted(set(numbers) - self._measured.keys())
        for number, grid in zip(new, events.read(new), strict=True):
            self._measured[number] = profile_properties(events.midplane(grid), events.step)
        return [dict(self._measured[number]) for number in numbers]

    def binary_collisions(self, seed: int, index: int) -> NDArray[np.float64]:
        raise self._no_nucleons()

    def participants(self, seed: int, index: int) -> tuple[int, int]:
        raise self._no_nucleons()

    def describe(self) -> dict[str, Any]:
        events = self._events
        stated = {"eta_step": events.eta_step, "tau": events.first.tau}
        return {
            "model": "file",
            "path": str(events.path),
            "sha256": sha256_of(events.path),
            "events": len(events),
            "step": events.step,
            "rows": events.rows,
            "quantity": events.quantity,
            "interpolated": stride(events.step, self._steps[0]) is None,
        } | {name: value for name, value in stated.items() if value}

    def _resample(self, number: int) -> Resampled:
        (grid,) = self._events.read([number])
        return (resample if grid.motion is None else matched)(grid, *self._steps)

    def _no_nucleons(self) -> InputError:
        return InputError(f'{self._events.path} is a grid, with no nucleons. Their collisions need model = "trento".')
