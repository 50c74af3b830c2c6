"""Writes samples with the `hydrotui` that Python finds: `python -m compatibility.write_samples EMPTY_FOLDER PART...`.

A sample is written once, by the first release that has its format, and never again. Afterwards the folder's own
path becomes /samples and the host localhost, figures and logs are dropped, and exports keep their first lines:
those are the parts `scrub` and `shorten`. Copy what is new into samples/.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np

from assistant.scripted_server import KEY, MODEL, Reply, ScriptedServer, call

SAMPLES = Path(__file__).with_name("samples")
BY_HAND = ("study.toml", "cooling", "data/packs", "tasks", "baryons.toml", "by-energy.toml")
SPEED = {"part": "speed", "kind": "number", "answer": "19.6", "unit": "m/s", "working": "v = g t."}
MASS = {"part": "mass", "kind": "choice", "answer": "yes", "working": "A wrong guess."}


def hydrotui(*words, script=()):
    """Keeps the command's JSON in printed/, for `surface.py`."""
    with ScriptedServer() as server:
        server.script += script
        model = {"OPENAI_API_BASE": server.url, "OPENAI_API_KEY": KEY, "NO_PROXY": "127.0.0.1"}
        command = [Path(sys.executable).with_name("hydrotui"), *words, "--json"]
        printed = subprocess.run(command, env=os.environ | model, stdout=subprocess.PIPE, text=True)
        server.shutdown()
    print(printed.returncode, *words, printed.stdout[:600] * bool(printed.returncode), flush=True)
    name = " ".join(words[: 2 if words[0] in ("skill", "nuclei", "sessions") else 1])
    Path("printed", f"{name}.json").write_text(printed.stdout)


def folder():
    kept = ("--set", "output.surfaces=true", "--set", "output.particles=true", "--set", "variants.full=")
    hydrotui("run", "study.toml", "--out", "folder", "--set", "events=1", *kept)
    hydrotui("run", "study.toml", "--out", "folder")
    hydrotui("export", "folder", "--out", "export", "--format", "oscar", "--format", "surface", "--variant", "flat")
    hydrotui("export", "folder", "--out", "export")


def shorten():
    for path in Path("export").rglob("*.*"):
        path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:20]))


def session():
    Path("session").mkdir()
    shutil.copy("study.toml", "session")
    pair = {"variant": "thick", "reference": "flat"}
    edit = {"set": ["initial.norm=78", "variants.thick.hydro.shear.minimum=0.16"]}
    script = [
        call("edit_study", edit | {"remove": ["initial.dnch_deta", "variants.full"]}),
        call("state_hypothesis", pair | {"observables": ["v2"], "expected": "lower", "reason": "Shear damps flow."}),
        call("launch_run", text="Two variants on the same events."),
        call("wait_for_run"),
        call("compare_variants", pair),
        call("write_file", {"path": "notes.md", "text": "Too few events.\n"}),
        Reply("Two events cannot resolve it."),
    ]
    hydrotui("-p", "Does shear damp v2?", "--workspace", "session", "--model", MODEL, "--yes", script=script)


def solution():
    script = [call("list_parts", {"parts": ["speed"]}), call("submit_answer", SPEED), Reply("Done.")]
    hydrotui("solve", "tasks/stone/problem.md", "--workspace", "solved", "--model", MODEL, "--yes", script=script)


def codes():
    hydrotui("skill", "create", "cooling")
    hydrotui("skill", "validate", "cooling")
    hydrotui("skill", "confirm", "cooling")
    hydrotui("skill", "run", "cooling", "--scan", "T0=0.3,0.5", "--out", "scan")
    hydrotui("skill", "pipe", "cooling", "study.toml", "--variant", "flat", "--out", "pipe")


def nuclei():
    (np.arange(5 * 4 * 3).reshape(5, 4, 3) % 7 / 4).astype("<f4").tofile("He4_sample.bin")
    hydrotui("nuclei", "import", "He4_sample.bin", "--name", "sample", "--source", "made up", "--citation", "none")


def rates():
    from hydrotui_engine.cost.rates import MeasuredRates, remember

    os.environ["HYDROTUI_CACHE"] = str(Path("cache").absolute())
    speed = {"cell_updates": 2e7, "hadrons": 1e6, "when": "2026-01-01T00:00:00Z"}
    remember(MeasuredRates(backend="cpu", device="a processor", dimensions=2, **speed))


def verification():
    hydrotui("verify", "--quick", "--backend", "cpu", "--out", "verification")


def experiment():
    script = [call("submit_answer", SPEED), call("submit_answer", MASS), Reply("Done.")]
    hydrotui("eval", "tasks", "--out", "experiment", "--repeats", "1", "--model", MODEL, "--yes", script=script)


