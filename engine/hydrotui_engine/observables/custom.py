"""Observables of a user's own: small Python functions of one event, in the files of `analysis.custom`."""

import os
import sys
import traceback
import types
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from hydrotui_engine.accumulators import ACCUMULATORS
from hydrotui_engine.config.limits import read_bounded
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine import sandbox
from hydrotui_engine.machine.approvals import may_run
from hydrotui_engine.moments import FLOW, HARMONICS, Moments
from hydrotui_engine.observables.acceptance import ALL_PT, IDENTIFIED, Array
from hydrotui_engine.observables.batch import EventBatch
from hydrotui_engine.observables.correlations import Selection, q_vector, within
from hydrotui_engine.observables.custom_process import CustomProcess
from hydrotui_engine.observables.definition import Observable
from hydrotui_engine.observables.estimates import Description
from hydrotui_engine.observables.registry import OBSERVABLES
from hydrotui_engine.observables.resampling import Mean
from hydrotui_engine.observables.settings import Analysis

_MODULE = "<run_path>"  # the __name__ of a file of observables while it runs, as under runpy
_LOADED = TypeAdapter(list[tuple[int, str, Description]])
Columns = list[float] | str  # the numbers of one event, or the reason that its record cannot give them
_COLUMNS, _NUMBERS = TypeAdapter[Columns](Columns), TypeAdapter(list[float])
_running: ContextVar[str] = ContextVar("running", default="")  # the file whose code this thread is in
_processes: weakref.WeakValueDictionary[tuple[str, ...], CustomProcess] = weakref.WeakValueDictionary()


class _NoHadronsError(Exception):
    """The function needs hadrons that the event cannot have, such as those of an initial state alone."""


class _NoSpectraError(InputError):
    """The function needs sums that are stored only on request."""

    def __init__(self, what: str, otherwise: str = "") -> None:
        super().__init__(f'{what} needs the spectra. Run the study with output.sums = ["spectra"]{otherwise}.')


class Hadrons:
    """The hadrons of one event under some cuts. An average over none is NaN, which leaves the event out."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection

    @property
    def count(self) -> float:
        """Their number is per collision; for a species, per unit of rapidity."""
        return float(self._selection.count[0])

    @property
    def mean_pt(self) -> float:
        """Their mean pT is in GeV."""
        return float(self._selection.pt[0]) / (self.count or np.nan)

    def flow(self, n: int) -> complex:
        """Return the mean of exp(i n phi). Its square holds self-correlations: for that, use `flow_squared`."""
        return complex(q_vector(self._selection.powers[0], self._harmonic(n))[0]) / (self.count or np.nan)

    def flow_squared(self, n: int) -> float:
        """Return v_n^2, the mean of cos n(phi_i - phi_j) over pairs of distinct hadrons."""
        pairs = float(self._selection.pairs()[0])
        return float(self._selection.pairs(self._harmonic(n))[0]) / (pairs or np.nan)

    def _harmonic(self, n: int) -> int:
        if n not in HARMONICS:
            raise InputError(f"harmonics {HARMONICS[0]} to {HARMONICS[-1]} are kept, and {n} is not one")
        if self._selection.powers[0].shape[-1] <= FLOW:
            raise _NoSpectraError("the flow of this species")
        return n


class EventData:
    """What a custom observable is given: the initial state's properties, and hadrons under any cuts."""

    def __init__(self, initial: Mapping[str, float], moments: Moments | None, analysis: Analysis) -> None:
        self.initial = dict(initial)  # b, npart, mult, ecc2, ...
        self._moments = moments
        self._analysis = analysis

    def charged(self, eta: tuple[float, float] | None = None, pt: tuple[float, float] | None = None) -> Hadrons:
        """Select charged hadrons in windows of eta and pT, by default those of the analysis."""
        low, high = eta or (-self._analysis.eta_max, self._analysis.eta_max)
        if not -6 <= low < high <= 6:
            raise InputError(f"eta = {eta} is not a rising window within -6 to 6")
        return Hadrons(self._batch.selection((low, high), 2, self._window(pt)))

    def species(self, name: str, pt: tuple[float, float] | None = None, *, alone: bool = False) -> Hadrons:
        """Select a species at the analysis's rapidity, by default within its pT window.

        A particle is averaged with its antiparticle, unless `alone`. An antiparticle, such as pbar, is always alone.
        """
        if name not in (known := ACCUMULATORS["yields"].species):
            raise InputError(f"there is no species {name!r}: use one of {', '.join(known)}")
        window, batch = self._window(pt), self._batch
        if name in IDENTIFIED and not alone:
            return Hadrons(batch.selection(name, 2, window))
        stored = batch.moments[0].named
        if not stored:
            raise _NoHadronsError
        if "spectra" in stored:
            powers = (within(batch.named_sums("spectra", name, alone, k), window) for k in (1, 2))
        elif window == ALL_PT:
            powers = (batch.named_sums("yields", name, alone, k)[:, 0] for k in (1, 2))
        else:
            raise _NoSpectraError(f"a pT cut on {name}", ", or pass pt=(0, math.inf) for no cut")
        return Hadrons(Selection(tuple(powers)))

    @cached_property
    def _batch(self) -> EventBatch:
        if self._moments is None:
            raise _NoHadronsError
        return EventBatch([self._moments], self._analysis)

    def _window(self, pt: tuple[float, float] | None) -> tuple[float, float]:
        low, high = pt or self._analysis.pt
        if low >= high:
            raise InputError(f"pt = {pt} is not a rising window")
        return low, high


