"""Validation really builds and runs a code, and passes nothing less."""

import math
import os
import shutil
from pathlib import Path

import psutil
import pytest

from assistant.driving import contents
from hydrotui.codes.pack_schema import MarkerFile
from hydrotui.codes.runs.planning import plan_scan

TABLE = "1 2\n2 4\n"
WRITES = f'Path("result.dat").write_text({TABLE!r})'
PACK = """
    [code]
    recognise = [{ path = "main.py" }]
    outputs.result = { pattern = "result.dat", meaning = "x and y", complete = '2 4\\s*\\Z' }
    observables.y = { output = "result", meaning = "Mean y.", column = 1, expected = [2.5, 3.5] }
"""


def outcomes(done):
    return [tier["outcome"] for tier in done["tiers"]]


@pytest.mark.parametrize(
    ("name", "tools", "exact"),
    [("blastwave", ["cmake", "g++"], 1 / 4.0), ("glauber", ["gfortran"], math.pi * 6.62 / 2)],
)
@pytest.mark.slow
def test_a_code_is_built_only_with_leave_and_its_checkout_stays_as_it_was(skill, checkout, require, name, tools, exact):
    require(all(map(shutil.which, tools)), f"needs {' and '.join(tools)}")
    code = checkout(name)
    (code / "notes.txt").write_text("what the program would delete")
    before = contents(code)
    skill("create", code)
    blocked = skill("validate", name, "--confirm", status=1)
    assert outcomes(blocked) == ["blocked", "pending", "pending"] and not blocked["confirmed"]
    assert "is not built" in blocked["tiers"][0]["evidence"] and blocked["repair"]

    done = skill("validate", name, "--repair", "--confirm")
    assert done["observable"]["value"] == pytest.approx(exact, rel=1e-3)
    assert done["observable"]["generic"] and "not that they are right" in done["tiers"][2]["evidence"]
    assert Path(done["figure"]).read_bytes().startswith(b"\x89PNG")
    assert done["confirmed"] and contents(code) == before
    config = code / done["launch"]["config"]
    config.write_text(config.read_text().replace("6.62", "13.24").replace("pt_max 4.0", "pt_max 8.0"))
    edited = skill("validate", name)
    assert edited["observable"]["value"] / exact == pytest.approx(2 if name == "glauber" else 0.5, rel=1e-2)
    assert not edited["confirmed"]
    skill("confirm", name)
    assert plan_scan(name)[0].points[0].config == config.read_text()  # or a scan would keep its points of before
    Path(done["program"]).write_bytes(b"another build")
    assert "rebuilt" in skill("list")["skills"][0]["void"]


def test_a_failed_build_is_a_named_blocker(skill, checkout, require):
    require(shutil.which("gfortran"), "needs gfortran")
    code = checkout("glauber")
    (code / "Makefile").write_text((code / "Makefile").read_text().replace("-o ", "-lnuclear_tables -o "))
    skill("create", code)
    done = skill("validate", "glauber", "--repair", status=1)
    assert outcomes(done)[0] == "blocked" and "libnuclear_tables is missing" in done["tiers"][0]["evidence"]


@pytest.mark.parametrize("with_pack", [False, True])
@pytest.mark.parametrize(
    ("body", "stale"),
    [
        ("print('1 2')", False),
        ("Path('result.dat').write_text('\\n')", False),
        ("Path('run.log').write_text('1 2')", False),
        ("print('done')", True),
        ("Path('result.dat').touch()", True),
        (f"{WRITES}\nsys.exit(3)", False),
        (f"{WRITES}\nimport os\nos.kill(os.getpid(), 9)", False),
    ],
    ids=["no output", "empty", "only a log", "stale", "stale and touched", "status 3", "killed writer"],
)
@pytest.mark.slow
def test_no_fresh_whole_output_does_not_pass(skill, mock, add_pack, data, with_pack, body, stale):
    if with_pack:
        add_pack("mock", PACK)
    skill("create", mock(body, **({"result_dat": TABLE} if stale else {})))
    done = skill("validate", "mock", "--confirm", status=1)
    assert outcomes(done) == ["passed", "failed", "pending"] and not done["confirmed"]
    assert "Not verified: tier 2 (first output) failed" in (data / "skills/mock/SKILL.md").read_text()


@pytest.mark.parametrize(
    ("text", "tier", "cause"),
    [("1 2\n", 2, "unfinished"), ("1 nan\n2 4\n", 3, "NaN"), ("1 20\n2 4\n", 3, "outside the 2.5 to 3.5")],
)
@pytest.mark.slow
def test_output_that_is_wrong_does_not_pass(skill, mock, add_pack, text, tier, cause):
    add_pack("mock", PACK)
    skill("create", mock(f"Path('result.dat').write_text({text!r})"))
    done = skill("validate", "mock", status=1)
    assert done["deepest_tier"] == tier - 1 and cause in done["tiers"][tier - 1]["evidence"]


