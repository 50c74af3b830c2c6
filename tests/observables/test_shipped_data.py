"""The shipped measurements are the published ones, and stand only beside what they measure."""

import csv
import math
import re
from itertools import pairwise

import numpy as np
import pytest

from hydrotui_engine.observables import Analysis
from hydrotui_engine.observables.measured import Conditions, Setup, match_measurements
from hydrotui_engine.observables.measured.shipped import catalogue, measurements_of, published_series

# The part of a dataset's name after its system, and that of its source.
SOURCES = {
    "multiplicity": "dnchdeta", "transverse-energy": "detdeta", "pseudorapidity": "dnchdeta_eta",
    "identified-spectra": "spectra", "spectra": "spectra_charged", "mean-pt": "meanpt*", "lambda": "strange",
    "multistrange": "strange", "flow": "vn_pt0.2-5", "flow-narrow": "vn_pt0.2-3", "flow-pt": "vn_pt_30-40",
    "flow-eta": "vn_eta", "pt-fluctuations": "ptfluct", "symmetric-cumulants": "sc", "protons": "protons_y",
    "v2": "v[2n]", "v3": "vn",
}  # fmt: skip
OTHERWISE = {
    "alice-oo5360-flow": "alice_oo5360_vn",
    "alice-pbpb5020-identified-spectra": "alice_pbpb5020_spectra_30-40",
    "phenix-auau-multiplicity": "phenix_auau_dnchdeta_detdeta",
}
LEFT_OUT = {"alice_ppb5020_vn", "cms_ppb5020_vn", "na49_pbpb_yields", "alice_pbpb2760_vn_pt_identified"}
LEFT_OUT |= {"derived_pbpb5020_meanpt_30-40", "alice_pbpb5020_dndy_identified"}  # not published; a second copy
QUANTITIES = {"meanpt": "meanpt", "sqrtcmmpt": "deltapt", "rhov22pt": "rhov2pt", "rhov32pt": "rhov3pt"}
QUANTITIES |= {"v22": "v2", "v32": "v3", "v42": "v4"}
SPECIES = {"pi+": ("pi", "pi+", "pi-"), "K+": ("K", "K+", "K-"), "p": ("p", "p", "pbar"), "net_p": ("net-p",)}
SPECIES |= {"Lambda": ("Lambda", "Lambda"), "Xi-": ("Xi- + Xibar+",), "Omega-": ("Omega- + Omegabar+",), "": ("",)}


def source_of(shared, name):
    experiment, system, topic = name.replace("auau-scan", "auau_bes").split("-", 2)
    stem = OTHERWISE.get(name, f"{experiment}_{system}_{SOURCES.get(topic, topic)}")
    return min(
        path for folder in ("calibration", "measured") for path in (shared / "data" / folder).glob(f"{stem}.csv")
    )


def rows_of(path):
    return list(csv.DictReader(line for line in path.read_text().splitlines() if not line.startswith("#")))


def letters(name):
    plain = re.sub(r"[^a-z0-9]", "", name.lower())
    return QUANTITIES.get(plain, plain)


def rows_for(series, rows):
    """The source's rows of this series' observable, hadron and energy, and of its class if it is a curve."""
    species, _, quantity = re.sub(r"\(.*", "", series["observable"]).rpartition(".")
    hadron = SPECIES[species][{"particle": 1, "antiparticle": 2}.get(series.get("counts"), 0)]
    return [
        row
        for row in rows
        if row.get("species", "") == hadron
        and letters(row.get("observable", quantity)) == letters(quantity)
        and float(row.get("sqrt_s", 0)) == series.get("sqrt_s", 0)
        and series.get("centrality") in (None, [float(row.get("cent_low", 30)), float(row.get("cent_high", 40))])
    ]


