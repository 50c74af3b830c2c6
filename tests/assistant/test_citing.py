"""Results are cited by name, bare numbers are held to what their sentence names, and an answer is mended once."""

import json
import re

import pytest
from number_check.rates import HERE, failures, journal, recorded

from assistant.driving import of_kind
from assistant.scripted_server import Refusal, Reply
from hydrotui.agent.claims.evidence import Evidence
from hydrotui.agent.claims.review import Masked, check_text
from hydrotui.agent.number_check import doubts, sourceless_numbers, untraced_numbers
from hydrotui.sessions import events

JOURNAL = journal()
SIGMA = "\N{GREEK SMALL LETTER SIGMA}"


def after(name, arguments, text):
    call = events.ToolCall(id=name, name=name, arguments=json.dumps(arguments))
    return [
        events.ToolStarted(call=call, by="model"),
        events.ToolFinished(call_id=name, ok=True, summary="", text=text),
    ]


@pytest.mark.parametrize(
    ("citation", "printed"),
    [
        ("baseline v2", "0.0921 ± 0.0028"),
        ("runs/002 bulk p.mean_pt difference vs baseline", "-0.1430 ± 0.0030 GeV"),
        ("viscous v2 change", "-11.51 ± 0.40%"),  # 815 / 921 - 1
        ("v4 measured", "0.01280 ± 0.00020"),
        ("baseline v4 pull", f"+5.8{SIGMA}"),  # 43 / sqrt(7.2^2 + 2^2)
        ("baseline v4 excess", "+33.6 ± 6.0%"),
    ],
)
def test_code_prints_a_cited_result_and_names_its_run(citation, printed):
    checked = check_text(f"It is {{{{{citation}}}}}.", JOURNAL)
    assert (checked.text, checked.untraced) == (f"It is {printed}.\n\n*Values printed by code from runs/002.*", ())
    assert sourceless_numbers(checked.text, JOURNAL) == ()


@pytest.mark.parametrize(
    ("citation", "remedy"),
    [
        ("v2", "baseline, viscous, bulk"),
        ("ideal v2", "no variant 'ideal'"),
        ("baseline v9", "no tool gave 'v9'"),
        ("baseline v2 change", "no tool gave its change"),
        ("bulk v2 change vs viscous", "compare_variants(variant=bulk, reference=viscous)"),
        ("viscous v2 cuts", "no tool gave its value"),
        (" ", "no tool gave"),
    ],
)
def test_a_citation_of_nothing_is_flagged_with_its_remedy(citation, remedy):
    checked = check_text(f"{{{{{citation}}}}}", JOURNAL)
    assert checked.untraced == (checked.text,)
    assert remedy in checked.faults[0]


def test_a_citation_under_another_name_is_flagged():
    assert check_text("v3 = {{baseline v2}}", JOURNAL).untraced == ("0.0921", "0.0028")


def test_an_observable_is_known_by_its_key_too():
    assert untraced_numbers("delta_pt = 0.0183, dnch_deta = 188.3, ecc2 = 0.0921", JOURNAL) == ("188.3", "0.0921")


def test_a_result_whose_unit_is_percent_is_checked_and_offered():
    gap = events.NamedResult(
        run="runs/003", variant="bulk", observable="largest gap", unit="%", parts={"value": (0.142, None)}
    )
    known = [*JOURNAL, events.ToolFinished(call_id="c", ok=True, summary="", text="", results=[gap])]
    checked = check_text("The largest gap differs by 0.14%. Later the largest gap is 14.2%.", known)
    assert checked.untraced == ("14.2%",)
    assert check_text(re.search(r"\{\{.*?\}\}", checked.faults[0])[0], known).text.startswith("0.142 %")


def test_a_curve_is_cited_and_checked_by_its_bin():
    bins = [
        events.NamedResult(run="runs/002", variant="bulk", observable="v2(pt)", bin=edges, parts={"value": pair})
        for edges, pair in [((0.5, 1.0), (0.1042, 0.003)), ((1.0, 1.5), (0.1611, 0.004))]
    ]
    known = [*JOURNAL, events.ToolFinished(call_id="c", ok=True, summary="", text="0.5 to 1\n1 to 1.5", results=bins)]
    assert check_text("{{bulk v2(pt) at 1.2}}", known).text.startswith("0.1611 ± 0.0040")
    assert untraced_numbers("At pT = 1.5 GeV, v2 is 0.161.", known) == ()
    assert untraced_numbers("At pT = 1.5 GeV, v2 is 0.104. In all, v2 = 0.161.", known) == ("0.104", "0.161")


