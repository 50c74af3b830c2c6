"""Write our hadrons as the input of SMASH's List modus, with a config that reads them. SMASH itself is not run.

The format is that of `src/listmodus.cc` in SMASH 3.3.
"""

import shlex
from collections.abc import Iterable
from pathlib import Path

import yaml

from hydrotui_engine import BlockedError, Event, simulate
from hydrotui_engine.studies.handover import Case, Handed, Handover, Number, OscarWriter, ParticleLists, atomic_write

LIST = "particles.oscar"
_EVENTS_IN_MEMORY = 8
_END_TIME = 1000.0  # fm: hadrons at large rapidity form late in the centre-of-mass frame


def pipe(handover: Handover) -> Handed:
    case = handover.case
    case.require_norm()
    undecayed = case.physics.freezeout.model_copy(update={"method": "sample", "decays": False})
    physics, indices = case.physics.model_copy(update={"freezeout": undecayed}), range(case.events)
    handover.report("counting the oversamples of each event")
    lists = ParticleLists(physics, case.analysis, case.seed, simulate(physics, indices, seed=case.seed))

    def events() -> Iterable[Event]:
        for first in indices[::_EVENTS_IN_MEMORY]:
            handover.report(f"event {first + 1} of {case.events} in our hydro")
            yield from simulate(lists.oversampled, indices[first:][:_EVENTS_IN_MEMORY], seed=case.seed, particles=True)

    return write_input(events(), lists, case, handover.folder)


def write_input(events: Iterable[Event], equal: ParticleLists, case: Case, folder: Path) -> Handed:
    """Write each list of hadrons as one of SMASH's events."""
    lists, hadrons, latest, notes = 0, 0, 0.0, []
    with atomic_write(folder / LIST) as partial, partial.open("w", encoding="ascii", newline="\n") as file:
        writer = OscarWriter(file)
        for event in events:
            if event.particles is None or not len(event.particles):
                notes.append(f"Event {event.index} is left out: {event.failure or 'it has no hadrons.'}")
                continue
            particles = equal.of(event)
            writer.write(event.index, particles, event.initial.get("b", 0.0))
            lists, hadrons = lists + particles.samples, hadrons + len(particles)
            latest = max(latest, float(particles.position[:, 0].max(initial=0)))
        if not lists:
            raise BlockedError(f"There are no hadrons to hand over. {notes[0]}")
    config = {
        "General": {
            "Modus": "List",
            "Time_Step_Mode": "None",
            "Delta_Time": 0.1,
            "End_Time": max(_END_TIME, round(2 * latest, -2)),
            "Randomseed": case.seed,
            "Nevents": lists,
        },
        "Output": {"Particles": {"Format": ["Oscar2013"]}},
        "Modi": {"List": {"File_Directory": ".", "Filename": LIST}},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    notes.append(equal.describe())
    notes.append(f"SMASH was not run. To run it: cd {shlex.quote(str(folder))} && smash -i config.yaml")
    return Handed({"list": {"events": Number(value=lists), "hadrons": Number(value=hadrons)}}, tuple(notes))
