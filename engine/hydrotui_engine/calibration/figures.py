"""The figures of a calibration. One that shows a posterior says so in its title if that is not valid."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import corner
import numpy as np

from hydrotui_engine.calibration.fitting import Fit
from hydrotui_engine.calibration.outcome import CREDIBLE, Outcome, Point
from hydrotui_engine.calibration.sensitivity import sensitivities
from hydrotui_engine.observables.acceptance import Array
from hydrotui_engine.observables.registry import OBSERVABLES
from hydrotui_engine.reporting.rounding import with_unit
from hydrotui_engine.reporting.style import PAGE_WIDTH, colour, drawing, literal
from hydrotui_engine.stages.hydro.settings import HydroSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = 4
_BAND_SAMPLES = 500
_HOTTEST = 0.35  # GeV: data say little of the viscosities above it


def draw_figures(fit: Fit, outcome: Outcome, folder: Path) -> dict[str, str]:
    """Draw every figure, and return each one's stem with the system that it shows, if just one."""
    doubt = "" if outcome.valid else "NOT VALID: "
    stems: dict[str, str] = {}
    for number, system in enumerate(fit.training, 1):
        stems |= dict.fromkeys((f"data-{number}", f"held-out-{number}"), system)
        points = [each for each in outcome.points if each.data.system == system]
        _beside_data(fit, points, folder / f"data-{number}", doubt + system)
        _held_out(fit, system, folder / f"held-out-{number}")
    _corner(fit, folder / "corner", f"{doubt}posterior")
    _chain(fit, folder / "chain")
    _sensitivity(fit, folder / "sensitivity")
    stems |= dict.fromkeys(("corner", "chain", "sensitivity"), "")
    if any(name.startswith(("hydro.shear.", "hydro.bulk.")) for name in fit.box):
        _viscosities(fit, folder / "viscosities", f"{doubt}viscosities")
        stems["viscosities"] = ""
    return stems


def viscosity_curves(hydro: HydroSettings, names: Sequence[str], points: Array, temperatures: Array) -> Array:
    """Return eta/s and zeta/s at these points of the parameters: (viscosity, point, temperature)."""
    curves = np.zeros((2, len(points), len(temperatures)))
    for row, point in enumerate(points.tolist()):
        tables = {}
        for table in ("shear", "bulk"):
            own = (each for each in zip(names, point, strict=True) if each[0].startswith(f"hydro.{table}."))
            changes = {name.rpartition(".")[2]: value for name, value in own}
            tables[table] = getattr(hydro, table) and getattr(hydro, table).model_copy(update=changes)
        curves[0, row] = [*map(tables["shear"].eta_over_s, temperatures)]
        curves[1, row] = [*map(tables["bulk"].zeta_over_s, temperatures)] if tables["bulk"] else 0
    return curves


def _height(panels: int, each: float) -> float:
    return 0.7 + each * math.ceil(panels / _COLUMNS)


def _cells(figure: "Figure", count: int) -> Iterator[Any]:
    grid = figure.add_gridspec(math.ceil(count / _COLUMNS), min(count, _COLUMNS))
    return (grid[divmod(place, _COLUMNS)] for place in range(count))


def _label(observable: str) -> str:
    description = OBSERVABLES[observable].description
    return with_unit(description.label, description.unit)


def _short(parameter: str) -> str:
    return literal(parameter.removeprefix("hydro.").removeprefix("initial."))


def _legend(figure: "Figure") -> None:
    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=len(entries))


def _beside_data(fit: Fit, points: Sequence[Point], stem: Path, title: str) -> None:
    emulator, random = fit.emulator, np.random.default_rng(0)
    values, errors = emulator.predict(fit.chain.samples[:_BAND_SAMPLES])
    bands = np.percentile(values + errors * random.standard_normal(values.shape), CREDIBLE, axis=0)
    names = list(dict.fromkeys(each.data.observable for each in points))
    with drawing(stem, _height(len(names), 1.9), title) as figure:
        for name, cell in zip(names, _cells(figure, len(names)), strict=True):
            own = sorted((each for each in points if each.data.observable == name), key=lambda x: x.data.centrality)
            above, below = cell.subgridspec(2, 1, height_ratios=(2, 1), hspace=0).subplots(sharex=True)
            x, data, error = np.array([(np.mean(p.data.centrality), p.data.value, p.data.error) for p in own]).T
            band = bands[:, [emulator.targets.index(each.data) for each in own]]
            direct = np.array([(each.direct.value, each.direct.error) for each in own if each.direct]).T
            for axes, unit in ((above, np.ones(len(x))), (below, data)):
                axes.fill_between(x, *band / unit, color=colour(5), alpha=0.45, lw=0, label="posterior, emulated (90%)")
                if direct.size:
                    value, spread = direct / unit
                    axes.errorbar(
                        x, value, spread, color=colour(1), elinewidth=0.6, label="direct run at the best point"
                    )
                axes.errorbar(x, data / unit, error / unit, fmt="o", ms=2.2, color="k", elinewidth=0.6, label="data")
            above.set_ylabel(_label(name))
            below.set(xlabel="centrality [%]", ylabel="ratio")
        _legend(figure)


