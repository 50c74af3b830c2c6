import os
import time

import pytest

from hydrotui_engine.machine.cache import cache_folder, clear_stale_kernel_lock


@pytest.mark.parametrize(("age", "kept"), [(1, True), (3600, False)])
def test_only_the_kernel_lock_of_a_process_long_gone_is_cleared(age, kept, tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROTUI_CACHE", str(tmp_path))
    lock = cache_folder("kernels") / "ticache.lock"
    lock.touch()
    os.utime(lock, (time.time() - age,) * 2)
    clear_stale_kernel_lock()
    assert lock.exists() == kept
