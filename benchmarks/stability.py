"""Random events over p+Pb, O+O and Pb+Pb, with eta/s from 0 to 0.4, with and without bulk. None may fail.

With --baryons they are (3+1)D events from 7.7 GeV to 5.02 TeV, with net baryons. With --tunes they are whole events
of more systems, with the (3+1)D tune that a study would get.
"""

import argparse
import math

import numpy as np

from hydrotui_engine.api.studying import as_study
from hydrotui_engine.chain import Chain
from hydrotui_engine.kernels.device import start
from hydrotui_engine.machine.backends import choose
from hydrotui_engine.physics import Physics

SYSTEMS = (("p", "Pb"), ("O", "O"), ("Pb", "Pb"))
MORE_SYSTEMS = (*SYSTEMS, ("Au2", "Au2"), ("d", "Au"), ("He3", "Au"), ("Cu2", "Au"), ("Ru", "Ru"), ("U", "U"))
EVENTS_PER_DRAW = 2
ENERGIES = (7.7, 5020.0)  # GeV


def draw(random: np.random.Generator, dimensions: int) -> Physics:
    projectile, target = SYSTEMS[random.integers(len(SYSTEMS))]
    centrality = ((0.0, 10.0), (10.0, 50.0), (0.0, 100.0))[random.integers(3)]
    hydro = {
        "dimensions": dimensions,
        "second_order": str(random.choice(["minimal", "dnmr"])),
        "shear": {"minimum": float(np.clip(random.uniform(-0.04, 0.44), 0, 0.4))},  # both ends come up
        "bulk": {"maximum": random.uniform(0.02, 0.2)} if random.integers(2) else None,
    }
    collision = {"projectile": projectile, "target": target, "centrality": centrality}
    return Physics.model_validate({"collision": collision, "hydro": hydro, "freezeout": {"hadrons": 1000}})


def with_every_stage(random: np.random.Generator, physics: Physics) -> Physics:
    """Add substructure, free streaming, the couplings, widths and the cascade, over the published fits' ranges."""
    tables = physics.model_dump(exclude_defaults=True)
    nucleon = [{"nucleon_width": 0.96}, {"nucleon_width": 0.85, "constituents": 6, "constituent_width": 0.43, "k": 0.2}]
    tables["initial"] = nucleon[random.integers(2)] | {"norm": random.uniform(15, 25), "minimum_bias": 4000}
    tables["preequilibrium"] = {"model": "free_streaming", "time": random.uniform(0.3, 1.5)}
    tables["hydro"]["second_order"] = "coupled"
    tables["freezeout"] |= {"temperature": random.uniform(0.14, 0.16), "widths": True, "correction": "pratt_torrieri"}
    return Physics.model_validate(tables | {"afterburner": {"model": "cascade"}})


def energy(random: np.random.Generator) -> float:
    return float(ENERGIES[0] * (ENERGIES[1] / ENERGIES[0]) ** random.random() ** 2)


def with_baryons(random: np.random.Generator, physics: Physics, step: float) -> Physics:
    """Draw an energy, mostly a low one, the baryons' stopping and diffusion, and viscosities that depend on mu_B."""
    tables = physics.model_dump(exclude_defaults=True)
    sqrt_s = energy(random)
    tables["collision"] = tables.get("collision", {}) | {"sqrt_s": sqrt_s}
    beam_rapidity = math.acosh(sqrt_s / 1.876)
    tau0 = min(max(14 / math.sinh(beam_rapidity), random.uniform(0.6, 1.2)), 5)  # the nuclei have passed each other
    tables["initial"] = {"nucleon_width": random.uniform(0.6, 1.0), "minimum_bias": 4000}
    tables["initial"]["longitudinal"] = {"baryon_loss": random.uniform(1.5, 3)}
    model = str(random.choice(["none", "free_streaming"]))
    tables["preequilibrium"] = {"model": model if tau0 < 1.5 else "none"}  # no fit streams for longer
    hydro = tables.setdefault("hydro", {})
    hydro |= {"dimensions": 3, "baryons": True, "tau0": tau0, "step": step, "eta_step": min(beam_rapidity / 10, 0.4)}
    hydro["diffusion"] = {"coefficient": random.uniform(0.1, 1.2)} if random.integers(2) else None
    hydro["shear"] = hydro.get("shear", {}) | {
        "factor_mu_200": random.uniform(1, 2),
        "factor_mu_400": random.uniform(1, 3),
    }
    tables["freezeout"]["energy_density"] = random.uniform(0.18, 0.35)
    return Physics.model_validate(tables)


def with_tune(random: np.random.Generator) -> Physics:
    """Draw a system, a class and an energy, mostly a low one, and leave the rest to the tune."""
    projectile, target = MORE_SYSTEMS[random.integers(len(MORE_SYSTEMS))]
    centrality = ((0, 10), (10, 50), (0, 100), (50, 100))[random.integers(4)]
    collision = {"projectile": projectile, "target": target, "sqrt_s": energy(random), "centrality": centrality}
    cheap = {"initial": {"minimum_bias": 4000}, "freezeout": {"hadrons": 3000}}
    table = {"format": 2, "collision": collision, "hydro": {"dimensions": 3}, **cheap}
    return as_study({}, table, "the draw").variants[0].physics


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=500)
    parser.add_argument("--dimensions", type=int, choices=(2, 3), default=2)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--whole-chain", action="store_true", help="with free streaming, the cascade and so on")
    parser.add_argument("--baryons", type=float, metavar="STEP", help="with net baryons, on a grid of this step [fm]")
    parser.add_argument("--tunes", action="store_true", help="with the (3+1)D tunes, over energies and systems")
    given = parser.parse_args()
    device, random = start(choose(given.backend).backend), np.random.default_rng(given.seed)
    events = []
    for first in range(0, given.events, EVENTS_PER_DRAW):
        physics = with_tune(random) if given.tunes else draw(random, given.dimensions)
        physics = with_every_stage(random, physics) if given.whole_chain else physics
        physics = with_baryons(random, physics, given.baryons) if given.baryons else physics
        for event in Chain(physics, device).run(given.seed, range(first, first + EVENTS_PER_DRAW)):
            events.append(event)
            if event.failure:
                print(
                    f"Event {event.index}: {event.failure}\n  {physics.model_dump(exclude_defaults=True)}", flush=True
                )
    failed = sum(event.failure is not None or event.diagnostics.charge_change > 0 for event in events)
    balance = np.abs([event.diagnostics.energy_balance for event in events if not event.failure])
    print(
        f"{failed} of {len(events)} events failed; {sum(event.diagnostics.regrids > 0 for event in events)} needed a "
        f"larger grid. Energy imbalance: median {np.median(balance):.2%}, largest {balance.max():.2%}. "
        f"Largest regulated share: {max(event.diagnostics.regulated_share for event in events):.2%}."
    )
    if given.baryons or given.tunes:
        for name in ("total_energy_balance", "baryon_balance", "off_table_baryons"):
            sizes = np.abs([getattr(event.diagnostics, name) for event in events])
            print(f"{name}: median size {np.nanmedian(sizes):.2g}, largest {np.nanmax(sizes):.2g}.")
    raise SystemExit(failed > 0)


if __name__ == "__main__":
    main()
