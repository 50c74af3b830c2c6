"""States are copied between the device and the host here. A study needs none of that unless it is asked to."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hydrotui_engine.events import Event
from hydrotui_engine.hadrons.decay_table import decay_table
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.states import hadron_layout
from hydrotui_engine.states.fluid import orthogonal_to, pack_motion, unpack_motion
from hydrotui_engine.states.hadron_layout import DeviceHadrons
from hydrotui_engine.states.particles import Particles
from hydrotui_engine.states.surface import Surface, energy_and_pressure
from hydrotui_engine.states.surface_layout import (
    BARYON_DENSITY,
    CELL_LABEL,
    DENSITY_NAMES,
    DIFFUSION,
    ENERGY_DENSITY,
    EVENT,
    NORMAL,
    POSITION,
    PRESSURE,
    STATE,
    TIME_LABEL,
    DeviceSurfaces,
)


def surfaces_on_host(surfaces: DeviceSurfaces) -> list[Surface]:
    """Return each event's surface, with its elements in the order of their cells on any back end."""
    all_rows, labels = (array.to_numpy()[: surfaces.count] for array in (surfaces.elements, surfaces.labels))
    densities = None if surfaces.densities is None else surfaces.densities.to_numpy()
    order = np.lexsort((labels[:, CELL_LABEL], labels[:, TIME_LABEL]))
    found = []
    for event in range(len(surfaces.volumes)):
        own = order[labels[order, EVENT] == event]
        rows = all_rows[own].astype(float)
        motion = unpack_motion(rows[:, STATE:])
        local = {} if densities is None else _unpack_densities(densities[own], motion["velocity"], surfaces.baryons)
        surface = Surface(
            position=rows[:, POSITION:NORMAL],
            normal=rows[:, NORMAL:STATE],
            **motion,
            **_level(surfaces),
            **local,
            labels=np.column_stack([np.argsort(np.argsort(own)), labels[own, CELL_LABEL:]]).astype(np.int32),
        )
        found.append(surface)
    return found


def surface_on_device(surface: Surface, device: Device) -> DeviceSurfaces:
    """Return any surface as a batch of one event. Its elements are numbered anew, so it gives other hadrons."""
    number = np.arange(len(surface))
    labelled = replace(surface, labels=np.column_stack([number, number, 0 * number]))
    return _on_device([labelled], [surface.volume], [surface.energy], device)


def stored_surfaces_on_device(events: Sequence[Event], device: Device) -> DeviceSurfaces:
    """Return the surfaces of events exactly as the hydro left them, so that they give the same hadrons to the bit."""
    surfaces = [event.surface for event in events if event.surface is not None]
    found = [event.diagnostics for event in events]
    return _on_device(surfaces, [d.surface_volume for d in found], [d.surface_energy for d in found], device)


def select_event(surfaces: DeviceSurfaces, event: int, device: Device) -> DeviceSurfaces:
    """Return one event's surface as a batch of its own."""
    if len(surfaces.volumes) == 1:
        return surfaces
    own = slice(event, event + 1)
    return _on_device(surfaces_on_host(surfaces)[own], surfaces.volumes[own], surfaces.energies[own], device)


def _level(surface: Surface | DeviceSurfaces) -> dict[str, Any]:
    return {name: getattr(surface, name) for name in ("temperature", "energy_density", "pressure", "boost_invariant")}


def _unpack_densities(rows: NDArray[Any], velocity: NDArray[np.float64], baryons: bool) -> dict[str, Any]:
    """Return the fields of a `Surface` from its rows of densities. q^tau makes the current orthogonal to u."""
    rows = rows.astype(float)
    fields = {"local_energy_density": rows[:, ENERGY_DENSITY], "local_pressure": rows[:, PRESSURE]}
    if not baryons:
        return fields
    diffusion = orthogonal_to(velocity, rows[:, DIFFUSION:])
    return fields | {"baryon_density": rows[:, BARYON_DENSITY], "diffusion": diffusion}


def _pack_densities(surface: Surface) -> NDArray[np.float64]:
    rows = np.zeros((len(surface), len(DENSITY_NAMES)))
    rows[:, ENERGY_DENSITY], rows[:, PRESSURE] = energy_and_pressure(surface)
    if surface.baryon_density is not None:
        rows[:, BARYON_DENSITY] = surface.baryon_density
    if surface.diffusion is not None:
        rows[:, DIFFUSION:] = surface.diffusion[:, 1:]
    return rows


