"""With its front end sped up, Taichi still says where a kernel is wrong, and still knows a class's kernels."""

import pytest
import taichi as ti


def test_an_error_names_its_line(device):
    @ti.kernel
    def wrong() -> float:
        return 1.0 + undefined  # noqa: F821

    with pytest.raises(ti.TaichiNameError, match=r'test_front_end.py", line 10, in wrong:\n +return 1.0 \+ undefined'):
        wrong()


def test_a_users_class_can_have_kernels(device):
    @ti.data_oriented
    class Doubler:
        factor = 2

        @ti.kernel
        def times(self, x: ti.i32) -> ti.i32:
            return self.factor * x

    assert Doubler().times(21) == 42
