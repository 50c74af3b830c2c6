"""Call a pack's extractor, in a process of its own: extract_child.py SCRIPT FUNCTION FILE...

It prints the answer as JSON. What the extractor prints goes to stderr.
"""

import json
import os
import runpy
import sys
from pathlib import Path


def main(script: str, function: str, *files: str) -> None:
    sys.path[0] = str(Path(script).parent)  # it may import the files beside it
    answer = os.dup(1)
    os.dup2(2, 1)
    found = runpy.run_path(script)[function]([Path(name) for name in files])
    with os.fdopen(answer, "w") as file:
        file.write(json.dumps(found, default=lambda array: array.tolist()))


if __name__ == "__main__":
    main(*sys.argv[1:])
