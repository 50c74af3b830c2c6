"""`status` and `results` on a synthetic folder of up to 100,000 boost-invariant events, which takes 2 GB.

A real study runs one shard of events. The shard is then copied under other indices, so its contents and its
compression are real, and the observables are not. The folder is made under TMPDIR, and removed.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py

from hydrotui_engine import studies
from hydrotui_engine.studies.storage.store import BLOCK

SIZES = (10_000, 100_000)
STUDY = f"""
events = {BLOCK}
collision = {{ projectile = "O", target = "O", sqrt_s = 5360, centrality = [0, 5] }}
hydro = {{ dimensions = 2, step = 0.3 }}
"""


def grow(folder: studies.StudyFolder, events: int) -> None:
    (shard,) = folder.path.glob("variants/*/events/00000000-*.h5")
    for first in range(BLOCK, events, BLOCK):
        path = shard.with_name(f"{first:08d}-{first + BLOCK - 1:08d}{shard.name[17:]}")
        if not path.exists():
            with h5py.File(shutil.copy(shard, path), "r+", locking=False) as file:
                file.attrs.update(first=first, last=first + BLOCK - 1)
                file["events"]["index"] = file["events"]["index"] + first
    plan = folder.last_launch().plan
    plan.write_text(json.dumps(json.loads(plan.read_text()) | {"events": events}))


def measure(command: str, folder: Path, events: int) -> str:
    """The whole command, with its start-up. The peak of memory is an upper bound: it counts this process too."""
    begun = time.monotonic()
    words = [str(Path(sys.executable).with_name("hydrotui")), command, str(folder), "--json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        counts = json.load(child.stdout)["events"]
        usage = os.wait4(child.pid, 0)[2]
    assert counts["done"] + counts["failed"] == events
    seconds, cpu = time.monotonic() - begun, usage.ru_utime + usage.ru_stime
    return f"{command} {seconds:.2f} s ({cpu:.2f} s of CPU), {usage.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        file, out = Path(scratch, "study.toml"), Path(scratch, "out")
        file.write_text(STUDY)
        status = studies.run(studies.load_study(file), out)
        assert status.state == "done", status.message
        for events in SIZES:
            grow(studies.StudyFolder(out), events)
            sizes = [path.stat().st_size for path in out.rglob("*") if path.is_file()]
            timings = "; ".join(measure(command, out, events) for command in ("status", "results"))
            print(f"{events} events in {len(sizes)} files, {sum(sizes) / 1e9:.2f} GB: {timings}", flush=True)


if __name__ == "__main__":
    main()
