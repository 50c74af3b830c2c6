"""Surfaces and hadrons between the device and the host. A study needs neither unless asked for them."""

import numpy as np

from hydrotui_engine.hadrons.decay_table import decay_table
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.stages.hydro.kernels.scheme import SHEAR_COMPONENTS
from hydrotui_engine.states import hadron_layout, surface_layout
from hydrotui_engine.states.hadron_layout import DeviceHadrons
from hydrotui_engine.states.particles import Particles
from hydrotui_engine.states.surface import Surface
from hydrotui_engine.states.surface_layout import BULK, FLOW, NORMAL, POSITION, SHEAR, DeviceSurfaces


def surfaces_on_host(surfaces: DeviceSurfaces) -> list[Surface]:
    """Each event's surface, with its elements in the order of their cells on any back end."""
    rows, labels = (array.to_numpy()[: surfaces.count] for array in (surfaces.elements, surfaces.labels))
    order = np.lexsort((labels[:, surface_layout.CELL_LABEL], labels[:, surface_layout.TIME_LABEL]))
    events = labels[order, surface_layout.EVENT]
    return [_surface(rows[order[events == event]].astype(float), surfaces) for event in range(len(surfaces.volumes))]


def _surface(rows: np.ndarray, surfaces: DeviceSurfaces) -> Surface:
    flow = rows[:, FLOW:SHEAR]
    gamma = np.sqrt(1 + np.sum(flow**2, axis=1))
    v = flow / gamma[:, None]
    pi = np.zeros((len(rows), 4, 4))
    for k, (i, j) in enumerate(SHEAR_COMPONENTS):
        pi[:, i, j] = pi[:, j, i] = rows[:, SHEAR + k]
    space = pi[:, 1:, 1:]
    pi[:, 3, 3] = (np.einsum("ni,nij,nj->n", v, space, v) - pi[:, 1, 1] - pi[:, 2, 2]) / (1 - v[:, 2] ** 2)
    pi[:, 0, 1:] = pi[:, 1:, 0] = np.einsum("nij,nj->ni", space, v)
    pi[:, 0, 0] = np.einsum("nii->n", space)
    return Surface(
        position=rows[:, POSITION:NORMAL],
        normal=rows[:, NORMAL:FLOW],
        velocity=np.column_stack([gamma, flow]),
        shear=pi,
        bulk=rows[:, BULK],
        temperature=surfaces.temperature,
        energy_density=surfaces.energy_density,
        pressure=surfaces.pressure,
        boost_invariant=surfaces.boost_invariant,
    )


def surface_on_device(surface: Surface, device: Device) -> DeviceSurfaces:
    """Any surface, as a batch of one event."""
    shear = [surface.shear[:, i, j] for i, j in SHEAR_COMPONENTS]
    rows = np.column_stack([surface.position, surface.normal, surface.velocity[:, 1:], *shear, surface.bulk])
    labels = np.zeros((len(surface), surface_layout.LABELS), dtype=int)
    labels[:, surface_layout.CELL_LABEL] = np.arange(len(surface))
    return DeviceSurfaces(
        elements=device.upload(rows),
        labels=device.upload(labels),
        count=len(surface),
        volumes=np.array([surface.volume]),
        energies=np.array([surface.energy]),
        temperature=surface.temperature,
        energy_density=surface.energy_density,
        pressure=surface.pressure,
        boost_invariant=surface.boost_invariant,
    )


def particles_on_host(hadrons: DeviceHadrons, surfaces: DeviceSurfaces) -> list[Particles]:
    """Each event's hadrons and decay photons, in the order of their oversamples on any back end."""
    table, elements = decay_table(), surfaces.elements.to_numpy()
    all_momenta, all_labels = (array.to_numpy()[: hadrons.count] for array in (hadrons.momenta, hadrons.labels))
    order = np.lexsort((all_labels[:, hadron_layout.STREAM_A], all_labels[:, hadron_layout.SAMPLE]))
    events = all_labels[order, hadron_layout.OF_EVENT]
    particles = []
    for event, samples in enumerate(hadrons.samples):
        own = order[events == event]
        labels, (px, py, pz, eta) = all_labels[own], all_momenta[own].T.astype(float)
        tau, x, y = elements[labels[:, hadron_layout.ELEMENT], POSITION : POSITION + 3].T.astype(float)
        species = labels[:, hadron_layout.SPECIES]
        energy = np.sqrt(table.masses[species] ** 2 + px**2 + py**2 + pz**2)
        cosh, sinh = np.cosh(eta), np.sinh(eta)
        particles.append(
            Particles(
                pdg_id=table.pdg_ids[species],
                sample=labels[:, hadron_layout.SAMPLE],
                position=np.column_stack([tau * cosh, x, y, tau * sinh]),
                momentum=np.column_stack([energy * cosh + pz * sinh, px, py, pz * cosh + energy * sinh]),
                samples=samples,
            )
        )
    return particles
