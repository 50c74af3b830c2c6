"""Write the figures and the initial profiles that the benchmark's tasks give to a solver."""

import io
import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from hydrotui.evals.suite.figures.damped_oscillation import reference as oscillation
from hydrotui.evals.suite.figures.error_bars import reference as ratios
from hydrotui.evals.suite.figures.temperature_map import reference as fireball
from hydrotui.evals.suite.figures.three_spectra import reference as spectra
from hydrotui.evals.suite.figures.twin_axes import reference as solid
from hydrotui.evals.suite.heavy_ion.net_baryons import reference as baryons
from hydrotui.evals.suite.olympiad.self_heating_bead import reference as bead
from hydrotui.evals.suite.plots import BLUE, ORANGE, Scale
from hydrotui.evals.task import FILES, SUITE
from hydrotui_engine.calibration.trained import read_emulator

_WIDTH, _HEIGHT = 960, 660  # pixels
_FRAME = (100.49, 70.51, 740, 530)  # left, bottom, width, height: just short of where a line snaps to the next pixel
_PROFILE_STEP = 0.4  # fm
_PROFILES = {  # the integral of each task's Gaussian, and its widths in x and y [fm]
    "cascade": (3000, 2.6, 2.6),
    "entropy": (1200, 2.0, 2.0),
    "feed_down": (1500, 2.1, 2.1),
    "forward_rapidity": (500, 1.5, 1.5),
    "free_streaming": (500, 2.0, 2.0),
    "freeze_out": (1800, 2.2, 2.2),
    "lost_settings": (1100, 1.9, 1.9),
    "mass_ordering": (2200, 1.8, 2.6),
    "shear_viscosity": (1500, 1.7, 2.5),
}


def write_profile(path: Path, total: float, width_x: float, width_y: float) -> None:
    """Write a Gaussian, cut at 10^-4 of its peak."""
    half = math.ceil(4.3 * max(width_x, width_y) / _PROFILE_STEP)
    axis = _PROFILE_STEP * np.arange(-half, half + 1)
    shape = np.exp(-0.5 * ((axis / width_x) ** 2 + (axis[:, None] / width_y) ** 2))
    np.savetxt(path, np.where(shape > 1e-4, shape, 0.0) * total / (2 * np.pi * width_x * width_y), fmt="%.4g")


def write_baryon_rich(path: Path) -> None:
    """Write a table of cells with a flat-topped entropy density, and one ratio s / n_B everywhere."""
    axis = 0.5 * np.arange(-18, 19)
    x, y = (each.ravel() for each in np.meshgrid(axis, axis))
    entropy = 45 * np.exp(-0.5 * (np.hypot(x, y) / 3.6) ** 4)
    entropy[entropy < 0.01] = 0
    cells = np.column_stack([x, y, entropy, entropy / baryons.ENTROPY_PER_BARYON])
    np.savetxt(path, cells, fmt="%.5g", header="x y s n")


def write_oxygen_emulator(path: Path) -> None:
    """Write the part of the shipped tune's emulator that is for O+O."""
    whole = read_emulator(Path(__file__).parents[1] / "examples" / "global-2026")
    oxygen = {"targets": whole.targets_of("OO5360"), "systems": {"OO5360": whole.systems["OO5360"]}}
    path.write_text(whole.model_copy(update=oxygen).model_dump_json() + "\n")


def new_axes(x: Scale, y: Scale, *, grid: bool = True) -> Axes:
    left, bottom, width, height = _FRAME
    figure = Figure(figsize=(_WIDTH / 100, _HEIGHT / 100), dpi=100)
    axes = figure.add_axes((left / _WIDTH, bottom / _HEIGHT, width / _WIDTH, height / _HEIGHT))
    axes.set_xscale("log" if x.log else "linear")
    axes.set_xlim(x.low, x.high)
    axes.set_xlabel(x.label, fontsize=13)
    set_vertical(axes, y)
    if grid:
        axes.set_axisbelow(True)
        axes.grid(which="major", color="0.78")
        axes.grid(which="minor", color="0.92")
    return axes


def set_vertical(axes: Axes, y: Scale, colour: str = "black") -> None:
    axes.set_yscale("log" if y.log else "linear")
    axes.set_ylim(y.low, y.high)
    axes.set_ylabel(y.label, fontsize=13, color=colour)
    axes.minorticks_on()
    axes.tick_params(which="both", labelsize=12)


