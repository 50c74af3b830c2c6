"""Print, as JSON, whether one back end works. `machine.backends.probe` runs this in a child process."""

import json
import sys
from typing import cast

from hydrotui_engine.errors import BlockedError
from hydrotui_engine.machine.backends import Backend, device_name
from hydrotui_engine.machine.cache import clear_stale_kernel_lock


def _try(backend: Backend) -> tuple[bool, str]:
    try:
        from hydrotui_engine.kernels.device import start

        echoed = start(backend).upload([1.5]).to_numpy()[0]
    except BlockedError as error:
        return False, str(error)
    return (True, device_name(backend)) if echoed == 1.5 else (False, "it returned a wrong number")


if __name__ == "__main__":
    clear_stale_kernel_lock()  # every run begins with a probe
    works, detail = _try(cast(Backend, sys.argv[1]))
    print("\n" + json.dumps({"works": works, "detail": detail}))