def _held_out(fit: Fit, system: str, stem: Path) -> None:
    training, targets = fit.training[system], fit.calibration.targets_of(system)
    names, pulls = np.array([each.observable for each in targets]), fit.held_out_pulls(system)
    centre, distinct = training.values.mean(axis=0), list(dict.fromkeys(names.tolist()))
    title = f"{system}: change from the design's mean [%], at points held out"
    with drawing(stem, _height(len(distinct) + 1, 1.6), title) as figure:
        *panels, last = map(figure.add_subplot, _cells(figure, len(distinct) + 1))
        for name, axes in zip(distinct, panels, strict=True):
            both, scale = (training.values, fit.held_out[system].values), 100 / OBSERVABLES[name].root
            run, emulated = (scale * (each - centre)[:, names == name] for each in both)
            axes.axline((0, 0), slope=1, color="k", lw=0.6)
            axes.plot(run.ravel(), emulated.ravel(), ".", ms=1.5, color=colour(0), rasterized=True)
            rms = np.sqrt(np.mean(pulls[:, names == name] ** 2))
            axes.set(xlabel="run", ylabel="emulated")
            axes.set_title(f"{OBSERVABLES[name].description.label}, pulls {rms:.2f}", fontsize=8)
        edges = np.linspace(-5, 5, 41)
        last.hist(pulls.ravel().clip(-5, 5), edges.tolist(), density=True, color=colour(5))
        last.plot(edges, np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi), color="k", lw=0.8)
        last.set(xlabel="pull", yticks=[])


def _corner(fit: Fit, stem: Path, title: str) -> None:
    count = len(fit.box)
    with drawing(stem, PAGE_WIDTH, title) as figure:
        figure.set_layout_engine(None)  # corner places its own axes
        size = 9 if count < 6 else 6
        corner.corner(
            fit.chain.samples,
            fig=figure,
            range=list(fit.priors.values()),
            labels=[_short(name).replace(".", "\n") for name in fit.box],
            label_kwargs={"fontsize": size},
            labelpad=0.02 * count,
            truths=list(fit.best.values()),
            truth_color=colour(1),
            color=colour(0),
            levels=(0.68, 0.9),
            smooth=1.0,
            bins=25,
            max_n_ticks=3,
            plot_datapoints=False,
            plot_density=False,
            fill_contours=True,
            contour_kwargs={"linewidths": 0.5},
            quiet=True,
        )
        for axes in figure.axes:
            axes.tick_params(labelsize=size - 1, length=2)
            for line in axes.lines:
                line.set(linewidth=0.5, markersize=2)
        figure.subplots_adjust(left=0.12, bottom=0.12, top=0.94)


def _chain(fit: Fit, stem: Path) -> None:
    trace = fit.chain.trace
    with drawing(stem, _height(len(fit.box), 1.3), "the walkers: their median and 90%") as figure:
        steps = np.arange(0, len(trace), max(len(trace) // 500, 1))
        for k, (name, cell) in enumerate(zip(fit.box, _cells(figure, len(fit.box)), strict=True)):
            axes, (low, median, high) = figure.add_subplot(cell), trace[steps, :, k].T
            axes.axvspan(0, len(trace) - fit.chain.steps, color="0.9", label="discarded")
            axes.fill_between(steps, low, high, color=colour(5), lw=0)
            axes.plot(steps, median, color=colour(0), lw=0.6)
            axes.set(xlabel="step", ylabel=_short(name), ylim=fit.priors[name])
        _legend(figure)


def _viscosities(fit: Fit, stem: Path, title: str) -> None:
    physics = next(iter(fit.calibration.at(fit.best).values()))[0]
    temperatures = np.linspace(physics.switching_temperature, _HOTTEST, 200)
    low, high = np.array(list(fit.priors.values())).T
    prior = np.random.default_rng(0).uniform(low, high, (_BAND_SAMPLES, len(fit.box)))
    sets = prior, fit.chain.samples[:_BAND_SAMPLES], fit.emulator.row(fit.best)
    curves = [viscosity_curves(physics.hydro, list(fit.box), each, temperatures) for each in sets]
    with drawing(stem, 3.0, title) as figure:
        for k, label in enumerate([r"$\eta/s$", r"$\zeta/s$"][: 2 if physics.hydro.bulk else 1]):
            axes = figure.add_subplot(1, 2 if physics.hydro.bulk else 1, k + 1)
            for each, shade, name in zip(curves, ("0.88", colour(5)), ("prior (90%)", "posterior (90%)"), strict=False):
                axes.fill_between(
                    temperatures, *np.percentile(each[k], CREDIBLE, axis=0), color=shade, lw=0, label=name
                )
            axes.plot(temperatures, np.median(curves[1][k], axis=0), color=colour(0), label="median")
            axes.plot(temperatures, curves[2][k, 0], "--", color=colour(1), label="best point")
            axes.set(xlabel="$T$ [GeV]", ylabel=label, xlim=temperatures[[0, -1]], ylim=(0, None))
        _legend(figure)


def _sensitivity(fit: Fit, stem: Path) -> None:
    from matplotlib.colors import SymLogNorm

    found = sensitivities(fit.posterior, fit.emulator.row(fit.best)[0])
    table, several = np.array(list(found.values())), len(fit.training) > 1
    title = "change across each prior, in the observable's errors"
    with drawing(stem, 1.6 + 0.19 * len(table), title) as figure:
        axes, most = figure.add_subplot(), max(np.abs(table).max(), 10)
        axes.imshow(table, cmap="RdBu_r", norm=SymLogNorm(2, vmin=-2 * most, vmax=2 * most), aspect="auto")
        for (row, column), value in np.ndenumerate(table):
            ink = "w" if abs(value) > most / 2 else "k"
            axes.text(column, row, f"{value:+z.1f}", ha="center", va="center", fontsize=7, color=ink)
        axes.set_xticks(range(len(fit.box)), map(_short, fit.box), rotation=35, ha="right")
        labels = (f"{literal(system)}  " * several + OBSERVABLES[name].description.label for system, name in found)
        axes.set_yticks(range(len(table)), list(labels))
        axes.tick_params(length=0)
