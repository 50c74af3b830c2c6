"""Cross sections decide whether two hadrons react, and how. Fits are in mb and GeV.

The partial cross sections are rings about the target: annihilation or the continuum innermost, then the resonances,
then elastic scattering. The ring in which pi d^2 falls is the reaction, so each has just its own probability.
"""

import taichi as ti

from hydrotui_engine.hadrons.line_shapes import BINS
from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.kernels.lanes import traced
from hydrotui_engine.stages.afterburner import reaction_tables as columns
from hydrotui_engine.stages.afterburner.kernels.kinematics import breakup_momentum
from hydrotui_engine.stages.afterburner.kernels.resonances import barrier
from hydrotui_engine.stages.afterburner.reaction_tables import BARYON, CHARGE, MILLIBARN, QUARK_FACTOR, STRANGENESS

# A reaction is one of these, or the species of the resonance that is formed.
NOTHING, ELASTIC, CONTINUUM, ANNIHILATION = -4, -3, -2, -1

PROTON_MASS = hadron_table().hadrons[hadron_table().index_of(2212)].mass  # GeV
MESON_MESON_ELASTIC = 5.0  # mb, beside the resonances (Bass et al., Prog. Part. Nucl. Phys. 41, 255 (1998))
KAON_NUCLEON_ELASTIC = 12.5  # mb, measured for K+ p below 0.8 GeV/c, where no resonance can form
# The continuum takes over from the resonances in this much of sqrt(s). It begins where our table stops describing
# pi pi and pi N, or at the threshold of N N -> N N pi, and is shifted for each unit of strangeness.
CONTINUUM_START = (1.7, 1.9, 2.02)  # by baryon number
CONTINUUM_RISE, STRANGE_SHIFT = 0.3, 0.15

sector, quark_model = traced(columns.sector), traced(columns.quark_model)


@ti.func
def beam_momentum(p):
    """Return the momentum of a nucleon beam that gives the momentum p in the centre-of-mass frame."""
    return 2.0 * p * ti.sqrt(p * p + PROTON_MASS**2) / PROTON_MASS


@ti.func
def _nucleon_nucleon(p, identical):
    """Return the elastic pp or np cross section (Cugnon, L'Hote and Vandermeulen, NIM B 111, 215 (1996))."""
    sigma = 77.0 / (p + 1.5)
    if p < 2.0:
        if not identical:
            sigma = 33.0 + 196.0 * (0.95 - p) ** 2.5 if p < 0.8 else 31.0 / ti.sqrt(p)
        elif p > 0.8:
            sigma = 1250.0 / (p + 50.0) - 4.0 * (p - 1.3) ** 2
        else:
            sigma = 23.5 + 1000.0 * (p - 0.7) ** 4
    if p < 0.44:
        sigma = ti.max(sigma, 34.0 * (p / 0.4) ** -2.104)
    return sigma


@ti.func
def elastic_slope(p):
    """Return b [1/GeV^2] in d sigma / dt ~ exp(b t), from the same paper's fit to pp at the beam momentum p."""
    return 5.5 * p**8 / (7.7 + p**8) if p < 2.0 else 5.334 + 0.67 * (p - 2.0)


@ti.func
def _antiproton_annihilation(mass):
    """Return the cross section at sqrt(s) = mass (Koch and Dover, PRC 40, 145 (1989)).

    Heavier baryons take it at the same sqrt(s), as in Bass et al.
    """
    s, s0, a2 = mass * mass, 4.0 * PROTON_MASS**2, 0.05**2
    return 120.0 * s0 / s * (a2 * s0 / ((s - s0) ** 2 + a2 * s0) + 0.6)


@ti.func
def _antiproton_elastic(beam):
    """Return the cross section at a beam momentum, from the fit of Bass et al., which holds from 0.3 to 5 GeV/c."""
    p = ti.math.clamp(beam, 0.3, 5.0)
    return 31.6 + 18.3 / p - 1.1 / (p * p) - 3.8 * p


