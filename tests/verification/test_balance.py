"""The balance from the nucleons to the hadrons fails when a fault is planted at the switch."""

import numpy as np
import pytest

from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.particlization import local_sampler
from hydrotui_engine.verification.balance import nucleons_to_hadrons


def _without(column):
    return lambda right: lambda widths: right(widths)._replace(**{column: 0 * getattr(right(widths), column)})


PLANTED = {
    "no corona": (Physics, "has_corona", lambda _: False, "net baryons"),
    "no diffusion current": (local_sampler, "gas_table", _without("diffusion"), "net baryons"),
    "no mu_S": (local_sampler, "gas_table", _without("alpha_s"), "net strangeness"),
    "temperature of pole masses": (local_sampler, "gas_table", lambda right: lambda _: right(False), "energy"),
    "nothing flows back": (
        local_sampler,
        "kept_shares",
        lambda f: lambda flows: np.ones_like(f(flows)),
        "change of the",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_fault_is_caught(device, fault, monkeypatch):
    owner, name, spoil, caught_by = PLANTED[fault]
    monkeypatch.setattr(owner, name, spoil(getattr(owner, name)))
    failed = [each.name for each in nucleons_to_hadrons(device, quick=True).measures if not each.passed]
    assert any(each.startswith(caught_by) for each in failed), failed