@pytest.mark.parametrize("name", catalogue())
def test_every_figure_is_that_of_its_source(shared, name):
    path, dataset = source_of(shared, name), catalogue()[name]
    every = rows_of(path)
    for series in published_series(name):
        axis = next(iter(re.findall(r"\((.*)\)", series["observable"])), "cent")
        rows = rows_for(series, every)["decorrelation" in name :]
        places = sorted(
            (float(r.get(f"{axis}_low") or r[axis]), float(r.get(f"{axis}_high") or r[axis]), n)
            for n, r in enumerate(rows)
        )
        spans = series.get("bins") or list(pairwise(series.get("edges", ()))) or [(x, x) for x in series["at"]]
        if axis in rows[0]:
            assert np.mean(spans, axis=1) == pytest.approx([low for low, _, _ in places])
        else:  # one source trims its bins by 0.01
            assert np.array(spans) == pytest.approx(np.array(places)[:, :2], abs=0.011 * (axis == "eta"))
        for number, row in enumerate(rows[n] for _, _, n in places):
            ours = {key: series[key][number] for key in ("value", "stat", "sys", "total") if key in series}
            theirs = {key: float(row[key]) for key in ("value", "stat", "sys") if row.get(key)}
            if "sys_minus" in row:
                sides = [float(row["sys_minus"]), float(row["sys_plus"])]
                theirs["sys"] = sides if sides[0] != sides[1] else sides[0]
            assert ours == (theirs if len(theirs) > 1 else theirs | {"total": float(row["error"])})
    notes = path.read_text()
    assert all(part in notes for part in re.findall(r"\d{4,}(?:\.\d{4,})?", dataset.source))
    if dataset.pt and "flow-pt" not in name:
        assert "{:g}<pT<{:g}".format(*dataset.pt) in notes
    for symbol, window in (("eta", dataset.eta), ("y", dataset.rapidity)):
        assert not window or f"|{symbol}|<{window[1]:g}" in notes or name.endswith("rho") or "ppb" in name
    assert "eta_gap" not in dataset.cuts or f"|Delta eta|>{dataset.cuts['eta_gap']:g}" in notes
    assert (dataset.feed_down == "protons") == bool(re.search(r"(?i)include weak|not corrected for weak", notes))


def test_each_source_is_shipped_or_left_out_on_purpose(shared):
    sources = {path.stem for folder in ("calibration", "measured") for path in (shared / "data" / folder).glob("*.csv")}
    assert sources - {source_of(shared, name).stem for name in catalogue()} == LEFT_OUT


def beside(centrality, system=(208, 208), sqrt_s=5020, sums=(), flat=False, notes=False, frame=0.0, **cuts):
    collision = Conditions(system, sqrt_s, centrality, frame_rapidity=frame)
    setup = Setup(collision, complete=True, boost_invariant=flat, sums=sums)
    found = match_measurements({"a": setup}, Analysis(**cuts))
    return " ".join(found.notes) if notes else {each.observable: each for each in found.shown["a"]}


def value(measurement):
    return measurement.points[0].value


def integral(spectrum, power=0):
    return sum(p.value * (p.bin.high - p.bin.low) * p.bin.centre**power for p in spectrum.points)


@pytest.mark.slow
@pytest.mark.parametrize("sqrt_s", [2760, 5020])
def test_charged_spectra_are_in_their_right_classes(sqrt_s):
    """Their source has no labels. Some 8% of the hadrons lie below the first bin, and a class away is 19% or more."""
    for spectrum in measurements_of(f"alice-pbpb{sqrt_s}-spectra"):
        multiplicity = value(beside(spectrum.conditions.centrality, sqrt_s=sqrt_s)["dnch_deta"])
        assert 0.86 < integral(spectrum) / multiplicity < 0.98


def test_the_charged_mean_pt_is_over_all_pt():
    """Its table names no window. The spectrum gives it only once the hadrons below 0.15 GeV are added."""
    for spectrum in measurements_of("alice-pbpb5020-spectra"):
        found = beside(spectrum.conditions.centrality)
        soft = value(found["dnch_deta"]) - integral(spectrum)
        whole = (integral(spectrum, 1) + 0.1 * soft) / value(found["dnch_deta"])
        above = integral(spectrum, 1) / integral(spectrum)
        assert abs(value(found["mean_pt"]) - whole) < abs(value(found["mean_pt"]) - above)


@pytest.mark.parametrize(
    ("system", "sqrt_s", "centrality"),
    [((208, 208), 2760, (0, 5)), ((208, 208), 5020, (30, 40)), ((197, 197), 19.6, (0, 5))],
)
def test_spectra_are_converted_so_that_they_sum_to_most_of_the_yields(system, sqrt_s, centrality):
    found = beside(centrality, system, sqrt_s, sums=("feed_down",))
    for species in ("pi+", "K+", "p"):
        assert 0.6 < integral(found[f"{species}.spectrum(pt)"]) / value(found[f"{species}.dndy"]) < 1


