"""Take initial.npy through hic-eventgen's own `run-events`, and write result.json. Its hydro leaves surface.dat."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def main() -> None:
    script, last_stage, *options = sys.argv[1:]
    driver = runpy.run_path(script)["run_events"].__globals__
    run_command, programs = driver["run_cmd"], []

    def timed_command(*words: str) -> None:
        begun = cpu_seconds()
        run_command(*words)
        programs.append(cpu_seconds() - begun)
        if last_stage == "hydro" and len(programs) == 2:  # a coarse run sizes the grid of the real one
            raise driver["StopEvent"]

    driver["run_cmd"] = timed_command
    if last_stage != "hydro":  # UrQMD makes its tables once for all events
        Path("two.dat").write_text("# 2\n211 1 0 0 0 1 0.99 0 0\n211 1 3 0 0 1 0.99 0 0\n")
        subprocess.run(["afterburner", "two.dat", "two-out.dat"], check=True, capture_output=True)
    begun = cpu_seconds()
    with Path("results").open("wb") as results:
        if not driver["run_events"](
            driver["parser"].parse_args(["results", *options]), results, None, np.load("initial.npy")
        ):
            sys.exit("The event failed.")
    result = {"whole": cpu_seconds() - begun, "hydro": sum(programs[:2]), "cascade": sum(programs[2:])}
    lines = [line for path in Path().glob("particles_in.dat") for line in path.read_text().splitlines()]
    Path("result.json").write_text(
        json.dumps({"seconds": result, "hadrons": sum(not line.startswith("#") for line in lines)})
    )


if __name__ == "__main__":
    main()
