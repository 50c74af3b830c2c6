"""A folder's results and live estimates take the error of its class's edges from initial-state.json."""

import json

import pytest

from hydrotui_engine.errors import InputError
from hydrotui_engine.studies.output.convergence import Convergence


@pytest.mark.slow
def test_results_and_live_estimates_have_the_error_of_the_edges(fake):
    fake.run("events = 12\n[initial]\nnorm = 10.0\n[variants.low]\n")
    folder = fake.folder

    def errors():
        *_, live = (step["low"][1] for step in Convergence(folder).advance() if "low" in step)
        return folder.results()["variants"]["low"]["observables"]["mult"]["error"], live.observables["mult"].error

    without, mult = errors(), [event.initial["mult"] for event in folder.events("low")]
    (path,) = folder.path.glob("variants/low-*/initial-state.json")
    described = json.loads(path.read_text()) | dict.fromkeys(("p", "k", "nucleon_width", "cross_section", "b_max"), 1)
    described |= {"centrality": [30, 40], "mult_edges": [min(mult), max(mult)], "minimum_bias_events": 20}
    path.write_text(json.dumps(described))
    # Each edge of so small a sample is uncertain by about the class's width.
    assert max(without) < 0.3 * (max(mult) - min(mult))
    assert errors() == pytest.approx([max(mult) - min(mult)] * 2, rel=0.3)

    path.write_text("{")
    with pytest.raises(InputError, match=r"initial-state\.json is damaged"):
        folder.results()