def _on_device(surfaces: Sequence[Surface], volumes: ArrayLike, energies: ArrayLike, device: Device) -> DeviceSurfaces:
    baryons = any(each.baryon_density is not None for each in surfaces)
    has_densities = baryons or any(each.local_energy_density is not None for each in surfaces)
    rows, labels, densities = [], [], []
    for event, each in enumerate(surfaces):
        assert each.labels is not None
        order = np.argsort(each.labels[:, 0])
        motion = pack_motion(each.velocity, each.shear, each.bulk)
        rows += [np.column_stack([each.position, each.normal, motion])[order]]
        labels += [np.column_stack([np.full(len(each), event), each.labels[order, 1:]])]
        if has_densities:
            densities += [_pack_densities(each)[order]]
    spare_row = ((0, 1), (0, 0))  # Taichi has no empty arrays
    return DeviceSurfaces(
        elements=device.upload(np.pad(np.concatenate(rows), spare_row)),
        labels=device.upload(np.pad(np.concatenate(labels), spare_row)),
        count=sum(map(len, surfaces)),
        volumes=np.array(volumes),
        energies=np.array(energies),
        **_level(each),
        densities=device.upload(np.pad(np.concatenate(densities), spare_row)) if has_densities else None,
        baryons=baryons,
    )


def hadrons_on_device(
    device: Device,
    species: ArrayLike,
    mass: ArrayLike,
    momentum: ArrayLike,
    place: NDArray[np.float64],
    collision: NDArray[np.integer],
    seed: Sequence[int] = (0,),
) -> DeviceHadrons:
    """Return one event of these hadrons, whose decays and collisions follow from the `seed`.

    A row of `place` is tau, x, y [fm] and eta_s, and the momentum [GeV] is in the frame at that eta_s.
    """
    count = len(place)
    labels = np.zeros((count, hadron_layout.LABELS), dtype=np.int64)
    labels[:, hadron_layout.SPECIES], labels[:, hadron_layout.SAMPLE] = species, collision
    labels[:, hadron_layout.PLACE] = np.arange(count)
    labels[:, hadron_layout.STREAM_A :] = np.random.default_rng(seed).integers(-(2**31), 2**31, (count, 2))
    tables = np.column_stack([momentum, place[:, 3], mass]), labels, place
    momenta, labels, places = (device.upload(np.pad(each, ((0, 1), (0, 0)))) for each in tables)  # none may be empty
    samples = [int(collision.max(initial=0)) + 1]
    return DeviceHadrons(momenta, labels, count, samples, places, boost_invariant=False, cell=(0.0, 0.0))


def particles_on_host(hadrons: DeviceHadrons) -> list[Particles]:
    """Return each event's hadrons and decay photons, in the order of their oversamples on any back end."""
    table, places = decay_table(), hadrons.places.to_numpy()
    all_momenta, all_labels = (array.to_numpy()[: hadrons.count] for array in (hadrons.momenta, hadrons.labels))
    order = np.lexsort((all_labels[:, hadron_layout.STREAM_A], all_labels[:, hadron_layout.SAMPLE]))
    order = order[all_labels[order, hadron_layout.SPECIES] <= table.photon]  # the rest are markers
    events = all_labels[order, hadron_layout.OF_EVENT]
    particles = []
    for event, samples in enumerate(hadrons.samples):
        own = order[events == event]
        labels, (px, py, pz, eta, mass) = all_labels[own], all_momenta[own].T.astype(float)
        tau, x, y = places[labels[:, hadron_layout.PLACE], :3].T.astype(float)
        species, sample = labels[:, hadron_layout.SPECIES], labels[:, hadron_layout.SAMPLE]
        energy = np.sqrt(mass**2 + px**2 + py**2 + pz**2)
        cosh, sinh = np.cosh(eta), np.sinh(eta)
        position = np.column_stack([tau * cosh, x, y, tau * sinh])
        momentum = np.column_stack([energy * cosh + pz * sinh, px, py, pz * cosh + energy * sinh])
        particles.append(Particles(table.pdg_ids[species], sample, position, momentum, samples))
    return particles
