"""The hadrons of a batch on the device: one row of reals and one of labels to each."""

from dataclasses import dataclass

from hydrotui_engine.kernels.device import DeviceArray

# Columns of reals. The momentum [GeV] is in the orthonormal frame at the hadron's own eta_s, which keeps its
# digits at large rapidity.
PX, PY, PZ, ETA = range(4)
COLUMNS = 4

# Columns of labels. SPECIES indexes the hadron table, with the photon last; the stream is for its decay.
SPECIES, OF_EVENT, ELEMENT, SAMPLE, STREAM_A, STREAM_B = range(6)
LABELS = 6

# Entries of `counts`: rows made so far (it may pass the room), and the range of the generation now decaying.
MADE, GENERATION_START, GENERATION_END = range(3)


@dataclass(frozen=True)
class DeviceHadrons:
    """The first `count` rows are in use, with the events mixed. They last until the next sampling."""

    momenta: DeviceArray
    labels: DeviceArray
    count: int
    samples: list[int]  # oversamples of each event