def test_alarming_lines_from_a_healthy_run_are_warnings(skill, mock, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-other-codes")
    keyless = "import os\nassert 'OPENAI_API_KEY' not in os.environ"
    code = mock(f"{keyless}\nprint('Error in <TTree>: no branch', file=sys.stderr)\n{WRITES}", result_dat="7 7\n")
    for path in (*code.iterdir(), code):
        path.chmod(0o555)
    skill("create", code)
    done = skill("validate", "mock")
    code.chmod(0o755)
    assert done["observable"]["value"] == 3 and "Error in <TTree>" in done["warnings"][0]


def test_a_run_past_its_time_limit_is_ended_with_its_children(skill, mock, tmp_path):
    child = "subprocess.Popen(['sleep', '600', '0.0417'], start_new_session=True)"
    skill("create", mock(f"import subprocess\n{WRITES}\n{child}.wait()"))
    done = skill("validate", "mock", "--seconds", 0.5, status=1)
    assert "ran for more than 0.5 s" in done["tiers"][1]["evidence"]
    assert not [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", "600", "0.0417"]]


def test_an_absent_module_and_an_unmet_pin_are_named_blockers(skill, mock):
    code = mock(WRITES, requirements_txt="numpy==1.0.1\n")
    (code / "main.py").write_text("import numpy\nimport quark_tables\n" + (code / "main.py").read_text())
    skill("create", code)
    done = skill("validate", "mock", "--repair", status=1)
    evidence = done["tiers"][0]["evidence"]
    assert outcomes(done)[0] == "blocked" and not done["repair"]
    assert "quark_tables (main.py:2) is missing" in evidence and "numpy==1.0.1 (requirements.txt:1), but 2." in evidence


def test_an_unmet_pin_of_a_library_stops_even_an_allowed_build(skill, checkout, tmp_path, data, monkeypatch):
    code, program = checkout("blastwave"), tmp_path / "bin/strings8-config"
    with (code / "CMakeLists.txt").open("a") as file:
        file.write("find_package(Strings8 8.316 EXACT REQUIRED)\n")
    program.parent.mkdir()
    program.write_text("#!/bin/sh\necho 8.310\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    skill("create", code)
    done = skill("validate", "blastwave", "--repair", status=1)
    assert "Strings8==8.316 (CMakeLists.txt:4), but 8.310 is installed" in done["tiers"][0]["evidence"]
    assert not (data / "codes/blastwave/built").exists()


def test_a_link_does_not_lead_a_write_back_into_the_checkout(skill, mock):
    code = mock(f"Path('latest/result.dat').write_text({TABLE!r})")
    (code / "results").mkdir()
    (code / "latest").symlink_to(code / "results")
    skill("create", code)
    assert skill("validate", "mock")["outputs"] == ["results/result.dat"]
    assert not list((code / "results").iterdir())


def test_a_flag_that_is_set_replaces_the_one_in_the_command(skill, mock, add_pack):
    flagged = """
        parameters.steps = { meaning = "Steps.", flag = "--steps" }
        run = { arguments = ["--steps=900", "--quiet"], set = { steps = 2 } }
    """
    add_pack("mock", PACK + flagged)
    skill("create", mock(f"assert sys.argv[1:] == ['--quiet', '--steps', '2'], sys.argv\n{WRITES}"))
    assert skill("validate", "mock")["deepest_tier"] == 3


@pytest.mark.parametrize("pattern", ["out/**.dat", "out/**", "**/a**", "o***/a.dat"])
def test_a_packs_glob_means_the_same_in_every_python(tmp_path, pattern):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.dat").write_text(TABLE)
    assert MarkerFile(path=pattern, contains="2 4").holds(tmp_path)


def test_a_glob_that_names_nothing_passes_over_its_pack_alone(skill, mock, add_pack):
    add_pack("mock", '[code]\nrecognise = [{ path = "." }]')
    assert "code.recognise.0.path: Value error, must name a file" in skill("create", mock(WRITES))["warnings"][0]


def test_what_a_code_prints_is_output_if_its_readme_keeps_it(skill, mock):
    skill("create", mock(f"print({TABLE!r})", README_md="```sh\npython main.py > events.dat\n```\n"))
    done = skill("validate", "mock")
    assert (done["outputs"], done["observable"]["value"]) == (["standard output"], 3)
