"""One lopsided fireball, saved in each layout that people have, is read as the same grid or refused by name."""

import gzip

import h5py
import numpy as np
import pytest

import hydrotui_engine as ht
from hydrotui_engine.constants import HBARC
from hydrotui_engine.stages.initial.file_source import FileEvents
from hydrotui_engine.stages.initial.matching import landau_match, matched
from hydrotui_engine.stages.initial.resampling import resample
from hydrotui_engine.states.fluid import unpack_motion

STEP, ETA_STEP, TAU = 0.4, 0.5, 0.4
X, ETA = STEP * np.arange(-10, 11), ETA_STEP * np.arange(-8, 9)
METRIC = np.diag([1.0, -1, -1, -1])


def fireball(eta, y, x):
    return 20 * np.exp(-((x - 0.3 * eta) ** 2) / 1.5 - (y + 0.4) ** 2 / 2 - (eta - 0.5) ** 2 / 2)


def baryons(eta, y, x):
    return 0.01 * (1 + np.tanh(eta)) * fireball(eta, y, x)


CELLS = np.meshgrid(ETA, X, X, indexing="ij")
E, N = fireball(*CELLS), baryons(*CELLS)
TABLE = np.column_stack([each.ravel() for each in (CELLS[2], CELLS[1], CELLS[0], E, N)])
MULT = E[8].sum() * STEP**2


def physics(path, hydro=(), **keys):
    initial = {"model": "file", "path": str(path), "quantity": "energy"} | keys
    return ht.make_physics(initial=initial, hydro=dict(hydro))


def read(path, **keys):
    return FileEvents(physics(path, **keys).initial).first


def check(path, hydro=(), **keys):
    settings = physics(path, hydro, **keys)
    return settings.initial.check(settings)


def as_npy(path, array):
    with path.open("wb") as file:
        np.save(file, array)


def as_npz(path, **arrays):
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)


def as_hdf5(path, array, **attributes):
    with h5py.File(path, "w") as file:
        file.create_dataset("event_0", data=array).attrs.update(attributes)


def as_table(path, table=TABLE, header="x y eta e n", **options):
    np.savetxt(path, table, "%.8g", header=header, **options)


