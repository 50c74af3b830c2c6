"""This check follows energy, momentum and net baryons through the whole chain, from the nucleons to the hadrons."""

import numpy as np

from hydrotui_engine.chain import Chain
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.physics import Physics
from hydrotui_engine.verification.check import CheckResult, Measure
from hydrotui_engine.verification.hadrons import carried

SQRT_S = 7.7  # GeV: the corona, the diffusion current and the flow back into the fluid are largest at low energy
LIMIT = 0.02


def nucleons_to_hadrons(device: Device, quick: bool) -> CheckResult:
    physics = Physics.model_validate(
        {
            "collision": {"projectile": "Au", "target": "Au", "sqrt_s": SQRT_S, "centrality": [5, 10]},
            "initial": {"minimum_bias": 4000, "nucleon_width": 0.8, "longitudinal": {}},
            "hydro": {"dimensions": 3, "tau0": 3.2, "step": 0.4, "eta_step": 0.2, "baryons": True, "diffusion": {}},
            "freezeout": {"energy_density": 0.26, "correction": "pratt_torrieri", "widths": True, "hadrons": 300_000},
            "afterburner": {"model": "decays" if quick else "cascade"},
        }
    )
    (event,) = Chain(physics, device).run(1, [0], keep_particles=True)
    sums = np.full(7, np.nan) if event.particles is None else carried(event.particles).mean(axis=1)
    energy, _, _, momentum, charge, baryons, strangeness = sums
    nucleons = event.initial["npart"]
    brought = nucleons * SQRT_S / 2
    measures = [
        Measure("energy of the hadrons over the participants', less 1", energy / brought - 1, LIMIT),
        Measure("net baryons over the participants, less 1", baryons / nucleons - 1, LIMIT),
        Measure(
            "change of the momentum along the beam, over the energy", (momentum - event.initial["pz"]) / brought, LIMIT
        ),
        Measure("charge for each participant, less 0.4", charge / nucleons - 0.4, LIMIT),
        Measure("net strangeness for each participant", strangeness / nucleons, LIMIT),
        Measure("change of the energy at particlization alone", event.diagnostics.hadron_energy_balance, LIMIT / 2),
        Measure("change of the net baryons there", event.diagnostics.hadron_baryon_balance, LIMIT / 2),
    ]
    method = (
        f"One viscous (3+1)D Au+Au event at {SQRT_S} GeV, with baryon diffusion and its corona. The final hadrons of "
        "its mean collision are compared with its participant nucleons, each of which brings half of sqrt(s)."
    )
    return CheckResult("balance from nucleons to hadrons", method, measures)
