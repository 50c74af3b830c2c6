"""This module loads the equation of state that a study's `eos` key names."""

from functools import lru_cache
from pathlib import Path

from hydrotui_engine.eos.conformal import DenseConformal, conformal
from hydrotui_engine.eos.dense import DenseEquationOfState
from hydrotui_engine.eos.dense_hotqcd import DenseHotQcd
from hydrotui_engine.eos.equation import EquationOfState
from hydrotui_engine.eos.hotqcd import hotqcd
from hydrotui_engine.eos.neos import Neos
from hydrotui_engine.eos.user_table import read_table
from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.neos import NEOS_NAME, neos_files
from hydrotui_engine.hadrons.gas import HadronGas
from hydrotui_engine.hadrons.table import hadron_table

BUILT_IN = {"hotqcd": hotqcd, "conformal": conformal}
TOLERATED_MISMATCH = 0.01  # in the energy density at freeze-out

Stamps = tuple[tuple[int, int, int], ...]


def load_eos(name: str | Path) -> EquationOfState:
    """Return a built-in equation of state by name, or a table by path. A file is read again when it changes."""
    return _load(str(name), _stamps(name))


def load_dense_eos(name: str | Path) -> DenseEquationOfState:
    """Return an equation of state with net baryons: a built-in one by name, or a folder of NEOS tables by path."""
    return _load_dense(str(name), _stamps(name))


def _stamps(name: str | Path) -> Stamps | None:
    """Return what changes when the files do, or None for a built-in equation of state."""
    if name in BUILT_IN:
        return None
    try:
        statuses = [Path(name).stat(), *(path.stat() for path in neos_files(Path(name)) if path.exists())]
    except (OSError, ValueError):
        raise InputError(
            f'There is no equation of state {name}. Use "hotqcd", "conformal" or the path of a table.'
        ) from None
    return tuple((status.st_ino, status.st_mtime_ns, status.st_size) for status in statuses)


@lru_cache(maxsize=16)
def _load(name: str, stamps: Stamps | None) -> EquationOfState:
    if stamps is None:
        return BUILT_IN[name]()
    if Path(name).is_dir():
        return _load_dense(name, stamps).at_zero_density
    _refuse_part_of_neos(Path(name))
    return read_table(Path(name))


@lru_cache(maxsize=4)
def _load_dense(name: str, stamps: Stamps | None) -> DenseEquationOfState:
    if stamps is None:
        return DenseHotQcd(load_eos(name)) if name == "hotqcd" else DenseConformal()
    if Path(name).is_dir():
        return Neos(Path(name))
    _refuse_part_of_neos(Path(name))
    raise InputError(
        f'{name} is a single table, which has no net baryon density. With hydro.baryons, use "hotqcd" or a folder '
        "of MUSIC's NEOS tables."
    )


def _refuse_part_of_neos(path: Path) -> None:
    if NEOS_NAME.fullmatch(path.name):
        raise InputError(f"{path} is one of MUSIC's NEOS tables. Name the folder that holds them all.")
    if path.name.endswith((".tar", ".tar.gz", ".tgz")):
        raise InputError(f"{path} is an archive. Unpack it, and name the table or the folder of NEOS tables in it.")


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
