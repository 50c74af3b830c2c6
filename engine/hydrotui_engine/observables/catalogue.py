"""Every built-in observable, declared once. Its columns come from `reduction` or the initial state."""

import numpy as np

from hydrotui_engine.observables.acceptance import IDENTIFIED, Array
from hydrotui_engine.observables.estimates import Description
from hydrotui_engine.observables.fixed_multiplicity import FixedMultiplicity
from hydrotui_engine.observables.formula import Observable
from hydrotui_engine.observables.reduction import FLOW_HARMONICS
from hydrotui_engine.observables.resampling import Mean

SYMBOLS = {"pi+": r"\pi^+", "K+": "K^+", "p": "p"}


def _average(mean: Mean, x: Array) -> Array:
    return mean(x)


def _average_square(mean: Mean, x: Array) -> Array:
    return mean(x**2)


def _ratio(mean: Mean, total: Array, number: Array) -> Array:
    return mean(total) / mean(number)


def _four_particle_cumulant(mean: Mean, multiplicity: Array, two: Array, four: Array) -> Array:
    """c_n{4} = <<4>> - 2 <<2>>^2 at fixed multiplicity, where <<2>>^2 is the mean of <2>^2 less its variance."""
    variance = FixedMultiplicity(mean, multiplicity).covariance(two, two, two**2)
    return mean(four) - 2 * (mean(two**2) - (variance if len(two) > 1 else 0))


def _relative_pt_variance(mean: Mean, multiplicity: Array, pt: Array, pt_pt: Array) -> Array:
    """<dpT_i dpT_j> / <pT>^2 at fixed multiplicity."""
    return FixedMultiplicity(mean, multiplicity).covariance(pt, pt, pt_pt) / mean.product(pt, pt)


def _correlation(mean: Mean, multiplicity: Array, x: Array, y: Array, xx: Array, yy: Array, xy: Array) -> Array:
    """Pearson's coefficient at fixed multiplicity, given each event's unbiased estimates of x, y and their products."""
    fixed = FixedMultiplicity(mean, multiplicity)

    def width(a: Array, aa: Array) -> Array:
        variance = fixed.covariance(a, a, aa)
        return np.sqrt(np.where(variance > 1e-12 * np.abs(mean(aa)), variance, np.nan))

    return np.where(fixed.freedom > 1.5, fixed.covariance(x, y, xy) / (width(x, xx) * width(y, yy)), np.nan)


def _pearson(mean: Mean, multiplicity: Array, x: Array, y: Array) -> Array:
    return _correlation(mean, multiplicity, x, y, x * x, y * y, x * y)


def _eccentricity_ratio(mean: Mean, mult: Array, ecc: Array) -> Array:
    """(eps{4} / eps{2})^4 at fixed `mult`."""
    variance = FixedMultiplicity(mean, mult).covariance(ecc**2, ecc**2, ecc**4) if len(ecc) > 1 else 0
    return 2 - mean(ecc**4) / (mean(ecc**4) - variance)


def _relative_variance(mean: Mean, projectile: Array, target: Array) -> Array:
    """Of one nucleus, with projectiles and targets pooled."""
    both = (projectile + target) / 2
    return mean((projectile**2 + target**2) / 2) / mean.product(both, both) - 1


def _identified(name: str) -> list[Observable]:
    symbol = SYMBOLS[name]
    return [
        Observable(
            f"{name}.dndy",
            Description(f"dN/dy of {name} at analysis.rapidity, no pT cut", "", rf"$dN_{{{symbol}}}/dy$"),
            (f"{name}.count",),
            _average,
        ),
        Observable(
            f"{name}.mean_pt",
            Description(
                f"mean pT of {name} at analysis.rapidity, no pT cut", "GeV", rf"$\langle p_T\rangle_{{{symbol}}}$"
            ),
            (f"{name}.pt", f"{name}.count"),
            _ratio,
        ),
        *(
            Observable(
                f"{name}.v{n}",
                Description(
                    f"v{n}{{2}} from pairs of {name} at analysis.rapidity, within analysis.pt",
                    "",
                    rf"$v_{n}^{{{symbol}}}\{{2\}}$",
                ),
                (f"{name}.flow{n}", f"{name}.flow0"),
                _ratio,
                root=2,
            )
            for n in FLOW_HARMONICS
        ),
    ]


_FOUR_PARTICLES = ("dnch_deta", "[v2^2]", "[v2^4]")