def sharing():
    hydrotui("sessions", "bundle", "solved", "--out", "solved.bundle")
    hydrotui("replay", "session", "--rerun", "--out", "rerun")


def interface():
    from hydrotui.sessions.manifest import write_manifest
    from hydrotui.tui.panel.files import Draft, StudyFile
    from hydrotui.tui.recall import Recall

    os.environ["HYDROTUI_CACHE"] = str(Path("cache").absolute())
    for text in ("/set events=4", "Why is η/s small?\nTwo lines."):
        Recall().add(text)
    StudyFile(SimpleNamespace(folder=Path("session"))).keep(Draft("events = 5\n", "events = 2\n"))
    write_manifest(Path("folder"))


def film():
    from hydrotui_engine.chain import Chain
    from hydrotui_engine.kernels.device import start
    from hydrotui_engine.machine.files import write_json
    from hydrotui_engine.studies import StudyFolder

    films, (variant,) = [], Path("folder/variants").glob("flat-*")
    Chain(StudyFolder("folder").physics("flat"), start("cpu")).run(7, [0], viewer=films.append)
    write_json(variant / "film.json", films[-1])


def weighted_nuclei():
    for name, count in (("positive", 5), ("negative", 1)):
        (np.arange(count * 4 * 3).reshape(count, 4, 3) % 7 / 4).astype("<f4").tofile(f"He4_{name}.bin")
    hydrotui("nuclei", "import", "He4_positive.bin", "--negative", "He4_negative.bin", "--name", "weighted")
    with h5py.File("data/nuclei/weighted.h5") as file, h5py.File("scrubbed.h5", "w") as scrubbed:
        for name in file:
            file.copy(name, scrubbed)
        for name, value in file.attrs.items():
            scrubbed.attrs[name] = value.replace(str(Path.cwd()), "/samples") if isinstance(value, str) else value
    Path("scrubbed.h5").replace("data/nuclei/weighted.h5")


def calibration():
    """The toy model of the calibration's tests, fitted to two observables."""
    from calibration import toy, toy_engine
    from hydrotui_engine.calibration.background import Progress
    from hydrotui_engine.machine.files import write_json
    from hydrotui_engine.studies.storage.progress import Process

    study = toy.write_study(Path("calibration"), toy_engine.Truth(toy.CLASSES))
    for name in ("mean_pt", "v3", "delta_pt"):
        study.write_text("".join(line for line in study.read_text().splitlines(True) if f"{name}.csv" not in line))
        Path("calibration", f"{name}.csv").unlink()
    print(toy.hydrotui("calibrate", study, "--out", "calibration/out", "--workers", "1").status)
    write_json(Path("calibration/out/progress.json"), Progress(process=Process.of(os.getpid()), state="done"))
    for name in ("runs", "figures"):
        shutil.rmtree(Path("calibration/out", name))
    for name in ("report.md", "posterior.csv"):
        Path("calibration/out", name).unlink()


def baryons():
    """A study of format 2, whose record of format 2 has a small surface with net baryons."""
    x, y = 0.4 * np.mgrid[-8:9, -8:9].reshape(2, -1)
    energy = 0.9 * np.exp(-(x**2 + y**2) / 2.5)
    np.savetxt("baryons.dat", np.column_stack([x, y, energy, energy / 5]), "%.2g", header="x y e n")
    hydrotui("run", "baryons.toml", "--out", "baryons", "--workers", "1")
    for name in ("results.json", "provenance.json", "validation.txt", "film.json"):
        next(Path("baryons").rglob(name)).unlink()


def scrub():
    for path in filter(Path.is_file, Path().rglob("*")):
        if ".git" in path.parts or path.suffix in (".h5", ".bundle", ".bin"):
            continue
        if path.suffix in (".png", ".pdf", ".log", ".pyc") or path.name in ("lock", ".lock", ".gitignore"):
            path.unlink()
        else:
            text = path.read_text().replace(str(Path.cwd()), "/samples").replace(sys.executable, "python")
            path.write_text(text.replace(json.dumps(socket.gethostname()), '"localhost"'))


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    os.environ |= {"HYDROTUI_DATA": str(Path("data").absolute()), "HYDROTUI_CONFIG": os.devnull}
    Path("printed").mkdir(exist_ok=True)
    for name in BY_HAND:
        if not Path(name).exists():
            (shutil.copytree if (SAMPLES / name).is_dir() else shutil.copy)(SAMPLES / name, name)
    for part in sys.argv[2:]:
        globals()[part]()
