"""Grade the scan against facts read from real codes.

    python benchmarks/scan_truth.py CHECKOUTS TRUTH

TRUTH holds one NAME.toml for each code, and CHECKOUTS a folder NAME at the commit that the file gives.
"""

import argparse
import sys
import time
import tomllib
from pathlib import Path
from typing import Any

from hydrotui.codes.scan import Profile, scan

MIN_RECALL = 0.85
MAX_DECOYS = 0.2
MAX_SECONDS = 10


def reports(profile: Profile, decoy: dict[str, str]) -> bool:
    reported = {
        "parameter": [parameter.name for parameter in profile.parameters],
        "entry_point": [Path(entry.path).name for entry in profile.entry_points],
        "target": [target.name for target in profile.build_targets],
        "dependency": [need.name for need in profile.dependencies],
        "launch": [command.command for command in profile.readme_commands],
    }
    return decoy["name"].lower() in map(str.lower, reported[decoy["kind"]])


def same(found: str | None, true: str) -> bool:
    try:
        return float(found or "") == float(true)
    except ValueError:
        return (found or "").lower() == true.lower()


def grade(checkout: Path, truth: dict[str, Any]) -> bool:
    started, cpu = time.perf_counter(), time.process_time()
    profile = scan(checkout)
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    if profile.fingerprint.commit != truth["commit"]:
        print(f"{checkout} is at {profile.fingerprint.commit}, not at {truth['commit']}", file=sys.stderr)
    primary = {entry["path"] for entry in truth["entry_points"] if entry["role"] == "primary"}
    rank = next((place for place, entry in enumerate(profile.entry_points, 1) if entry.path in primary), None)
    found = {(parameter.section, parameter.name): parameter.default for parameter in profile.parameters}
    listed = {(row["section"], row["name"]): row["source_default"] for row in truth["parameters"]}
    missed = [name for section, name in listed if (section, name) not in found]
    wrong = [f"{key[1]}={found[key]}" for key in listed if key in found and not same(found[key], listed[key])]
    targets = truth["build"]["targets"]
    unbuilt = sorted(set(targets) - {target.name for target in profile.build_targets})
    decoys = [decoy["name"] for decoy in truth["decoys"] if reports(profile, decoy)]
    passed = (
        rank in (1, 2, 3)
        and len(missed) <= (1 - MIN_RECALL) * len(listed)
        and not unbuilt
        and len(decoys) <= MAX_DECOYS * len(truth["decoys"])
        and seconds < MAX_SECONDS
    )
    print(
        f"{checkout.name:10} {'pass' if passed else 'FAIL'}  primary entry point #{rank}"
        f"  parameters {len(listed) - len(missed)}/{len(listed)} (of {len(found)} reported)"
        f"  targets {len(targets) - len(unbuilt)}/{len(targets)}  decoys {len(decoys)}/{len(truth['decoys'])}"
        f"  {seconds:.1f} s ({cpu:.1f} s of CPU)"
    )
    for label, names in (("missed", missed + unbuilt), ("decoys", decoys), ("other defaults", wrong)):
        if names:
            print(f"{'':10} {label}: {', '.join(names)}")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("truth", type=Path)
    arguments = parser.parse_args()
    files = sorted(arguments.truth.glob("*.toml"))
    if not files:
        parser.error(f"{arguments.truth} holds no .toml file")
    if absent := [file.stem for file in files if not (arguments.checkouts / file.stem).is_dir()]:
        parser.error(f"{arguments.checkouts} lacks {', '.join(absent)}")
    results = [grade(arguments.checkouts / file.stem, tomllib.loads(file.read_text())) for file in files]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