def add_legend(axes: Axes) -> None:
    """Put the legend above the frame, where it hides no data."""
    axes.figure.legend(loc="upper center", ncols=3, frameon=False, fontsize=13)


def save(axes: Axes, path: Path) -> None:
    """Save the figure with a palette, to keep it small, and without metadata."""
    figure, raw = axes.get_figure(root=True), io.BytesIO()
    assert figure is not None
    figure.savefig(raw, format="raw", dpi=100)
    picture = Image.frombytes("RGBA", (_WIDTH, _HEIGHT), raw.getvalue()).convert("RGB")
    picture.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(path, optimize=True)


def draw_oscillation() -> None:
    axes, time = new_axes(oscillation.TIME, oscillation.ANGLE), np.linspace(0, 20, 1000)
    axes.plot(time, oscillation.deflection(time), color=BLUE, linewidth=2)
    save(axes, oscillation.FIGURE)


def draw_ratios() -> None:
    axes = new_axes(ratios.ENERGY, ratios.RATIO)
    for name, data, colour, marker in [("North", ratios.NORTH, BLUE, "o"), ("South", ratios.SOUTH, ORANGE, "s")]:
        energy, ratio, *errors = data.T
        axes.errorbar(energy, ratio, errors, fmt=marker, color=colour, markersize=7, capsize=5, label=name)
    add_legend(axes)
    save(axes, ratios.FIGURE)


def draw_fireball() -> None:
    axes = new_axes(fireball.X, fireball.Y, grid=False)
    x, y = np.meshgrid(np.linspace(-8, 8, 321), np.linspace(-6, 6, 241))
    bands = axes.contourf(x, y, fireball.temperature_at(x, y), fireball.LEVELS, cmap="turbo")
    bar = axes.figure.colorbar(bands, cax=axes.inset_axes((1.025, 0, 0.04, 1)), ticks=fireball.LEVELS[::2].tolist())
    bar.set_label(fireball.TEMPERATURE.label, fontsize=13)
    bar.ax.tick_params(labelsize=12)
    save(axes, fireball.FIGURE)


def draw_spectra() -> None:
    axes, momentum = new_axes(spectra.MOMENTUM, spectra.YIELD), np.linspace(0, 4, 400)
    for species, colour in spectra.COLOURS.items():
        axes.plot(momentum, spectra.spectrum(species, momentum), color=colour, linewidth=2, label=f"Species {species}")
    add_legend(axes)
    save(axes, spectra.FIGURE)


def draw_solid() -> None:
    left, temperature = new_axes(solid.TEMPERATURE, solid.HEAT), np.linspace(50, 300, 800)
    right = left.twinx()
    set_vertical(left, solid.HEAT, BLUE)
    set_vertical(right, solid.RESISTIVITY, ORANGE)
    left.plot(temperature, solid.heat_at(temperature), color=BLUE, linewidth=2, label="Heat capacity")
    right.plot(temperature, solid.resistivity_at(temperature), color=ORANGE, linewidth=2, label="Resistivity")
    add_legend(left)
    save(left, solid.FIGURE)


def draw_bead() -> None:
    axes, temperatures = new_axes(bead.CURRENT, bead.VOLTAGE), bead.ROOM + np.geomspace(0.05, 250, 600)
    current, voltage = np.transpose([bead.steady_state(each, *bead.SHOWN) for each in temperatures])
    axes.plot(1e3 * current, voltage, color=BLUE, linewidth=2)
    ticks = [2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18, 20]
    axes.set_yticks(ticks, [str(tick) for tick in ticks])
    save(axes, bead.FIGURE)


if __name__ == "__main__":
    for task, shape in _PROFILES.items():
        write_profile(SUITE / "heavy_ion" / task / FILES / "profile.dat", *shape)
    write_baryon_rich(SUITE / "heavy_ion" / "net_baryons" / FILES / "profile.dat")
    write_oxygen_emulator(SUITE / "heavy_ion" / "what_if" / FILES / "emulator.json")
    for draw in (draw_oscillation, draw_ratios, draw_fireball, draw_spectra, draw_solid, draw_bead):
        draw()
