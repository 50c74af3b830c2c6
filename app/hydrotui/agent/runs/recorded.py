"""Choose and read what git keeps of a run. A fork or a clone has only that, and no events."""

import contextlib
import json
import operator
import re
from pathlib import Path

from hydrotui.codes.runs.folder import RESULTS, RunFolder
from hydrotui.sessions.events import RunEnded, RunUpdated
from hydrotui.sessions.manifest import MANIFEST
from hydrotui.sessions.session import Session
from hydrotui.sessions.workspace import RUNS
from hydrotui_engine.machine.files import write_text
from hydrotui_engine.studies import Study, is_study_folder
from hydrotui_engine.studies.definition.inputs import Digests
from hydrotui_engine.studies.storage.layout import Layout

ONLY_RECORDED = (
    "The events of this run are not in this session, as after a fork. Only its recorded results are: "
    "new cuts, figures or reports need a new run."
)


def only_recorded(session: Session, run: str) -> RunEnded | None:
    if is_study_folder(session.folder / run) or RunFolder(session.folder / run).exists():
        return None
    ended = next((e for e in reversed(session.events) if isinstance(e, RunEnded) and e.status.run == run), None)
    if ended and ended.observables:
        return ended.model_copy(update={"notes": (*ended.notes, ONLY_RECORDED)})
    return ended


def input_digests(study: Study) -> dict[str, str]:
    """Return the SHA-256 of each file or imported set, by a name such as `initial.path = event.dat`."""
    digests = Digests()
    return {
        f"{key} = {Path(operator.attrgetter(key)(physics)).name}": digest
        for variant in study.variants
        for physics in filter(None, (variant.physics, variant.tuned_on))
        for key, digest in digests.of(physics).items()
    }


def make_portable(home: Path, run: str) -> None:
    """Let the paths in a run's results.json start at the session's folder, so that git never has where that lies."""
    path = Layout(home / run).results
    with contextlib.suppress(OSError, UnicodeDecodeError):  # a run that was stopped has none
        text = path.read_bytes().decode()
        portable = re.sub(r"(?<![\w./-])" + re.escape(json.dumps(f"{home}/")[1:-1]), "", text)
        if portable != text:
            write_text(path, portable)


def run_files(status: RunUpdated) -> list[str]:
    """Return what is committed when a run has ended."""
    run = Path(status.run)
    layout = Layout(run)
    ours = layout.study_file, layout.results, layout.validation_report, layout.figure
    results = [run / name for name in RESULTS] if status.outside else ours
    return [f"{RUNS}/.gitignore", *map(str, (run / MANIFEST, *results))]
