"""This module loads the equation of state that a study's `eos` key names."""

from functools import lru_cache
from pathlib import Path

from hydrotui_engine.eos.conformal import DenseConformal, conformal
from hydrotui_engine.eos.dense import DenseEquationOfState
from hydrotui_engine.eos.dense_hotqcd import DenseHotQcd
from hydrotui_engine.eos.equation import EquationOfState
from hydrotui_engine.eos.hotqcd import hotqcd
from hydrotui_engine.eos.user_table import read_table
from hydrotui_engine.errors import InputError
from hydrotui_engine.hadrons.gas import HadronGas
from hydrotui_engine.hadrons.table import hadron_table

BUILT_IN = {"hotqcd": hotqcd, "conformal": conformal}
TOLERATED_MISMATCH = 0.01  # in the energy density at freeze-out


def load_eos(name: str | Path) -> EquationOfState:
    """Return a built-in equation of state by name, or a table by path. A file is read again when it changes."""
    if name in BUILT_IN:
        return _load(str(name), None)
    try:
        status = Path(name).stat()
    except (OSError, ValueError):
        raise InputError(
            f'There is no equation of state {name}. Use "hotqcd", "conformal" or the path of a table.'
        ) from None
    return _load(str(name), (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=16)
def _load(name: str, stamp: tuple[int, int, int] | None) -> EquationOfState:
    return BUILT_IN[name]() if stamp is None else read_table(Path(name))


@lru_cache(maxsize=4)
def load_dense_eos(name: str | Path) -> DenseEquationOfState:
    """Return an equation of state with net baryons."""
    if name == "hotqcd":
        return DenseHotQcd(load_eos(name))
    if name == "conformal":
        return DenseConformal()
    raise InputError(f'{name} has no net baryon density. With hydro.baryons, use "hotqcd".')


def hadron_gas_mismatch(eos: EquationOfState, temperature: float) -> str | None:
    """Return a warning if hadrons made at this temperature [GeV] would not carry the fluid's energy."""
    fluid = float(eos.energy_at_temperature(temperature))
    gas = HadronGas(temperature).energy_density
    if abs(gas / fluid - 1) <= TOLERATED_MISMATCH:
        return None
    remedy = "A lower freezeout.temperature" if eos.name == "hotqcd" else 'hydro.eos = "hotqcd"'
    return (
        f"At freeze-out (T = {temperature:g} GeV) the equation of state {eos.name} has e = {fluid:.4g} "
        f"GeV/fm^3, and the gas of the hadron table {hadron_table().name} has {gas:.4g}. The hadrons will "
        f"carry {abs(gas / fluid - 1):.1%} {'more' if gas > fluid else 'less'} energy than the fluid, "
        f"and yields are off by about as much. {remedy} conserves energy."
    )