FINAL_STATE = (
    Observable(
        "dnch_deta",
        Description("charged hadrons in |eta| < 0.5, no pT cut", "", r"$dN_\mathrm{ch}/d\eta$"),
        ("dnch_deta",),
        _average,
    ),
    Observable(
        "mean_pt",
        Description("mean pT of charged hadrons within the cuts", "GeV", r"$\langle p_T\rangle$"),
        ("pt", "count"),
        _ratio,
    ),
    *(
        Observable(
            f"v{n}",
            Description(f"v{n}{{2}} of charged hadrons within the cuts", "", rf"$v_{n}\{{2\}}$"),
            (f"flow{n}", "flow0"),
            _ratio,
            root=2,
        )
        for n in FLOW_HARMONICS
    ),
    Observable(
        "v2_4",
        Description("v2{4} = (-c2{4})^(1/4), undefined if c2{4} is positive", "", r"$v_2\{4\}$"),
        _FOUR_PARTICLES,
        lambda *columns: -_four_particle_cumulant(*columns),
        root=4,
    ),
    Observable(
        "c2_4",
        Description("the cumulant c2{4} of charged hadrons within the cuts, at fixed multiplicity", "", r"$c_2\{4\}$"),
        _FOUR_PARTICLES,
        _four_particle_cumulant,
    ),
    Observable(
        "delta_pt",
        Description(
            "sqrt(<dpT_i dpT_j>) / <pT> over pairs of charged hadrons within the cuts, at fixed multiplicity",
            "",
            r"$\delta p_T/\langle p_T\rangle$",
        ),
        ("dnch_deta", "[pt]", "[pt pt]"),
        _relative_pt_variance,
        root=2,
    ),
    Observable(
        "rho_v2_pt",
        Description("correlation of v2^2 with an event's mean pT, at fixed multiplicity", "", r"$\rho(v_2^2,[p_T])$"),
        ("dnch_deta", "[v2^2]", "[pt]", "[v2^4]", "[pt pt]", "[v2^2 pt]"),
        _correlation,
    ),
    *(observable for name in IDENTIFIED for observable in _identified(name)),
)

_INITIAL_MEANS = {
    "b": Description("mean impact parameter", "fm", r"$\langle b\rangle$"),
    "npart": Description("mean number of participants", "", r"$\langle N_\mathrm{part}\rangle$"),
    "mult": Description("mean integral of the reduced thickness T_R", "", r"$\langle\int T_R\rangle$"),
    **{
        f"ecc{n}": Description(f"mean eccentricity eps{n}", "", rf"$\langle\varepsilon_{n}\rangle$")
        for n in (2, 3, 4, 5)
    },
    "area": Description("mean A_perp = sqrt(<x^2><y^2> - <xy>^2)", "fm^2", r"$\langle A_\perp\rangle$"),
    "beta2": Description(
        "mean quadrupole of the sampled nucleons of both nuclei: not the deformation parameter, nor 0 for a sphere",
        "",
        r"$\langle\beta_2^\mathrm{sampled}\rangle$",
    ),
}

# The measures of compactness: name, formula in words and in mathtext, unit, columns and function.
_COMPACTNESS = (
    ("npart_density", "sqrt(Npart / A_perp)", r"\sqrt{N_\mathrm{part}/A_\perp}", "1/fm", ("npart", "area"), 0.5),
    ("entropy_density", "S / A_perp, with S = mult", r"S/A_\perp", "1/fm^2", ("mult", "area"), 1.0),
    ("inverse_area", "1 / A_perp", r"1/A_\perp", "1/fm^2", ("area",), 1.0),
)


def _compactness(
    name: str, words: str, symbol: str, unit: str, columns: tuple[str, ...], power: float
) -> list[Observable]:
    def measure(*values: Array) -> Array:
        *amount, area = values
        return np.asarray((np.prod(amount, axis=0) / area) ** power)

    return [
        Observable(
            name,
            Description(f"mean compactness {words}", unit, rf"$\langle {symbol}\rangle$"),
            columns,
            lambda mean, *values: mean(measure(*values)),
        ),
        Observable(
            f"rho_ecc2_{name}",
            Description(f"correlation of eps2^2 with {words}, at fixed mult", "", rf"$\rho(\varepsilon_2^2,{symbol})$"),
            ("mult", "ecc2", *columns),
            lambda mean, mult, ecc2, *values: _pearson(mean, mult, ecc2**2, measure(*values)),
        ),
    ]


INITIAL_STATE = (
    *(Observable(name, description, (name,), _average) for name, description in _INITIAL_MEANS.items()),
    *(
        Observable(
            f"ecc{n}_2",
            Description(f"eps{n}{{2}}, the root mean square of eps{n}", "", rf"$\varepsilon_{n}\{{2\}}$"),
            (f"ecc{n}",),
            _average_square,
            root=2,
        )
        for n in (2, 3)
    ),
    Observable(
        "ecc2_4_over_2",
        Description("eps2{4} / eps2{2}, at fixed mult", "", r"$\varepsilon_2\{4\}/\varepsilon_2\{2\}$"),
        ("mult", "ecc2"),
        _eccentricity_ratio,
        root=4,
    ),
    Observable(
        "beta2_width",
        Description(
            "standard deviation of the quadrupole of one nucleus's sampled nucleons, over its mean",
            "",
            r"$\sigma(\beta_2^\mathrm{sampled})/\langle\beta_2^\mathrm{sampled}\rangle$",
        ),
        ("beta2_projectile", "beta2_target"),
        _relative_variance,
        root=2,
    ),
    Observable(
        "rho_beta2_ecc2",
        Description(
            "correlation of the mean quadrupole of the sampled nucleons with eps2",
            "",
            r"$\rho(\beta_2^\mathrm{sampled},\varepsilon_2)$",
        ),
        ("beta2", "ecc2"),
        lambda mean, beta2, ecc2: _pearson(mean, np.ones_like(ecc2), beta2, ecc2),
    ),
    *(observable for measure in _COMPACTNESS for observable in _compactness(*measure)),
)
