"""How long a user waits: for the first numbers of the example, and for the report of a design of 200 variants."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from large_folder import DESIGN, STUDY, make_design

from hydrotui_engine import studies

HYDROTUI = str(Path(sys.executable).with_name("hydrotui"))
EXAMPLE = Path(__file__).parents[1] / "examples/oxygen-central.toml"


def first_numbers(scratch: Path) -> None:
    """Time `hydrotui run` until tier 3 gives dNch/deta and mean pT: from an empty cache, and then from that one."""
    environment = os.environ | {"HYDROTUI_CACHE": str(scratch / "cache")}
    for number, cache in enumerate(("an empty", "a warm", "a warm")):
        begun = time.monotonic()
        command = [HYDROTUI, "run", str(EXAMPLE), "--set=events=4", f"--out={scratch / str(number)}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment) as run:
            assert run.stdout is not None
            (seconds,) = [time.monotonic() - begun for line in run.stdout if b"dNch/deta = " in line]
        print(f"First numbers from {cache} cache: {seconds:.1f} s.", flush=True)


def report(design: Path) -> None:
    """A run leaves its events reduced. They are reduced again after an upgrade, or under other cuts."""
    for events in ("reducing their events", "as a run leaves them"):
        begun, cpu = time.monotonic(), sum(os.times()[2:4])
        subprocess.run([HYDROTUI, "report", str(design)], capture_output=True, check=True)
        seconds, cpu = time.monotonic() - begun, sum(os.times()[2:4]) - cpu
        print(f"Report of {DESIGN} variants, {events}: {seconds:.1f} s ({cpu:.1f} s of CPU).", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("run", "report"))
    only = parser.parse_args().only
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if only != "report":
            first_numbers(scratch)
        if only != "run":
            (scratch / "study.toml").write_text(STUDY)
            studies.run(studies.load_study(scratch / "study.toml"), scratch / "out")
            make_design(scratch / "out", scratch / "design")
            report(scratch / "design")


if __name__ == "__main__":
    main()