PerEvent = Callable[[EventData], float | Sequence[float] | None]


@dataclass(frozen=True)
class CustomObservable:
    """A function marked with `@observable`."""

    function: PerEvent
    description: Description
    combine: Callable[..., float] | None

    @property
    def name(self) -> str:
        return self.function.__name__

    def columns_of(self, event: EventData) -> Columns:
        """Return the function's numbers for one event: none if it leaves the event out."""
        with _blaming(self.function.__code__.co_filename):
            try:
                returned = self.function(event)
            except _NoHadronsError:
                return []
            except _NoSpectraError as error:
                return f"analysis.custom: {self.name}: {error}"
            if returned is None:
                return []
            numbers = np.atleast_1d(returned)
            if numbers.dtype.kind not in "biuf" or numbers.ndim > 1:
                raise InputError(f"{self.name} must return real numbers, not {returned!r}")
            if len(numbers) != 1 and self.combine is None:
                raise InputError(f"{self.name} returns several numbers: give combine= a function of their means")
        return list(map(float, numbers))

    def combined(self, means: list[list[float]]) -> list[float]:
        """Return the observable's value for each list of the means of its columns."""
        if self.combine is None:
            return [each[0] for each in means]
        with _blaming(self.function.__code__.co_filename):
            return [_combined(self.combine, each) for each in means]


@dataclass(frozen=True)
class LoadedObservable:
    """A custom observable, wherever its code runs. The two functions are those of `CustomObservable`."""

    name: str
    description: Description
    columns_of: Callable[[EventData], Columns]
    combined: Callable[[list[list[float]]], list[float]]

    def observable(self, table: Mapping[str, Array]) -> Observable:
        columns = tuple(column for column in table if column.startswith(f"{self.name}#"))
        return Observable(self.name, self.description, columns or (f"{self.name}#0",), self._formula, group="custom")

    def _formula(self, mean: Mean, *columns: Array) -> Array:
        return np.array(self.combined(np.column_stack([mean(column) for column in columns]).tolist()))


def observable(
    meaning: str, *, unit: str = "", label: str = "", combine: Callable[..., float] | None = None
) -> Callable[[PerEvent], CustomObservable]:
    """Mark a function of an `EventData` as an observable of the same name.

    The observable is the function's mean over events. If it returns several numbers, the observable is
    `combine` of their means. Errors come from the jackknife. Returning None or NaN leaves an event out.
    `label` is plain text for an axis, by default the name.
    """
    if not isinstance(meaning, str):
        raise InputError('say what the observable means: @observable("...")')

    def mark(function: PerEvent) -> CustomObservable:
        text = (label or function.__name__).replace("$", r"\$")
        return CustomObservable(function, Description(meaning, unit, text), combine)

    return mark