@pytest.mark.parametrize(
    ("session", "answer", "marked"),
    [
        ("lead", "In 10-20% the cascade has v2 = 0.1015. In 40-50% it has 0.1015(98).", ("0.1015",)),
        ("lead", "In 10-20% protons have 1.239 GeV without rescattering, and 1.256 GeV with the cascade.", ("1.256",)),
        ("lead", "## 40-50%\n\n| <pT> | cascade |\n|---|---|\n| K | 0.835 |\n| p | 1.437 |", ("1.437",)),
        ("gold", r"In base, $\bar{p}/p = 0.0369$ and the net-proton yield is 25.15.", ("25.15",)),
        ("gold", "In stopping there are 28.7 net protons at y = 1 and 40.1 at y = 2.", ("40.1",)),
        ("oxygen", "The mean pT in with_bulk is 11.3% below high. It is 11.3% below low.", ("11.3%",)),
        ("oxygen", "In high, v2 is within 2% of ALICE and v3 is within 5% of ALICE.", ("5%",)),
    ],
)
def test_a_number_of_another_class_species_bin_or_pair_is_flagged(session, answer, marked):
    assert [each.number.written for each in doubts(answer, Evidence(recorded(session)))] == list(marked)


@pytest.mark.slow
def test_few_numbers_of_the_development_answers_are_misjudged():
    slots, passed, flagged = failures(HERE / "development.md")
    assert len(passed) < 0.05 * slots
    assert len(flagged) < 0.05 * slots


@pytest.mark.parametrize(
    ("tool", "arguments", "output", "answer", "marked"),
    [
        ("calculate", {"formulas": ["0.1089+0.0002"]}, "0.1091", "It is 0.1091.", ("0.1091",)),
        ("calculate", {"formulas": ["7/8"]}, "7/8 = 0.875", "The ratio of v2 is 0.875.", ("0.875",)),
        ("calculate", {"formulas": ["0.0921*7/5"]}, "0.12894", "v2 = 0.129", ("0.129",)),
        ("calculate", {"formulas": ["0.0342/0.0921"]}, "0.37134", "v3/v2 is 0.371. Mean pT rises 37%.", ("37%",)),
        ("convert_units", {"quantity": "0.777 GeV"}, "0.777 GeV = 777 MeV", "It is 777 MeV.", ("777",)),
        ("run_python", {"code": "print(1)\nprint('v2', 0.1091)"}, "v2 0.1091", "v2 = 0.1091", ("0.1091",)),
        ("run_python", {"code": "print(fit())"}, "v2 0.1091", "v2 = 0.1091, v3 = 0.109", ("0.109",)),
    ],
)
def test_a_tool_does_not_launder_a_number(tool, arguments, output, answer, marked):
    assert untraced_numbers(answer, [*JOURNAL, *after(tool, arguments, output)]) == marked


def test_a_file_that_the_model_wrote_is_no_source():
    written = after("write_file", {"text": "v2 = 0.1091"}, "Written.") + after("read_file", {}, "v2 = 0.1091")
    assert untraced_numbers("v2 = 0.1091", [*JOURNAL, *written]) == ("0.1091",)


@pytest.mark.parametrize("size", [1, 2, 5, 100])
def test_no_unchecked_number_streams(size):
    text, shown = "v2 = 0.0713 or {{low v2}}, 17% of 1200 in runs/001 and 3 more\n", []
    masked = Masked(shown.append)
    for start in range(0, len(text), size):
        masked(text[start : start + size])
    assert "".join(shown) == "v2 = … or …, …% of … in runs/001 and 3 more\n"


@pytest.fixture
async def assistant(session, converse):
    for event in JOURNAL[1:]:
        session.record(event)
    return await converse()


async def test_a_flagged_answer_is_mended_before_it_is_read(assistant, session, server):
    shown = []
    session.listener = shown.append
    server.script += [Reply("In baseline v2 = 0.109 here."), Reply("In baseline v2 = {{baseline v2}}."), Reply("Yes.")]
    assert await assistant.chat("v2?") == "done"
    assert "{{baseline v2 value}} is 0.0921 ± 0.0028" in server.requests[1]["messages"][-1]["content"]
    assert not any("0.109" in getattr(event, "text", "") for event in shown)
    assert session.last(events.ModelReply).text.startswith("In baseline v2 = 0.0921 ± 0.0028.")
    await assistant.chat("Sure?")
    assert server.requests[2]["messages"][-2]["content"] == "In baseline v2 = {{baseline v2}}."


@pytest.mark.parametrize(("second", "outcome"), [(Reply("v2 = 0.109"), "done"), (Refusal(400), "failed")])
async def test_an_answer_that_is_not_mended_is_shown_with_its_flags(assistant, session, server, second, outcome):
    server.script += [Reply("v2 = 0.109"), second]
    assert await assistant.chat("v2?") == outcome
    replies = [(each.text, each.untraced) for each in of_kind(session, events.ModelReply)]
    assert replies == [("", ()), ("v2 = 0.109", ("0.109",))]
