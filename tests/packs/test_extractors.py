"""The shipped packs' extractors, on outputs whose answers are known in closed form and on real sample files."""

import math
import re
import runpy

import numpy as np
import pytest

from hydrotui.codes.extraction import Extracted, extract
from hydrotui.codes.pack_schema import AppliedPack, variants
from hydrotui.packs import load_pack
from hydrotui_engine.errors import BlockedError
from hydrotui_engine.formats.grids import GridFile


def answer(pack, name, files):
    """In this process, and checked as the machinery checks it."""
    found = runpy.run_path(str(load_pack(pack).folder / "extract.py"))[name](files)
    lists = {key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in found.items()}
    return Extracted.model_validate(lists)


def area(curve):
    return sum(curve.y) * (curve.x[1] - curve.x[0])


def lab_surface():
    """Random elements: tau, eta_s, and Cartesian u^mu and dSigma_mu, whose product needs no Milne convention."""
    random = np.random.default_rng(3)
    tau, eta = random.uniform(1, 8, 50), random.uniform(-2, 2, 50)
    u = random.normal(0, 0.5, (50, 4))
    u[:, 0] = np.sqrt(1 + (u[:, 1:] ** 2).sum(axis=1))
    normal = random.normal(0, 0.1, (50, 4))
    normal[:, 0] += 2
    return tau, eta, u, normal


def boosted(vector, eta):
    """The components of an upper-index vector in the frame that moves with rapidity eta_s."""
    t, x, y, z = vector.T
    return np.column_stack([t * np.cosh(eta) - z * np.sinh(eta), x, y, z * np.cosh(eta) - t * np.sinh(eta)])


def write_music(folder, tau, eta, u, normal):
    local = boosted(normal * [1, -1, -1, -1], eta) * [1, -1, -1, -1]
    rows = np.zeros((len(tau), 34), np.float32)
    rows[:, 0], rows[:, 3], rows[:, 8:12] = tau, eta, boosted(u, eta)
    rows[:, 4:7], rows[:, 7] = local[:, :3] / tau[:, None], local[:, 3]
    files = [folder / f"surface_eps_0.18_{thread}.dat" for thread in range(3)]
    for path, part in zip(files, (rows[:20], rows[:0], rows[20:]), strict=True):
        part.tofile(path)
    return files


def write_clvisc(folder, tau, eta, u, normal):
    folder.mkdir(exist_ok=True)
    local = boosted(u, eta)
    rows = np.column_stack([boosted(normal * [1, -1, -1, -1], eta), local[:, 1:] / local[:, :1], eta])
    np.savetxt(folder / "hypersf.dat", rows, header="Tfrz=0.137")
    np.savetxt(folder / "sf_txyz.dat", np.column_stack([tau * np.cosh(eta), 0 * tau, 0 * tau, tau * np.sinh(eta)]))
    return [folder / "hypersf.dat", folder / "sf_txyz.dat"]


@pytest.mark.parametrize(("pack", "write"), [("music", write_music), ("clvisc", write_clvisc)])
def test_a_surface_gives_what_its_cartesian_vectors_give(tmp_path, pack, write):
    tau, eta, u, normal = lab_surface()
    files, volume = write(tmp_path, tau, eta, u, normal), (u * normal).sum(axis=1)
    found = answer(pack, "freezeout_volume", files)
    assert (found.value, found.y[-1], found.error) == (pytest.approx(volume.sum()), pytest.approx(volume.sum()), None)
    assert answer(pack, "freezeout_time", files).value == pytest.approx(volume @ tau / volume.sum())
    assert answer(pack, "radial_flow", files).value == pytest.approx(volume @ np.hypot(*u.T[1:3]) / volume.sum())


@pytest.mark.parametrize(("pack", "write"), [("music", write_music), ("clvisc", write_clvisc)])
@pytest.mark.parametrize("turn", [0, 0.7])
def test_the_anisotropy_of_an_ellipse_of_velocities_needs_no_event_plane(tmp_path, pack, write, turn):
    angle = np.arange(24) * 2 * np.pi / 24
    flow = (0.8 * np.cos(angle) + 0.4j * np.sin(angle)) * np.exp(1j * turn)
    u = np.column_stack([np.sqrt(1 + abs(flow) ** 2), flow.real, flow.imag, 0 * angle])
    files = write(tmp_path, 5 + 0 * angle, 0 * angle, u, u * [1, -1, -1, -1])  # unit volumes
    assert answer(pack, "flow_anisotropy", files).value == pytest.approx((0.8**2 - 0.4**2) / (0.8**2 + 0.4**2))


def test_music_reads_a_real_text_surface(shared):
    path = shared / "data/samples/music_surface_one_cell.dat"
    tau, _, _, _, s0, s1, s2, s3, u0, u1, u2, u3, *_ = map(float, path.read_text().split())
    volume = tau * (s0 * u0 + s1 * u1 + s2 * u2) + s3 * u3
    assert answer("music", "freezeout_volume", [path]).value == pytest.approx(volume)


def test_music_refuses_surfaces_that_would_mislead(tmp_path):
    tau, eta, u, normal = lab_surface()
    first, empty, last = write_music(tmp_path, tau, eta, u, normal)
    with pytest.raises(ValueError, match="never crossed"):
        answer("music", "freezeout_volume", [empty])
    with pytest.raises(ValueError, match=r"e = 0.18, 0.3 GeV"):
        answer("music", "freezeout_volume", [first, last.rename(tmp_path / "surface_eps_0.3.dat")])
    first.write_bytes(first.read_bytes()[:-8])
    with pytest.raises(ValueError, match="cut short"):
        answer("music", "freezeout_volume", [first])
    with pytest.raises(ValueError, match="unstable"):
        answer("music", "freezeout_volume", write_music(tmp_path, tau, eta, u * np.nan, normal))


