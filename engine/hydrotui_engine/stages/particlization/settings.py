"""The `[freezeout]` table sets the particlization."""

from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import SerializerFunctionWrapHandler, model_serializer, model_validator

from hydrotui_engine.config.section import key
from hydrotui_engine.stages.stage import Stage, Step, Work

if TYPE_CHECKING:
    from hydrotui_engine.hadrons.gas import HadronGas
    from hydrotui_engine.kernels.device import Device
    from hydrotui_engine.physics import Physics

BYTES_PER_HADRON = 152  # thermal, with its decay products
QUADRATURE_OVER_HYDRO = {2: 5.5, 3: 12.0}  # the time that it takes on a CPU, by dimensions
# The time of a hadron with its decays and sums, over that with neither option, on a CPU.
COST_WITH_WIDTHS, COST_RESCALED = 1.8, 0.9
TOLERATED_SHIFT = 0.02  # of the hadrons' temperature from the isotherm's


def _has_local_gases(physics: "Physics") -> bool:
    return bool(physics.hydro.baryons or physics.has_corona)


class FreezeoutSettings(Stage):
    """This table sets the change from fluid to hadrons."""

    temperature: float = key(0.137, "temperature of the freeze-out surface", unit="GeV", ge=0.09, le=0.2)
    energy_density: float | None = key(
        None, "energy density of the freeze-out surface, in place of its temperature", unit="GeV/fm^3", ge=0.02, le=1.5
    )
    corona: bool | None = key(
        None, "make hadrons of matter too cold for hydro at its start; by default with baryons or a 3D initial state"
    )
    method: Literal["sample", "integrate"] = key(
        "sample", "sample hadrons, or integrate thermal spectra by quadrature (no decays, no sampling noise)"
    )
    hadrons: int = key(100_000, "oversample each event to about this many thermal hadrons", ge=1, le=10**7)
    delta_f: bool = key(True, "apply the shear correction to the distribution")
    delta_f_bulk: bool = key(True, "apply the bulk correction to the distribution")
    delta_f_diffusion: bool = key(True, "apply the correction that carries the baryons' diffusion current")
    correction: Literal["linear", "pratt_torrieri"] = key(
        "linear", "form of both corrections; pratt_torrieri rescales momenta, and holds at large bulk pressure"
    )
    widths: bool = key(False, "draw the masses of resonances from their line shapes")
    decays: bool = key(True, "let sampled resonances decay")

    for_next_stage = ("decays",)

    @property
    def rescales(self) -> bool:
        return self.correction == "pratt_torrieri"

    def gas(self, temperature: float, energy_density: float) -> "HadronGas":
        """Return the gas that a fluid of this temperature [GeV] and energy density [GeV/fm^3] turns into.

        With widths or rescaled momenta, it has the fluid's energy density. Otherwise it has its temperature.
        """
        from hydrotui_engine.hadrons.gas import gas_at_poles, gas_with_energy

        if self.widths or self.rescales:
            return gas_with_energy(energy_density, widths=self.widths)
        return gas_at_poles(temperature)

    def build(self, physics: "Physics", device: "Device") -> Step:
        from hydrotui_engine.stages.particlization.quadrature import Quadrature
        from hydrotui_engine.stages.particlization.sampler import Sampler

        cell = physics.hydro.step, physics.hydro.eta_step
        return Sampler(device, self, cell) if self.method == "sample" else Quadrature(device, self)

    def describe(self, physics: "Physics") -> list[str]:
        surface = "surface" if _has_local_gases(physics) else "isotherm"
        if self.method == "integrate":
            integrals = f"Thermal spectra are Cooper-Frye integrals over the freeze-out {surface}."
            return [integrals, *self._describe_local_gases(physics)]
        sentences = [f"Hadrons are sampled many times from each freeze-out {surface} by the Cooper-Frye formula."]
        sentences += self._describe_local_gases(physics)
        stresses = [name for name, on in (("shear stress", self.delta_f), ("bulk pressure", self.delta_f_bulk)) if on]
        if self.rescales and stresses:
            sentences.append(
                "Their momenta and densities are rescaled, after Pratt and Torrieri, to carry the fluid's "
                f"{' and '.join(stresses)} at unchanged energy density."
            )
        if self.widths:
            sentences.append(
                "Resonance masses are drawn from their line shapes, in a gas that has the fluid's energy density."
            )
        return sentences

    def _describe_local_gases(self, physics: "Physics") -> list[str]:
        sentences = []
        if physics.hydro.baryons:
            sentences.append(
                "Each element has the temperature and chemical potentials at which the hadron gas has its energy "
                "and net baryon densities, no net strangeness, and 0.4 units of charge to a baryon."
            )
        if physics.hydro.terms.diffusion and self.delta_f_diffusion:
            sentences.append("A correction in the relaxation-time form carries the diffusion current.")
        if _has_local_gases(physics) and self.method == "sample":
            sentences.append(
                "Negative contributions are made up for by thinning the hadrons, so that energy and baryon number "
                "are conserved in each unit of space-time rapidity."
            )
        return sentences

    def summary(self, physics: "Physics") -> str:
        options = [name for name, on in (("Pratt-Torrieri", self.rescales), ("widths", self.widths)) if on]
        level = f"{self.temperature:g} GeV" if self.energy_density is None else f"{self.energy_density:g} GeV/fm^3"
        made = f"{'hadrons' if self.method == 'sample' else 'thermal spectra'} at {level}"
        return f"{made} ({', '.join(options)})" if options else made

    def check(self, physics: "Physics") -> list[str]:
        from hydrotui_engine.eos.load import hadron_gas_mismatch, load_eos
        from hydrotui_engine.hadrons.gas import gas_with_energy

        eos, temperature = load_eos(physics.hydro.eos), physics.switching_temperature
        if not (self.widths or self.rescales or _has_local_gases(physics)):
            mismatch = hadron_gas_mismatch(eos, temperature)
            return [mismatch] if mismatch else []
        matched = gas_with_energy(physics.switching_energy, widths=False).temperature
        if abs(matched / temperature - 1) <= TOLERATED_SHIFT:
            return []
        return [
            f"At freeze-out (T = {temperature:g} GeV) the equation of state {eos.name} is not the hadron gas. "
            f"To carry the fluid's energy, hadrons are made near {matched:.3g} GeV, which changes their ratios. "
            'The two agree for hydro.eos = "hotqcd" up to about 0.18 GeV.'
        ]

    def work(self, physics: "Physics") -> Work:
        if self.method == "sample":
            cost = COST_WITH_WIDTHS**self.widths * COST_RESCALED**self.rescales
            return Work(hadrons=cost * self.hadrons, bytes=BYTES_PER_HADRON * self.hadrons)
        return Work(QUADRATURE_OVER_HYDRO[physics.hydro.dimensions] * physics.hydro.work(physics).cell_updates)

    def for_tuning(self) -> Self:
        """Return settings that sample and decay hadrons, since measured multiplicities include decay products."""
        return self.model_copy(update={"method": "sample", "decays": True})

    def for_quadrature(self) -> Self:
        """Return the nearest settings that quadrature can run."""
        return self.model_copy(update={"method": "integrate", "correction": "linear", "widths": False})

    @model_serializer(mode="wrap")
    def _without_an_unused_temperature(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {
            name: value for name, value in serialize(self).items() if name != "temperature" or not self.energy_density
        }

    @model_validator(mode="after")
    def _has_one_level(self) -> Self:
        if self.energy_density is not None and "temperature" in self.model_fields_set:
            raise ValueError("temperature and energy_density both place the freeze-out surface: give one of them")
        return self

    @model_validator(mode="after")
    def _quadrature_has_the_options(self) -> Self:
        options = ('correction = "linear"', self.rescales), ("widths = false", self.widths)
        remedies = [remedy for remedy, needed in options if needed]
        if self.method == "integrate" and remedies:
            raise ValueError(
                'method = "integrate" has only pole masses and the linear correction: '
                f'use method = "sample", or set {" and ".join(remedies)}'
            )
        return self
