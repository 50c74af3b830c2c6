import os
import signal
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]

# Compiled kernels and minimum-bias samples are shared by the tests, and kept apart from the user's own.
os.environ.setdefault("HYDROTUI_CACHE", str(ROOT / ".pytest_cache" / "hydrotui"))
os.environ["HYDROTUI_CONFIG"] = os.devnull  # never the settings of whoever runs the tests

if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # as in a script's background job; some tests press Ctrl-C
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Quick tests that run kernels go to one worker, which compiles each once. The rest go file by file."""
    for item in items:
        compiles = "device" in item.fixturenames and not item.get_closest_marker("slow")
        item.add_marker(pytest.mark.xdist_group("kernels" if compiles else item.path.stem + item.path.parent.name))


def missing(reason):
    """Skip for want of outside data or a program, except in CI, which must have everything."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def require():
    return lambda present, reason: None if present else missing(reason)


@pytest.fixture(scope="session")
def shared():
    """The reference data beside the checkout, read in place."""
    folder = ROOT.parent / "shared"
    if not (folder / "reference").is_dir():
        missing("the reference data are not in ../shared")
    return folder


@pytest.fixture
def device():
    """The 8-lane CPU back end in single precision."""
    from hydrotui_engine.kernels.device import start

    return start("cpu")
