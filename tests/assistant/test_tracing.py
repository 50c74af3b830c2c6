"""Which numbers of an answer are marked."""

import pytest

from hydrotui.agent.number_check import untraced_numbers
from hydrotui.sessions import events

RESULT = """runs/001 done: 16 of 20 events
dnch_deta  1934 ± 121
v2  0.0612 ± 0.0025
mean_pt  0.684 GeV
v3  -0.0031 ± 0.0020  (-12.4%)
centrality = [10,250], balance 4.2e-05"""
JOURNAL = [
    events.UserMessage(text="Try 30-40% Pb+Pb at 5020 GeV, with eta/s=0.16."),
    events.ToolFinished(call_id="a", ok=True, summary="", text=RESULT),
    events.ModelReply(model="m", text="I expect 0.0777."),
    events.Compacted(summary="v4 was 0.0888"),
]


@pytest.mark.parametrize(
    "answer",
    [
        "v2 = 0.0612 ± 0.0025, or 0.061, or 0.06.",
        "v2 is (6.1 ± 0.25)%, or 6.12 per cent, or $6.1\\,\\%$.",
        "About 1900 particles (1,934), at 684 MeV; 250 is the edge.",
        "v3 falls by 0.003 (-0.0031+/-0.0020), by 12%, a fraction 0.124.",
        "v3 changes by \N{MINUS SIGN}3.1 \N{MULTIPLICATION SIGN} 10⁻³, or $(-3.1 \\pm 2.0) \\times 10^{-3}$; 4e-5.",
        "In 30\N{EN DASH}40% Pb+Pb at 5.02 TeV with eta/s = 0.16.",
        "## 2.1 Results\n1. See runs/003, Fig. 3.2, arXiv:1602.01119 and Bernhard (2019): 3 variants of v2{4}, Pb208.",
    ],
)
def test_these_pass(answer):
    assert untraced_numbers(answer, JOURNAL) == ()


@pytest.mark.parametrize(
    ("answer", "marked"),
    [
        ("v2 = 0.062, yes, 0.062.", ("0.062",)),
        ("v2=0.0612±0.0005", ("0.0005",)),
        ("v2 = 0.06120 or 0.06124", ("0.06124",)),
        ("v3 changes by +0.0031 and v2 by -0.0612", ("+0.0031", "-0.0612")),
        ("It rises by 17%, to 2100 or 55 ± 3.", ("17%", "2100", "55", "3")),
        ("v2 is 6.12, and the mean pT 684 MeV/c or 0.7fm or 0.9fm", ("6.12", "0.9")),
        ("| v4 | 0.0777 | 0.0888 | 3.1e-2 | 1e999 |", ("0.0777", "0.0888", "3.1e-2", "1e999")),
    ],
)
def test_these_are_marked(answer, marked):
    assert untraced_numbers(answer, JOURNAL) == marked