HEADER = f"event 0\nb     = 1.5\nnpart = 30\nmult  = {MULT}"
STEPS = {"step": STEP, "eta_step": ETA_STEP}
FIRST, SECOND = STEPS | {"quantity": "entropy"}, STEPS | {"quantity": "tau_energy"}
LAYOUTS = {
    "TRENTo-3D 2.0, text": (lambda p: as_table(p, E.reshape(-1, 21), HEADER), SECOND),
    "TRENTo-3D 2.0, HDF5": (lambda p: as_hdf5(p, E, b=1.5, npart=30, mult=MULT), SECOND),
    "TRENTo-3D 1, text": (lambda p: as_table(p, E.reshape(17, -1).T, f"{HEADER}\ne2    = 0.1"), FIRST),
    "TRENTo-3D 1, HDF5": (
        lambda p: as_hdf5(p, E.transpose(1, 2, 0), b=1.5, npart=30, mult=MULT, e2=0.1, dxy=STEP, deta=ETA_STEP),
        {"quantity": "entropy"},
    ),
    "a block": (lambda p: as_table(p, E.T.reshape(-1, 17), ""), STEPS | {"axes": "x y eta"}),
    "npy": (lambda p: as_npy(p, E.T), STEPS | {"axes": "[x, y, eta_s]"}),
    "npy of events": (lambda p: as_npy(p, np.stack([E, 2 * E], axis=1)), STEPS | {"axes": "eta event y x"}),
    "npz": (lambda p: as_npz(p, e=E.T, rhob=N.T, x=X, y=X, eta_s=ETA), {"axes": "x y eta"}),
    "a table": (as_table, {}),
    "a shuffled table": (lambda p: as_table(p, np.random.default_rng(1).permutation(TABLE)), {}),
    "a spreadsheet": (
        lambda p: as_table(
            p, TABLE, '"X (fm)";Y [fm];eta_s;e [GeV/fm^3];n_B', delimiter=";", comments="", newline="\r\n"
        ),
        {},
    ),
    "no headings": (lambda p: as_table(p, TABLE[:, [2, 0, 1, 4, 0, 3]], ""), {"columns": "eta x y n skip e"}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_grid(tmp_path, layout):
    write, keys = LAYOUTS[layout]
    write(path := tmp_path / "event")
    grid = read(path, **keys)
    assert np.allclose(grid.values, E, rtol=1e-7, atol=0) and (grid.step, grid.eta_step) == (STEP, ETA_STEP)
    assert grid.centre == (0, 0, 0)
    assert (grid.baryon_density is None) == any(word in layout for word in ("TRENTo", "block", "npy"))
    assert grid.baryon_density is None or np.allclose(grid.baryon_density, N, rtol=1e-7, atol=0)
    if "HDF5" not in layout:
        path.write_bytes(gzip.compress(path.read_bytes()))
        assert np.array_equal(read(path, **keys).values, grid.values)


def test_a_grid_off_centre_keeps_its_place_energy_and_baryons_at_other_steps(tmp_path):
    cells = np.meshgrid(
        0.15 + 0.25 * np.arange(-16, 22), 0.2 * np.arange(-27, 23), 0.2 * np.arange(-22, 30), indexing="ij"
    )
    as_table(
        tmp_path / "cells",
        np.column_stack([each.ravel() for each in (*cells[::-1], fireball(*cells), baryons(*cells))]),
    )
    values, x_first, y_first, n, _ = resample(read(tmp_path / "cells"), 0.3, 0.4)
    planes, rows, columns = values.shape
    axes = 0.4 * (np.arange(planes) - planes // 2), y_first + 0.3 * np.arange(rows), x_first + 0.3 * np.arange(columns)
    points = np.meshgrid(*axes, indexing="ij")
    assert np.abs(values - fireball(*points)).max() < 2e-4 * 20
    assert np.abs(n - baryons(*points)).max() < 0.01 * n.max()
    assert n.sum() * 0.3**2 * 0.4 == pytest.approx(baryons(*cells).sum() * 0.2**2 * 0.25, rel=2e-3)


@pytest.mark.parametrize(
    ("write", "keys", "cause"),
    [
        (lambda p: as_npy(p, E), STEPS, "does not say which axis is which"),
        (lambda p: as_npy(p, E), {"axes": "eta y x", "step": STEP}, r"Set initial\.eta_step"),
        (lambda p: as_npy(p, E[8]), {}, r"Set initial\.step"),
        (lambda p: as_npy(p, E[8]), STEPS, "read as one plane"),
        (lambda p: as_npy(p, E[:11]), STEPS | {"axes": "eta y x"}, "last plane in eta_s holds"),
        (lambda p: as_npy(p, E.astype(complex)), STEPS, "not real numbers"),
        (lambda p: as_npy(p, E.astype(object)), STEPS, "Python objects"),
        (lambda p: as_npz(p, e=E, ux=E), STEPS, "holds the arrays e, ux"),
        (lambda p: as_npz(p, e=E, eta=ETA), {"axes": "x y eta"}, r"Check initial\.axes"),
        (lambda p: as_table(p, E.reshape(-1, 21), ""), {"step": STEP}, 'set initial.axes = "eta y x"'),
        (lambda p: as_table(p, E.reshape(-1, 21)[:-3], HEADER), SECOND, "cut short"),
        (lambda p: as_table(p, E.reshape(-1, 21), HEADER), STEPS, 'Set initial.quantity = "tau_energy"'),
        (lambda p: as_table(p, header=""), {}, r"Name them in initial\.columns"),
        (lambda p: as_table(p, header="x y eta e ux"), {}, "do not tell what each holds"),
        (lambda p: as_table(p, header="x y z e n"), {}, "do not tell what each holds"),
        (lambda p: as_table(p, header="x y eta e[1/fm^4] n"), {}, r"gives e in 1/fm\^4"),
        (lambda p: as_table(p, header="x y eta s n"), {}, 'Set initial.quantity = "entropy"'),
        (as_table, {"columns": "x y eta n e"}, "calls column 4 n"),
        (as_table, {"step": 0.2}, "has 0.4 between its points in fm, not 0.2"),
        (as_table, {"rows": "x"}, "initial.rows has no meaning"),
        (lambda p: as_table(p, TABLE[:-7]), {}, "cut short, or leaves cells out"),
        (lambda p: as_table(p, np.vstack([TABLE, TABLE])), {}, "some cells twice"),
        (lambda p: as_table(p, TABLE * [1, 0.5, 1, 1, 1]), {}, "They must be equal"),
        (lambda p: as_table(p, TABLE / [STEP, STEP, 1, 1, 1] + [10, 10, 0, 0, 0]), {}, "an index"),
        (lambda p: as_table(p, TABLE + np.array([0, 0, 5, 0, 0])), {}, "no matter at eta_s = 0"),
        (as_table, {"hydro": {}}, r"net baryons, which the hydro would drop"),
        (as_table, {"hydro": {"baryons": True, "dimensions": 2}}, "17 planes in eta_s"),
        (as_table, {"hydro": {"baryons": True, "step": 0.01, "eta_step": 0.02}}, "25,000,000, the limit"),
        (lambda p: as_table(p, np.c_[TABLE, 0 * E.ravel() + 1], "x y eta e n tau"), {}, r"Set hydro\.tau0 = 1"),
    ],
)
def test_a_grid_that_cannot_be_told_or_kept_whole_is_refused(tmp_path, write, keys, cause):
    write(tmp_path / "event")
    with pytest.raises(ht.InputError, match=cause):
        check(tmp_path / "event", **({"hydro": {"baryons": True}} | keys))


def test_arrays_that_claim_to_be_huge_are_refused_unread(tmp_path):
    with h5py.File(tmp_path / "event.h5", "w") as file:
        file.create_dataset("event_0", (4000, 4000, 4000), float, chunks=True)
    with (tmp_path / "event.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (4000,) * 3})
    for name, cause in (("event.h5", "the limit"), ("event.npy", "cut short")):
        with pytest.raises(ht.InputError, match=cause):
            read(tmp_path / name, axes="eta y x", **STEPS)


def moving_fluid(eta, y, x):
    """Return e, u^mu and pi^{mu nu} in the orthonormal frame: unequal pressures, boosted in all three directions."""
    e, flow = fireball(eta, y, x), np.stack([0.3 * x, 0.2 * y + 0.1, 0.1 * (eta + x)], axis=-1)
    gamma, boost = np.sqrt(1 + np.sum(flow**2, axis=-1)), np.zeros((*e.shape, 4, 4))
    boost[..., 0, 0], boost[..., 0, 1:], boost[..., 1:, 0] = gamma, flow, flow
    boost[..., 1:, 1:] = np.eye(3) + flow[..., None] * flow[..., None, :] / (1 + gamma[..., None, None])
    at_rest = np.array([[0, 0, 0, 0], [0, 0.2, 0.03, 0.04], [0, 0.03, 0.05, -0.02], [0, 0.04, -0.02, -0.25]])
    return e, boost[..., 0], e[..., None, None] * (boost @ at_rest @ boost)


def music_table(cells, e, u, pi, tau):
    """Return the rows of the layout, x slower than y, from arrays [eta_s, y, x]."""
    milne, (upper, right) = np.array([1, 1, 1, 1 / tau]), np.triu_indices(4)
    stress = (pi * np.outer(milne, milne))[..., upper, right] / HBARC
    rows = np.concatenate([np.stack([cells[0], cells[2], cells[1], e], axis=-1), u * milne, stress], axis=-1)
    return rows.transpose(0, 2, 1, 3).reshape(-1, 18)


def ip_glasma(planes=1, points=21, step=STEP, end=f" tau= {TAU}"):
    return f"dummy 1 etamax= {planes} xmax= {points} ymax= {points} deta= 0 dx= {step} dy= {step}{end}"


def tensor_of(e, u, pi, pressure):
    return (e + pressure)[..., None, None] * u[..., None] * u[..., None, :] - pressure[..., None, None] * METRIC + pi


PLANE = [each[8:9] for each in CELLS]
MUSIC = music_table(PLANE, *moving_fluid(*PLANE), TAU)
FULL = {"quantity": "stress_energy"}


@pytest.mark.parametrize(
    "header",
    [ip_glasma(), ip_glasma(end=""), f"tau_in_fm {TAU} etamax= 1 xmax= 21 ymax= 21 deta= 0 dx= {STEP} dy= {STEP}"],
)
def test_a_full_tensor_is_read_in_gev_and_the_orthonormal_frame(tmp_path, header):
    as_table(tmp_path / "fluid", MUSIC, header)
    grid, (e, u, pi) = read(tmp_path / "fluid", **FULL), moving_fluid(*PLANE)
    found = unpack_motion(matched(grid, STEP, ETA_STEP).motion)
    assert (grid.tau, grid.step, grid.conformal) == (TAU, STEP, True) and np.allclose(grid.values, e[0])
    assert np.allclose(found["velocity"][e[0] > 1e-8], u[e > 1e-8], atol=1e-6)
    assert np.allclose(found["shear"], pi[0], atol=1e-6) and np.abs(found["bulk"]).max() < 1e-9


def test_a_tensor_with_planes_bulk_and_baryons_keeps_its_charges_on_any_grid(tmp_path):
    e, u, pi = moving_fluid(*CELLS)
    extra = [each.transpose(0, 2, 1).ravel() for each in (-0.05 * e, N)]
    as_table(tmp_path / "fluid", np.column_stack([music_table(CELLS, e, u, pi, TAU), *extra]), ip_glasma(17))
    grid, charges = read(tmp_path / "fluid", **FULL), tensor_of(e, u, pi, e / 3 - 0.05 * e)[..., 0, :]
    assert not grid.conformal and grid.eta_step == ETA_STEP
    for step, eta_step in ((0.4, 0.5), (0.55, 0.7), (0.2, 0.25)):
        energy, _, _, n, motion = matched(grid, step, eta_step)
        fluid, cell = unpack_motion(motion), step**2 * eta_step / (STEP**2 * ETA_STEP)
        tensor = tensor_of(energy, fluid["velocity"], fluid["shear"], energy / 3 + fluid["bulk"])
        assert cell * tensor[..., 0, :].sum(axis=(0, 1, 2)) == pytest.approx(charges.sum(axis=(0, 1, 2)), rel=1e-6)
        assert cell * np.sum(n * fluid["velocity"][..., 0]) == pytest.approx(np.sum(N * u[..., 0]), rel=1e-6)


def test_a_cell_with_no_rest_frame_keeps_its_energy():
    tensors = np.array([np.diag([1.0, 1, 1, -1]), np.outer(*[[1, 1, 0, 0]] * 2)])  # the first glasma; a ray
    energy, motion = landau_match(tensors)
    fluid = unpack_motion(motion)
    assert tensor_of(energy, fluid["velocity"], fluid["shear"], energy / 3)[:, 0, 0] == pytest.approx([1, 1])
    assert (energy[0], fluid["shear"][0, 3, 3]) == pytest.approx((1, -4 / 3))


def test_ip_glasmas_database_gives_its_events_in_order(tmp_path):
    with h5py.File(tmp_path / "events.h5", "w") as file:
        for number in (2, 10):
            scaled = MUSIC[:, 3:] * np.array([number, 1, 1, 1, 1, *[number] * 10])
            event = file.create_dataset(f"event-{number}/epsilon-u-Hydro-t0.4-{number}.dat", data=scaled)
            event.attrs.update(header=np.bytes_(f"# {ip_glasma()}"), x_size=8.0, y_size=8.0, nx=21, ny=21)
    as_table(tmp_path / "fluid", MUSIC, ip_glasma())
    text, second = (
        read(tmp_path / "fluid", **FULL),
        *FileEvents(physics(tmp_path / "events.h5", **FULL).initial).read([1]),
    )
    assert np.allclose(second.values, 10 * text.values) and (second.centre, second.tau) == ((0, 0, 0), TAU)
    assert np.allclose(second.motion[..., :3], text.motion[..., :3])


def with_columns(**factors):
    return MUSIC * np.array([factors.get(f"c{number}", 1.0) for number in range(1, 19)])


@pytest.mark.parametrize(
    ("table", "header", "keys", "cause"),
    [
        (MUSIC, ip_glasma(), {"quantity": "energy"}, 'Set initial.quantity = "stress_energy"'),
        (MUSIC, ip_glasma(), {"hydro": {}}, r"Set hydro\.tau0 = 0\.4"),
        (MUSIC, ip_glasma(end=""), {"hydro": {}}, r"Set hydro\.tau0 = 0\.4"),
        (MUSIC, ip_glasma(), {"step": 0.2}, r"Remove initial\.step"),
        (MUSIC, ip_glasma(step=0.2), {}, "dx = 0.2 in its header"),
        (MUSIC, "", {}, "needs the header"),
        (MUSIC[:-21], ip_glasma(), {}, "cut short"),
        (MUSIC, ip_glasma(64, 512), {}, "1,250,000, the limit"),
        (MUSIC[:, :12], ip_glasma(), {}, "Tmunu file"),
        (with_columns(c8=TAU, c12=TAU, c15=TAU, c17=TAU, c18=TAU**2), ip_glasma(), {}, "traceless only at tau = 1"),
        (with_columns(c10=-1, c11=-1), ip_glasma(), {}, r"pi\.u is not 0"),
        (MUSIC[:, [0, 1, 2, 3, 5, 6, 7, 4, *range(8, 18)]], ip_glasma(), {}, r"u\.u is not 1"),
        (with_columns(c4=0.05), ip_glasma(), {}, "Check its units"),
    ],
)
def test_a_tensor_in_another_convention_is_refused(tmp_path, table, header, keys, cause):
    as_table(tmp_path / "fluid", table, header)
    with pytest.raises(ht.InputError, match=cause):
        check(tmp_path / "fluid", **(FULL | {"hydro": {"tau0": TAU}} | keys))
