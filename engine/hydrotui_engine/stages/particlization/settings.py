"""The `[freezeout]` table."""

from typing import Literal

from hydrotui_engine.config.section import Section, key


class FreezeoutSettings(Section):
    """The change from fluid to hadrons."""

    temperature: float = key(0.137, "temperature of the freeze-out surface", unit="GeV", ge=0.09, le=0.2)
    method: Literal["sample", "integrate"] = key(
        "sample", "sample hadrons, or integrate thermal spectra by quadrature (no decays, no sampling noise)"
    )
    hadrons: int = key(100_000, "oversample each event to about this many thermal hadrons", ge=1, le=10**7)
    delta_f: bool = key(True, "apply the shear correction to the distribution")
    delta_f_bulk: bool = key(True, "apply the bulk correction to the distribution")
    decays: bool = key(True, "let sampled resonances decay")
