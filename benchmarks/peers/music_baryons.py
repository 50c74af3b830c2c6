"""MUSIC with net baryons and their diffusion, from its own initial state 11 and with the NEOS-BQS tables."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.stages.hydro.settings import HydroSettings
from hydrotui_packs.music import exchange
from peers.process import PeerError, run_program, scratch_folder, written


@dataclass(frozen=True)
class DenseCase:
    """Two equal nuclei leave a plateau of energy and two humps of baryons, at rest. `hydro.eos` is `neos_bqs`."""

    thickness: NDArray[np.float64]  # 1/fm^2 of either nucleus, [y, x], square and centred
    hydro: HydroSettings  # with a fixed time_step, and a tau0 above 14 fm / sinh(y_beam)
    planes: int  # odd
    sqrt_s: float  # GeV
    eta_flat: float
    eta_width: float
    baryon_eta: float
    baryon_inner_width: float
    baryon_outer_width: float
    freezeout_energy: float  # GeV/fm^3

    def densities(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return e [GeV/fm^3] and n [1/fm^3], indexed [eta_s, y, x], as `initial_MCGlb_with_rhob` defines them."""

        def plateau(eta: NDArray[np.float64]) -> NDArray[np.float64]:
            return np.exp(-0.5 * (np.maximum(np.abs(eta) - self.eta_flat, 0) / self.eta_width) ** 2)

        def hump(eta: NDArray[np.float64]) -> NDArray[np.float64]:
            width = np.where(eta < self.baryon_eta, self.baryon_inner_width, self.baryon_outer_width)
            area = math.sqrt(math.pi) / 2 * (self.baryon_inner_width + self.baryon_outer_width)
            return np.exp(-(((eta - self.baryon_eta) / width) ** 2)) / area

        eta, fine = (
            (np.arange(self.planes, dtype=np.float64) - self.planes // 2) * self.hydro.eta_step,
            np.linspace(-12, 12, 24_001),
        )
        energy = self.sqrt_s * plateau(eta) / np.trapezoid(plateau(fine) * np.cosh(fine), fine)
        per_length = self.thickness / self.hydro.tau0
        return np.multiply.outer(energy, per_length), np.multiply.outer(hump(eta) + hump(-eta), per_length)


@dataclass(frozen=True)
class DenseSurface:
    """Each element has its place (tau, x, y, eta_s), u^mu, u.dSigma [fm^3] and N.dSigma."""

    position: NDArray[np.float64]
    velocity: NDArray[np.float64]
    volume: NDArray[np.float64]
    baryons: NDArray[np.float64]


def run(program: Path, case: DenseCase) -> tuple[float, DenseSurface]:
    """Return the CPU seconds of the whole process, and the surface."""
    with scratch_folder() as folder:
        (folder / "EOS").mkdir()
        (folder / "EOS" / "neos_bqs").symlink_to(Path(case.hydro.eos).resolve())
        np.savetxt(folder / "thickness.txt", case.thickness.T)
        lines = [f"{key} {value}\n" for key, value in _parameters(case).items()]
        (folder / exchange.INPUT).write_text("".join(lines) + "EndOfData\n")
        finished = run_program(program, [exchange.INPUT], folder, **exchange.ENVIRONMENT)
        if exchange.FINISHED not in finished.output:
            raise PeerError("MUSIC stopped before freeze-out.")
        rows = np.fromfile(written("MUSIC", folder, exchange.SURFACES), np.float32).astype(float).reshape(-1, 34)
    normal, velocity = rows[:, 4:8].copy(), rows[:, 8:12]
    normal[:, :3] *= rows[:, :1]
    current = rows[:, [29]] * velocity + rows[:, 30:]
    return finished.cpu_seconds, DenseSurface(
        rows[:, :4], velocity, *((x * normal).sum(1) for x in (velocity, current))
    )


def _parameters(case: DenseCase) -> dict[str, float | str]:
    hydro = case.hydro
    problem = exchange.Problem(
        case.thickness, 0, 0, hydro, load_eos(hydro.eos), 0.15, case.planes, case.eta_flat, case.eta_width
    )
    return (
        exchange.parameters(problem)
        | dict.fromkeys(("epsilon_freeze", "eps_freeze_min", "eps_freeze_max"), case.freezeout_energy)
        | {
            "Initial_profile": 11,
            "Initial_TA_Distribution_Filename": "thickness.txt",
            "Initial_TB_Distribution_Filename": "thickness.txt",
            "ecm": case.sqrt_s,
            "eta_rhob_0": case.baryon_eta,
            "eta_rhob_width_1": case.baryon_outer_width,
            "eta_rhob_width_2": case.baryon_inner_width,
            "EOS_to_use": 14,
            "Include_Rhob_Yes_1_No_0": 1,
            "muB_dependent_Shear_to_S_ratio": 1,  # the constant is eta T / (e + P)
            "turn_on_baryon_diffusion": int(hydro.diffusion is not None),
            "kappa_coefficient": hydro.diffusion.coefficient if hydro.diffusion else 0,
        }
    )
