"""Run an outside trento's events through our hydro, with a study's nuclei, centrality class and TRENTo parameters."""

import math
import re
from pathlib import Path

import h5py
import numpy as np
import tomlkit

from hydrotui_engine import BlockedError, InputError, studies
from hydrotui_engine.studies.handover import Case, Handed, Handover, Number, atomic_write

EVENTS = "events.hdf5"
_HALF_WIDTH = 14.0  # fm, of the grid
_SAMPLE_EVENTS = 40_000  # of minimum bias, which place the edges of a class
_MAX_GRIDS = 100_000  # trento writes every minimum-bias event, at about 50 kB each
_HEADER_LINE = re.compile(r"^#\s*(\w+)\s*=\s*(\S+)\s*$", re.MULTILINE)
_SHOWN = ("dnch_deta", "mean_pt", "v2", "v3", "mult", "ecc2", "ecc3")


def pipe(handover: Handover) -> Handed:
    case, folder = handover.case, handover.folder
    if case.physics.initial.model != "trento":
        raise InputError('The study reads its initial state from a file. This pipe needs initial.model = "trento".')
    if case.physics.longitudinal:
        raise InputError(
            "trento's events are one plane with no net baryons, so this pipe cannot take initial.longitudinal or "
            "hydro.baryons. Use a study with neither."
        )
    if case.physics.nuclei:
        raise InputError("trento has only its own nuclei, and cannot take the study's [nuclei] tables. Remove them.")
    if not (folder / EVENTS).exists():
        _make_events(handover, folder / EVENTS)
    (folder / "study.toml").write_text(_study_text(case), "utf-8")

    def report(status: studies.Status) -> None:
        handover.report(f"our hydro: {status.state}, {status.events.done} of {status.events.total} events")

    status = studies.run(studies.load_study(folder / "study.toml"), folder / "hydro", on_status=report)
    if status.state != "done":
        raise BlockedError(f"Our hydro on trento's events ended as {status.state}: {status.message}")
    run = studies.StudyFolder(folder / "hydro")
    results = run.results()
    found, described = results["variants"]["default"]["observables"], results["descriptions"]
    numbers = {name: Number(**found[name], unit=described[name]["unit"]) for name in _SHOWN if name in found}
    whole = f"{run.path} is an ordinary study's folder, with every observable, for results, report and export."
    return Handed({"trento + hydrotui": numbers}, (*results["notes"], whole), run.figure)


def options(case: Case) -> dict[str, float]:
    """Return trento's options. The grid has an odd side at the hydro's step, so its points are the hydro's own."""
    initial, step = case.physics.initial, case.physics.hydro.step
    if initial.q != 1:
        raise InputError(f'trento has no initial.q = {initial.q:g}. Set it to 1, or use tune = "duke-2019" or "plain".')
    constituents = {}
    if initial.constituents > 1 and initial.constituent_width:
        constituents = {"constit-number": initial.constituents, "constit-width": initial.constituent_width}
    return constituents | {
        "reduced-thickness": initial.p,
        "fluctuation": initial.k,
        "nucleon-width": initial.nucleon_width,
        "nucleon-min-dist": initial.min_distance,
        "cross-section": case.physics.collision.sigma_nn,
        "grid-step": step,
        "grid-max": (math.ceil(_HALF_WIDTH / step) + 0.49) * step,  # it takes ceil(2 max / step) cells
        "random-seed": case.seed % (2**63 - 1) + 1,  # 0 would mean a seed from the clock
    }


def _make_events(handover: Handover, path: Path) -> None:
    """Write the class's grids. A first run of trento gives its edges, and the same seed then gives its events."""
    case, collision = handover.case, handover.case.physics.collision
    share = (collision.centrality[1] - collision.centrality[0]) / 100
    if case.events / share > _MAX_GRIDS:
        raise InputError(f"trento would write over {_MAX_GRIDS} grids. Ask for fewer events, or a wider class.")
    handover.code.require([*options(case), "output"])
    nuclei, flags = [collision.projectile, collision.target], [f"--{k}={v}" for k, v in options(case).items()]
    sample = case.events if share == 1 else max(_SAMPLE_EVENTS, math.ceil((case.events + 2) / share))
    handover.report(f"trento: {sample} minimum-bias events")
    with handover.code.run([*nuclei, str(sample), *flags], environment={"XDG_DATA_HOME": "."}) as finished:
        rows = [line.split() for line in finished.stdout.read_text(errors="replace").splitlines()]
    if len(rows) != sample or any(len(row) != 8 for row in rows):
        raise BlockedError(f"trento did not print {sample} lines of 8 numbers. See {finished.stdout}.")
    mult = np.array([row[3] for row in rows], dtype=np.float64)
    upper, lower = np.percentile(mult, 100 - np.array(collision.centrality))
    chosen = np.flatnonzero((mult > 0) & (mult >= lower) & ((mult < upper) | (collision.centrality[0] == 0)))[
        : case.events
    ]
    if len(chosen) < case.events:
        raise BlockedError(f"Only {len(chosen)} of trento's events lie in the class and hold any matter.")

    handover.report(f"trento: the grids of {case.events} events")
    arguments = [*nuclei, str(chosen[-1] + 1), *flags, "--output=grids"]
    with handover.code.run(arguments, environment={"XDG_DATA_HOME": "."}) as finished, atomic_write(path) as partial:
        written = {int(each.stem): each for each in finished.folder.glob("grids/*.dat")}
        with h5py.File(partial, "w") as file:
            for number, index in enumerate(chosen):
                text = written[index].read_text() if index in written else ""
                header = {name: float(value) for name, value in _HEADER_LINE.findall(text)}
                if not math.isclose(header.get("mult", 0.0), mult[index], rel_tol=1e-6):
                    raise BlockedError(f"With the same seed, trento did not write its event {index} again.")
                grid = np.loadtxt(written[index])
                file.create_dataset(f"event_{number}", data=grid, compression="gzip").attrs.update(header)


def _study_text(case: Case) -> str:
    physics = case.physics
    tables = physics.model_dump(mode="json", exclude_none=True)
    tuned = physics.initial.norm is None and physics.initial.dnch_deta is not None
    tables["initial"] = {
        "model": "file",
        "path": EVENTS,
        "step": physics.hydro.step,
        "quantity": physics.quantity,
        "rows": "y",
        **physics.initial.model_dump(include={"eta_flat", "eta_width"}, exclude_none=True),
        **({"dnch_deta": physics.initial.dnch_deta} if tuned else {"norm": physics.norm}),
    }
    tables["analysis"] = case.analysis.model_dump(mode="json", exclude_defaults=True)
    return tomlkit.dumps({"format": 1, "name": "from-trento", "events": case.events, "seed": case.seed, **tables})