def test_yields_of_a_wider_class_are_those_published_for_it(shared):
    found = beside((0, 10))
    for row in rows_of(shared / "data/measured/alice_pbpb5020_dndy_identified.csv"):
        if row["cent_low"] == "0":
            (point,) = found[{"pi": "pi+", "K": "K+", "p": "p"}[row["species"]] + ".dndy"].points
            assert (2 * point.value, 2 * point.error) == pytest.approx((float(row["value"]), float(row["error"])), 2e-3)


def test_a_mean_pt_is_merged_by_yield_over_charges_and_classes():
    sums = [(18.4, 0.949), (13.5, 0.959)]  # PHENIX's protons and antiprotons in 0-5%
    right = sum(n * pt for n, pt in sums) / sum(n for n, _ in sums)
    assert value(beside((0, 5), (197, 197), 200)["p.mean_pt"]) == pytest.approx(right)
    parts = [beside(span) for span in ((40, 50), (50, 60), (60, 70))]
    right = np.average([value(x["p.mean_pt"]) for x in parts], weights=[value(x["p.dndy"]) for x in parts])
    assert value(beside((40, 70))["p.mean_pt"]) == pytest.approx(right)


def test_flow_is_merged_in_squares_from_narrow_classes_and_the_model_follows():
    v2 = beside((0, 5))["v2"]
    squares = np.square([0.02105737, 0.02415874, 0.02759657, 0.03113175, 0.03475607])
    assert value(v2) == pytest.approx(math.sqrt(squares.mean()))
    assert dict(v2.cuts) == {"eta_gap": 1.0, "equal_weights": True}
    assert "v2" not in beside((0, 20), (197, 197), 200)  # from classes in which the weights of events matter
    assert "rho_v2_pt" in beside((10, 15))
    assert "rho_v2_pt" not in beside((10, 20))
    assert "v2(pt)" not in beside((30, 50))


def test_the_measurement_nearest_to_the_studys_cuts_is_chosen():
    wide = beside((30, 40), pt=(0.2, 5.0))["v2"]
    assert (value(wide), dict(wide.cuts)) == (0.0991, {"eta_gap": 1.0})
    assert dict(beside((30, 40))["mean_pt"].cuts) == {"pt": (0, math.inf)}
    primary, inclusive = (beside((0, 5), (197, 197), 200, feed_down=each)["p.dndy"] for each in (False, True))
    assert (primary.label, value(primary)) == ("PHENIX", pytest.approx(15.95))
    assert (inclusive.label, value(inclusive)) == ("STAR", pytest.approx(30.7))
    assert value(beside((0, 5), (197, 197), 200, particles_alone=True)["p.dndy"]) == 18.4


def test_stars_protons_are_compared_with_weak_decays_and_its_pions_without():
    found = beside((0, 5), (197, 197), 7.7)
    assert value(found["net_p.dndy"]) == pytest.approx(54.96 - 0.3981)
    assert dict(found["net_p.dndy"].cuts) == {"rapidity_window": 0.2, "feed_down": True}
    assert dict(found["pi+.dndy"].cuts) == {"rapidity_window": 0.2}


def test_errors_at_ninety_percent_confidence_become_one_sigma():
    point = measurements_of("phobos-auau19-pseudorapidity")[0].points[0]
    assert (point.minus, point.plus) == pytest.approx((1.35 / 1.645, 0.59 / 1.645), rel=1e-3)


def test_nothing_stands_beside_another_system_energy_or_class():
    assert not beside((0, 5), sqrt_s=5360)
    assert not beside((0, 5), (20, 20), 5360)
    assert not beside((0.5, 4.5))
    assert "pi+.dndy" in beside((0, 5), (1, 208))
    assert not beside((0, 5), (208, 1))  # its window of rapidity lies on the other side
    assert "dnch_deta(eta)" in beside((0, 5))
    assert "dnch_deta(eta)" not in beside((0, 5), flat=True)


def test_data_stand_only_beside_a_run_in_their_own_frame():
    assert "a run with collision.rapidity_shift = 0.465" in beside((5, 10), (1, 208), notes=True)
    assert list(beside((5, 10), (1, 208), frame=0.465)) == ["dnch_deta(eta)"]
    assert "pi+.dndy is not shown: it is in the frame of the nucleon pair" in beside(
        (5, 10), (1, 208), frame=0.465, notes=True
    )


def test_cuts_that_the_stored_sums_cannot_give_are_named():
    assert "p.spectrum(pt)" not in beside((0, 5), (197, 197), 19.6)
    assert "a run with feed_down in output.sums" in beside((0, 5), (197, 197), 19.6, notes=True)
