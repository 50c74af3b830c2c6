"""A study is a folder: its file, plan, workers, stored events and results.

Kernels run only in worker processes, so nothing here imports Taichi. Bad input raises `InputError`.
What is named below or in `__all__` is public. The modules of this package are private, but for `handover`.

The study file:

    study = load_study(path, ["events=50"])  # .name .events .seed .analysis .variants (.name, .physics)
    edit = edit_study(path, {"hydro.shear.minimum": 0.16, "hydro.bulk": None})  # None removes a key
    edit = edit_study(path, parse_overrides(["events=50"]))
    edit = replace_study(path, text)  # a whole new text; the file need not exist
    edit.diff; edit.apply()  # checked when made; nothing is written before apply()
    study_keys()  # StudyKey: .name .type .unit .default .range .meaning, all text
    starter_study()  # the text of a study that is ready to run; study_templates() has all that are shipped
    check = check_study(study)  # .warnings, .estimate (.events .seconds .memory_bytes .disk_bytes)
    check_room(study, out)  # before a launch: refuses what cannot fit in memory; warnings about the disk
    initial_results(study)  # the JSON of `hydrotui initial`

Running, and the folder:

    folder = launch(study, out, workers=None)  # returns at once; the run outlives this process
    status = run(study, out, workers=None, on_status=print)  # launches, then waits; Ctrl-C cancels
    folder = launch(study, out, on="slurm")  # the same, as a job array; `run` takes it too
    folder = launch(study, out, tiers_only=True)  # tuning and tiers; a later launch goes on to production
    done = run_shard(study, out, 3, of=8)  # one part of the events, for any other scheduler
    status = cancel(out)
    folder = StudyFolder(out)  # only reads; `is_study_folder(out)` says whether it can
    find_runs(Path.cwd(), live=True)  # the StudyFolders of the runs going on in and below a folder
    folder.status()  # a Status; cheap enough to poll
    folder.follow()  # yields the Status whenever it changes, until the run ends
    folder.results(["analysis.eta_max=0.5"])  # the JSON of `hydrotui results`
    folder.name; folder.seed; folder.analysis; folder.variant_names; folder.study_file
    folder.physics(variant)  # with the tuned norm: Chain(physics, device).run(folder.seed, [k]) is event k
    folder.events(variant)  # yields each stored Event in order of index, the failed ones too
    folder.events(variant, surfaces=True, particles=True)  # with these, where they were kept
    folder.provenance()  # JSON: settings, seed, inputs, norm, versions, back ends, failed events
    folder.figure  # the summary PNG, or None until a run has finished
"""

from hydrotui_engine.studies.check import Check, check_room, check_study
from hydrotui_engine.studies.definition.edits import Edit, edit_study, replace_study
from hydrotui_engine.studies.definition.keys import StudyKey, study_keys
from hydrotui_engine.studies.definition.overrides import parse_overrides
from hydrotui_engine.studies.definition.study import Study, load_study
from hydrotui_engine.studies.definition.templates import starter_study, study_templates
from hydrotui_engine.studies.definition.variants import Variant
from hydrotui_engine.studies.estimate import Estimate
from hydrotui_engine.studies.folder import StudyFolder, find_runs, is_study_folder
from hydrotui_engine.studies.output.initial_only import initial_results
from hydrotui_engine.studies.runner.control import cancel, launch, run, run_shard
from hydrotui_engine.studies.storage.status import EventCounts, Status, Tier, VariantStatus, Worker

__all__ = [
    "Check",
    "Edit",
    "Estimate",
    "EventCounts",
    "Status",
    "Study",
    "StudyFolder",
    "StudyKey",
    "Tier",
    "Variant",
    "VariantStatus",
    "Worker",
    "cancel",
    "check_room",
    "check_study",
    "edit_study",
    "find_runs",
    "initial_results",
    "is_study_folder",
    "launch",
    "load_study",
    "parse_overrides",
    "replace_study",
    "run",
    "run_shard",
    "starter_study",
    "study_keys",
    "study_templates",
]