def test_clvisc_averages_events_and_refuses_half_of_one(tmp_path):
    tau, eta, u, normal = lab_surface()
    files = [path for k in (1, 3) for path in write_clvisc(tmp_path / f"event{k}", tau, eta, u, k * normal)]
    found, volume = answer("clvisc", "freezeout_volume", files), (u * normal).sum()
    assert (found.value, found.error, found.y[-1]) == pytest.approx((2 * volume, volume, 2 * volume))
    with pytest.raises(ValueError, match=r"no sf_txyz\.dat in event3"):
        answer("clvisc", "freezeout_volume", files[:3])
    np.savetxt(files[1], np.loadtxt(files[1])[:-1])
    with pytest.raises(ValueError, match="cut short"):
        answer("clvisc", "freezeout_volume", files)


@pytest.mark.parametrize("ncoll", ["", "900"])
def test_trento_lines_give_the_means_of_the_real_grids(tmp_path, shared, ncoll):
    grids = list(GridFile(shared / "data/samples/trento_PbPb_3events.hdf").read(range(3)))
    line = "0 {b} {npart:.0f} " + ncoll + " {mult} {e2} {e3} {e4} {e5}\n"
    (path := tmp_path / "printed").write_text("".join(line.format(**grid.header) for grid in grids))
    axis = (np.arange(100) - 49.5) * 0.2
    for order in (2, 3):
        shapes = []
        for grid in grids:
            z = axis + 1j * axis[:, None]
            z = z - np.average(z, weights=grid.values)
            shapes.append(abs((grid.values * z**order).sum()) / (grid.values * abs(z) ** order).sum())
        found = answer("trento", f"ecc{order}", [path])
        assert (found.value, found.error) == pytest.approx((np.mean(shapes), np.std(shapes, ddof=1) / math.sqrt(3)))
    assert answer("trento", "mult", [path]).value == pytest.approx(np.mean([g.values.sum() * 0.2**2 for g in grids]))
    assert answer("trento", "npart", [path]).value == pytest.approx(np.mean([g.header["npart"] for g in grids]))


@pytest.mark.parametrize("text", ["", "0 1 2 3 4 5 6 7\n1 1 2 3 4 5 6 0.", "0 1 2 3 4 5 6 7 8 9 10 11\n"])
def test_trento_refuses_other_lines(tmp_path, text):
    (path := tmp_path / "printed").write_text(text)
    with pytest.raises(ValueError, match="8 or 9 numbers"):
        answer("trento", "npart", [path])


@pytest.mark.parametrize("name", ["smash_particle_lists.oscar", "smash_particle_lists_extended.oscar"])
def test_smash_reads_real_lists(shared, name):
    path = shared / "data/samples" / name
    rows = np.loadtxt(path)
    charged = rows[rows[:, 11] != 0]
    found = answer("smash", "net_charge", [path])
    assert (found.value, found.error, area(found)) == (16, 0, pytest.approx(16))  # O+O
    assert answer("smash", "charged_multiplicity", [path]).value == len(charged) / 5
    assert answer("smash", "mean_pt", [path]).value == pytest.approx(np.hypot(*charged.T[6:8]).mean())
    assert re.search(variants(load_pack("smash"))[""].outputs["particles"].complete, path.read_text())


OSCAR = """#!OSCAR2013 particle_lists t x y z mass p0 px py pz pdg ID charge
# event 0 ensemble 0 in 1
0 0 0 0 0.938 9 9 0 0 2212 0 1
# event 0 ensemble 0 out 1
5 0 0 0 0.938 9 8 0 0 2212 0 1
# event 0 ensemble 0 out 3
9 0 0 0 0.938 2 0.3 0.4 1 2112 0 0
9 0 0 0 0.138 2 0.6 0.8 0 211 1 1
9 0 0 0 0.138 3 0 2 -1 -211 2 -1
# event 0 ensemble 0 end 0 impact 1.000 scattering_projectile_target yes
# event 1 ensemble 0 out 0
# event 1 ensemble 0 end 0 impact 9.000 scattering_projectile_target no
"""


def test_smash_takes_the_last_snapshot_and_counts_an_empty_event(tmp_path):
    (path := tmp_path / "lists.oscar").write_text(OSCAR)
    values = [answer("smash", name, [path]).value for name in ("net_charge", "charged_multiplicity", "mean_pt")]
    assert values == pytest.approx([0, 1, 1.5])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OSCAR.rpartition("# event 1 ensemble 0 end")[0], "stops inside an event"),
        (OSCAR.replace("out 3", "out 4"), "without its 4 whole rows"),
        (OSCAR.partition("# event")[0], "no finished event"),
        ("OSC1999A\n", "not an OSCAR2013 list"),
    ],
)
def test_smash_refuses_an_unfinished_list(tmp_path, text, cause):
    (path := tmp_path / "lists.oscar").write_text(text)
    with pytest.raises(ValueError, match=cause):
        answer("smash", "net_charge", [path])


def test_an_answer_and_a_refusal_both_come_back_from_the_extractors_own_process(tmp_path, shared):
    pack = load_pack("smash")
    knowledge = AppliedPack(variants(pack)[""], pack)
    assert extract(knowledge, "net_charge", [shared / "data/samples/smash_particle_lists.oscar"], tmp_path).value == 16
    (path := tmp_path / "lists.oscar").write_text(OSCAR[:200])
    with pytest.raises(BlockedError, match="cut short"):
        extract(knowledge, "net_charge", [path], tmp_path)