def load_custom(paths: Sequence[str]) -> list[LoadedObservable]:
    """Run the files, in the sandbox where there is one, and collect their observables."""
    sources = [(path, check_syntax(path)) for path in paths]
    for path, text in sources:
        if not may_run(text):
            raise InputError(f"analysis.custom: {path} has changed since it was approved. Give the command again.")
    if not sources or sandbox.INSIDE_VARIABLE in os.environ or sandbox.sandbox_fault():
        return [
            LoadedObservable(each.name, each.description, each.columns_of, each.combined)
            for each in run_sources(sources)
        ]
    process = _processes.get(tuple(paths))  # the variants of a study share one
    if process is None or not process.alive:
        process = _processes[tuple(paths)] = CustomProcess(paths)
    ask = process.ask
    return [
        LoadedObservable(name, about, partial(ask, _COLUMNS, "columns_of", at), partial(ask, _NUMBERS, "combined", at))
        for at, name, about in ask(_LOADED, "load", None, sources)
    ]


def run_sources(sources: Sequence[tuple[str, bytes]]) -> list[CustomObservable]:
    """Run each file's text in this process. The file is not read again."""
    _forbid_other_code()
    taken = set(OBSERVABLES)
    found: list[CustomObservable] = []
    for path, text in sources:
        module = sys.modules[_MODULE] = types.ModuleType(_MODULE)  # dataclasses look it up
        module.__file__ = path
        with _blaming(path):
            exec(compile(text, path, "exec"), vars(module))
        marked = [value for value in vars(module).values() if isinstance(value, CustomObservable)]
        if not marked:
            raise InputError(f'{path} defines no observable: mark a function with @observable("its meaning")')
        for custom in marked:
            if custom.name in taken:
                raise InputError(f"{path}: there is already an observable named {custom.name}; rename this one")
            taken.add(custom.name)
        found += marked
    return found


@cache
def _forbid_other_code() -> None:
    """Keep a file of observables from loading code that is not installed, since its approval covers only itself."""
    search_path = sys.path if sys.flags.safe_path else sys.path[1:]  # the first may be the working folder
    libraries = [Path(each) for each in (*search_path, sys.pycache_prefix) if each]
    installed = [sandbox.real(each) for each in (*libraries, *sandbox.python_folders())]

    def audit(event: str, arguments: tuple[object, ...]) -> None:
        if event in ("open", "import") and (own := _running.get()):
            name = str(arguments[event == "import"])  # only a compiled extension is imported without being opened
            is_code = name != own and name.endswith((".py", ".pyc", ".so"))
            if is_code and not any(map(sandbox.real(Path(name)).is_relative_to, installed)):
                raise InputError(
                    f"it loads {name}, which its approval does not cover. Move that code into this file, or install "
                    "it, or put its folder on PYTHONPATH."
                )

    sys.addaudithook(audit)


def check_syntax(path: str) -> bytes:
    """Return the text of a file of observables, once it is known to be Python. It is not run."""
    try:
        text = read_bounded(Path(path))
        compile(text, path, "exec")
    except InputError as error:
        raise InputError(f"analysis.custom: {error}") from None
    except (RecursionError, MemoryError):  # the latter is how Python's parser says so
        raise InputError(f"analysis.custom: {path} is nested too deeply for Python. Simplify it.") from None
    except OSError as error:
        raise InputError(f"analysis.custom: cannot read {path}: {error.strerror}") from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"analysis.custom: {path} is not valid Python: {error}") from None
    return text


def _combined(combine: Callable[..., float], means: Sequence[float]) -> float:
    try:
        return float(combine(*map(np.float64, means)))
    except (ValueError, ArithmeticError):  # such as math.sqrt of a negative mean
        return np.nan


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    """Run a user's code: name its file and line if it fails, and keep what it prints out of our JSON."""
    outer = _running.set(path)
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == path]
        place = f"{path}, line {lines[-1]}" if lines else path
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"analysis.custom: {place}: {cause}") from error
    finally:
        _running.reset(outer)
