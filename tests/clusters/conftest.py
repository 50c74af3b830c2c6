import pytest

from clusters.one_node import OneNode, installed
from hydrotui_engine.studies.runner import slurm
from studies.conftest import Fake

AWKWARD = "a b 'c' \"d\" %j %A $(touch made) `e`\n#SBATCH --hold\n"


@pytest.fixture(scope="package")
def one_node(tmp_path_factory, require):
    require(installed(), "Slurm is not installed")
    node = OneNode(tmp_path_factory.mktemp("slurm"))
    try:
        node.wait_until_idle()
        yield node
    finally:
        node.stop()


@pytest.fixture
def node(one_node, monkeypatch):
    """Slurm's commands reach this node, and never a cluster that the machine may belong to."""
    monkeypatch.setenv("SLURM_CONF", str(one_node.configuration))
    for name in ("SLURM_CONF_SERVER", "SLURM_CLUSTERS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(slurm, "QUEUE_SECONDS", 0.3)
    yield one_node
    one_node.clear()


@pytest.fixture
def fake(tmp_path, monkeypatch):
    """Its folder's name would break a careless job script."""
    monkeypatch.chdir(tmp_path)
    fake = Fake(tmp_path, monkeypatch)
    fake.out = tmp_path / AWKWARD
    yield fake
    for launch in fake.out.glob("launches/0*"):
        (launch / "cancel").touch()


@pytest.fixture(scope="package")
def reference(tmp_path_factory):
    """A study with a tuned norm and a failed event, and its outcome on one machine."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        fake = Fake(tmp_path_factory.mktemp("local"), monkeypatch)
        reference = Reference()
        assert fake.run(reference.text, fail=reference.failing).state == "done"
        reference.outcome = reference.outcome_of(fake.folder)
    return reference


class Reference:
    text = """
events = 30
hydro.dimensions = 2
initial.dnch_deta = 500
[variants.low]
hydro.shear.minimum = 0.08
[variants.high]
hydro.shear.minimum = 0.16
"""
    failing = (17,)

    @staticmethod
    def outcome_of(folder):
        events = [
            (event.index, event.failure, event.moments and event.moments.sums.tobytes())
            for name in folder.variant_names
            for event in folder.events(name)
        ]
        observables = {name: variant["observables"] for name, variant in folder.results()["variants"].items()}
        return events, observables, folder.physics("low").initial.norm
