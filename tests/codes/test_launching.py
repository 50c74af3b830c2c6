"""What the launch command is judged by, and what a pack may do to a run."""

import pytest

BOOST = """#include <boost/program_options.hpp>
namespace po = boost::program_options;
int main(int argc, char* argv[]) {
  po::options_description options;
  options.add_options()
    ("nucleus", po::value<std::string>()->required(), "symbol")
    ("config-file,c", po::value<std::string>(), "settings");
  po::positional_options_description positional;
  positional.add("nucleus", 1);
}
"""


@pytest.fixture
def compiled(tmp_path):
    def write(readme, config):
        (folder := tmp_path / "collide").mkdir()
        (folder / "collide.cpp").write_text(BOOST)
        (folder / "CMakeLists.txt").write_text("project(collide)\nadd_executable(collide collide.cpp)\n")
        (folder / "README.md").write_text(readme)
        (folder / "lead.conf").write_text(config)
        return folder

    return write


@pytest.mark.parametrize(("config", "lacks"), [("nucleus = Pb\n", False), ("# nucleus = Pb\n", True)])
def test_a_required_argument_may_be_in_the_config(skill, compiled, add_pack, config, lacks):
    code = compiled("```sh\n./collide -c lead.conf\n```\n", config)
    assert ("gives 0 of the 1" in skill("create", code)["launch"]["reason"]) == lacks
    run = f'arguments = ["-c", "{{config}}"], config = "own.conf", files."own.conf" = "{config.strip()}"'
    add_pack("collide", f"[code]\nrun = {{ {run} }}")
    assert ("By the scan" in skill("create", code, "--pack", "collide")["launch"]["reason"]) == lacks


def test_paths_that_lead_up_are_from_the_build_folder(skill, compiled):
    readme = "```sh\nmkdir work\ncd work\ncmake ..\n```\n\nFrom there:\n\n```sh\n./collide Pb -c ../lead.conf\n```\n"
    launch = skill("create", compiled(readme, "nucleus = Pb\n"))["launch"]
    assert (launch["origin"], launch["folder"]) == ("README", "work")


@pytest.mark.parametrize(
    ("parse", "flag", "origin"),
    [
        ("parse_known_args", "--fast", "README"),
        ("parse_known_args", "--slow", "source"),
        ("parse_args", "--fast", "source"),
    ],
)
def test_an_imported_module_may_take_options_of_its_own(skill, mock, parse, flag, origin):
    module = (
        f"import argparse\np = argparse.ArgumentParser()\np.add_argument('--fast', action='store_true')\np.{parse}()\n"
    )
    code = mock(
        "import options\nevents = sys.argv[1]", options_py=module, README_md=f"```\npython main.py 3 {flag}\n```\n"
    )
    assert skill("create", code)["launch"]["origin"] == origin


@pytest.mark.parametrize(("users", "factor"), [(None, 2), ("5", 5)])
@pytest.mark.slow
def test_a_driver_runs_on_inputs_made_from_the_final_config(skill, mock, add_pack, monkeypatch, users, factor):
    pack = """
        [code]
        recognise = [{ path = "main.py" }]
        outputs.result = { pattern = "result.dat", meaning = "x and y" }
        observables.y = { output = "result", meaning = "Mean y.", column = 1 }
        [code.run]
        entry = "main.py"
        driver = "drive.py"
        prepare = "prepare.py"
        config = "grid.ini"
        set = { cells = 7 }
        environment = { FACTOR = "2" }
        inherit = ["FACTOR"]
    """
    prepare = "open('table', 'w').write(open('grid.ini').read().split()[-1])"
    drive = """
        import os
        open("result.dat", "w").write(f"0 {int(open('table').read()) * int(os.environ['FACTOR'])}\\n")
    """
    add_pack("mock", pack, prepare=prepare, drive=drive)
    monkeypatch.delenv("FACTOR", raising=False)
    if users:
        monkeypatch.setenv("FACTOR", users)
    skill("create", mock("sys.exit('the main script ran')", grid_ini="[grid]\ncells = 100\n"))
    assert skill("validate", "mock")["observable"]["value"] == 7 * factor