@ti.func
def sector_of(tables: ti.template(), a, b):
    """Return the sector of the pairs that these two species can turn into."""
    baryon = tables.species[a, BARYON] + tables.species[b, BARYON]
    if tables.species[a, BARYON] * tables.species[b, BARYON] < 0.0:
        baryon = columns.ANNIHILATION
    strangeness = tables.species[a, STRANGENESS] + tables.species[b, STRANGENESS]
    return ti.i32(sector(baryon, strangeness, tables.species[a, CHARGE] + tables.species[b, CHARGE]))


@ti.func
def _background(tables: ti.template(), a, b, mass, p):
    """Return the elastic and the inelastic cross section [mb] beside the resonances, and the inelastic reaction."""
    baryon_a, baryon_b = tables.species[a, BARYON], tables.species[b, BARYON]
    strangeness = tables.species[a, STRANGENESS] + tables.species[b, STRANGENESS]
    quarks = tables.species[a, QUARK_FACTOR] * tables.species[b, QUARK_FACTOR]
    elastic, inelastic = quark_model(quarks)
    start, reaction = CONTINUUM_START[1], CONTINUUM
    if baryon_a == 0.0 and baryon_b == 0.0:
        start, elastic = CONTINUUM_START[0], MESON_MESON_ELASTIC
    elif baryon_a * baryon_b > 0.0:
        start, elastic = CONTINUUM_START[2], quarks * _nucleon_nucleon(beam_momentum(p), a == b)
    elif strangeness * (baryon_a + baryon_b) > 0.0:  # an antistrange quark that the baryon cannot absorb
        elastic = KAON_NUCLEON_ELASTIC
    inelastic *= ti.math.clamp((mass - start - STRANGE_SHIFT * ti.abs(strangeness)) / CONTINUUM_RISE, 0.0, 1.0)
    if baryon_a * baryon_b < 0.0:
        elastic, inelastic, reaction = quarks * _antiproton_elastic(beam_momentum(p)), 0.0, ANNIHILATION
        group = sector_of(tables, a, b)
        if tables.first_pair[group] < tables.first_pair[group + 1]:
            inelastic = quarks * _antiproton_annihilation(mass)
    return elastic, inelastic, reaction


@ti.func
def reaction_at(tables: ti.template(), a, b, product, area):
    """Return the reaction of two hadrons with p_a . p_b = `product`, that pass one another at pi d^2 = `area`."""
    mass = ti.sqrt(a.mass * a.mass + b.mass * b.mass + 2.0 * product)
    p = ti.max(breakup_momentum(mass, a.mass, b.mass), 1e-4)
    elastic, inelastic, reaction = _background(tables, a.species, b.species, mass, p)
    left = ti.max(area, 0.0) - MILLIBARN * inelastic
    if left >= 0.0:
        pair, per_flux = a.species * tables.species.shape[0] + b.species, 1.0 / (p * mass)
        reaction, row, end = NOTHING, tables.first_formation[pair], tables.first_formation[pair + 1]
        if row < end:  # most pairs pass outside all rings, which a bound shows without the sum: F_L^2 is below 1
            column = columns.CEILINGS + ti.min(ti.i32(mass / columns.CEILING_STEP), columns.CEILING_BINS - 1)
            if left - tables.formations[row, column] * per_flux > MILLIBARN * elastic:
                end = row
        while row < end:  # by rising least mass
            resonance, above = (
                ti.i32(tables.formations[row, columns.RESONANCE]),
                mass - tables.formations[row, columns.LIGHTEST],
            )
            if above <= 0.0:
                break
            k = ti.i32(above / tables.species[resonance, columns.BIN_WIDTH])
            if k < BINS:
                strength = tables.formations[row, columns.STRENGTH] * tables.shapes[resonance, k, columns.BREIT_WIGNER]
                left -= strength * barrier(p, ti.i32(tables.formations[row, columns.FORMATION_ORBITAL])) * per_flux
                if left < 0.0:
                    reaction = resonance
                    break
            row += 1
        if 0.0 <= left < MILLIBARN * elastic:
            reaction = ELASTIC
    return reaction
