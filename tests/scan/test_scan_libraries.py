"""A library is told from a program, and its calls are read."""

import pytest

from hydrotui.codes.drivers import draft_driver
from hydrotui.codes.scan import scan

WAVES = '''
    def speed(depth, /, gravity=9.81, *, deep=False):
        """Give the speed.

        More words."""

    def _hidden(): ...

    class Tank:
        def __init__(self, length, cells=2 * 32): ...
        def height(self, at): ...
        @property
        def volume(self): ...
'''
SCRIPT = "import ripple\nif __name__ == '__main__':\n    print(ripple.speed(1))\n"
README = "# Ripple\n\n    >>> from ripple import Tank\n"


def test_a_package_s_public_calls_and_their_options_are_found(tree):
    package = {"src/ripple/__init__.py": "from .waves import *\nfrom ._fast import solve\n"}
    package |= {"src/ripple/waves.py": WAVES, "src/ripple/_fast.pyx": "cdef int n\ndef solve(double x): pass\n"}
    profile = scan(tree(package | {"README.md": README, "animate.py": SCRIPT}))
    library = profile.library
    assert (library.module, library.folder, library.is_compiled) == ("ripple", "src", True)
    tank, speed, solve = library.entry_points
    assert [each.signature for each in (tank, *tank.methods, speed, solve)] == [
        *("Tank(length, cells=2 * 32)", "height(at)", "volume", "speed(depth, gravity=9.81, deep=False)", "solve")
    ]
    assert (speed.path, speed.line, speed.summary) == ("src/ripple/waves.py", 1, "Give the speed.")
    options = {(each.section, each.name): each.default for each in profile.parameters}
    assert options["speed", "gravity"] == "9.81" and options["Tank", "length"] is None
    draft = draft_driver(library)
    assert '"--cells"' in draft and "volume=result.volume," in draft and "height" not in draft


@pytest.mark.parametrize(
    "program",
    [
        {"run.py": SCRIPT},
        {"pyproject.toml": '[project]\nname = "ripple"\n[project.scripts]\nripple = "ripple:speed"\n'},
        {"solver.c": "int main(void) { return 0; }\n"},
        {"ripple.py": f"{WAVES}\n    import sys\n    if __name__ == '__main__':\n        speed(sys.argv[1])\n"},
    ],
)
def test_a_module_beside_a_main_program_is_no_library(tree, program):
    assert scan(tree({"ripple.py": WAVES, "README.md": README})).library.path == "ripple.py"
    assert scan(tree(program)).library is None


def test_a_compiled_library_is_named(tree):
    files = {"CMakeLists.txt": "project(ripple C)\nadd_library(ripple waves.c)\n", "waves.c": "int f(void);\n"}
    assert any("builds the library ripple" in gap.message for gap in scan(tree(files)).gaps)
