"""The engine's sampler and binned analysis, against second methods.

A: radial hydro in numpy, times the hadron gas's densities summed over the decay chains.
B and C: thermal spectra from radial hydro in numpy; the final hadrons are the engine's, at another seed and counted
one by one. So the kinematics of the decays is shared.
"""

from pathlib import Path

from hydrotui.evals.suite.heavy_ion import workbench as bench
from hydrotui_engine.hadrons.gas import HadronGas
from hydrotui_engine.hadrons.table import hadron_table

TASK = Path(__file__).parent


def answers() -> bench.Answers:
    final, thermal = bench.simulate(TASK), bench.simulate(TASK, "freezeout.decays=false")
    return {
        "A": final["pi+.dndy"] - thermal["pi+.dndy"],
        "B": 1000 * (final["pi+.mean_pt"] - thermal["pi+.mean_pt"]),
        "C": final["p.mean_pt"],
    }


def cross_check() -> bench.Answers:
    surface, final = bench.radial_flow(bench.physics_of(TASK)), bench.simulate(TASK, "seed=2")
    gas, pion = HadronGas(surface.temperature), bench.SPECIES["pi+"]
    from_decays = (gas.final_densities - gas.densities)[hadron_table().index_of(pion)]
    return {
        "A": surface.volume * float(from_decays),
        "B": 1000 * (bench.counted(final, "pi+").mean_pt - bench.cooper_frye(surface, pion).mean_pt),
        "C": bench.counted(final, "p").mean_pt,
    }
