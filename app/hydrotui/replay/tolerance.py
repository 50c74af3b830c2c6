"""A tolerance says how far a repeated number may lie from the recorded one. docs/guide/replay.md gives the reasons."""

from dataclasses import dataclass

from hydrotui.sessions.events import RunUpdated


@dataclass(frozen=True, order=True)
class Tolerance:
    """This has a relative and a statistical part, of which the larger counts."""

    relative: float  # of the value
    statistical: float  # of its statistical error, for values near zero
    case: str

    def slack(self, value: float, error: float = 0.0) -> float:
        return max(self.relative * abs(value), self.statistical * abs(error))

    def __str__(self) -> str:
        return f"{self.relative:g} of a value or {self.statistical:g} of its error, for {self.case}"


# Events repeat bit for bit. This leaves room for the order of the analysis's sums in double precision.
SAME_CPU = Tolerance(1e-9, 1e-9, "the same kind of CPU")
# Two runs on CUDA were measured to differ by 1e-7, from the order of sums in single precision.
SAME_GPU = Tolerance(1e-5, 0.01, "the same kind of GPU")
# CPU and CUDA were measured to differ by 5e-5 in yield and mean pT, and the engine's tests allow 2e-3.
OTHER_DEVICE = Tolerance(2e-3, 0.1, "another back end or device")


def tolerance_between(recorded: RunUpdated, repeated: RunUpdated) -> Tolerance:
    if (recorded.backend, recorded.device) != (repeated.backend, repeated.device):
        return OTHER_DEVICE
    return SAME_CPU if repeated.backend == "cpu" else SAME_GPU
