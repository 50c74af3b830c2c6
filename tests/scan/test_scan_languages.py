"""Each language's ways of reading parameters, with decoys beside them."""

from hydrotui.codes.launch import command_line, derive_launch
from hydrotui.codes.pack_schema import AppliedPack, Code, MinimalRun
from hydrotui.codes.scan import scan


def defaults(profile):
    return {".".join(filter(None, (p.section, p.name))): p.default for p in profile.parameters}


def positionals(profile):
    return [(argument.name, argument.required) for argument in profile.entry_points[0].positionals]


def test_cpp_with_cmake(tree):
    files = {
        "CMakeLists.txt": """
            project(ripple)
            set(PROGRAM ${PROJECT_NAME}_run)  # add_executable(ghost main.cpp)
            find_package(Tables 8.31 EXACT REQUIRED)
            find_package(GSL 2.0)
            add_subdirectory(src)""",
        "src/CMakeLists.txt": """
            add_library(core reader.cpp)
            add_executable(${PROGRAM} main.cpp)
            target_link_libraries(${PROGRAM} core)""",
        "src/main.cpp": """
            int main(int argc, char** argv) {
              std::string deck = argv[1];
              int seed = 7;
              if (argc > 2) seed = atoi(argv[2]);
              std::string name = "field_" + std::to_string(seed) + ".dat";
              std::ofstream out(name);
              std::ifstream in("table.dat");
            }""",
        "src/reader.cpp": """
            void load() {
              double step = 0.02;
              text = Seek(deck,
                          "time_step");
              if (text != "none") std::istringstream(text) >> step;
              cells = Seek(deck, "cells");
              // Seek(deck, "commented");
            #if 0
              Seek(deck, "disabled");
            #endif
              report("finished");
              home = getenv("RIPPLE_HOME");
            }""",
        "src/former.cpp": 'void load() { Seek(deck, "never_built"); }',
        "decks/first": "# a deck\ntime_step 0.1\ncells 40\nnever_built 3\n",
        "README.md": "Make sure that it builds.\n```\ncmake -B build\n./ripple_run decks/first\n./gone\n```\n",
    }
    profile = scan(tree(files))
    assert (profile.entry_points[0].path, profile.entry_points[0].target) == ("src/main.cpp", "ripple_run")
    assert positionals(profile) == [("deck", True), ("seed", False)]
    assert defaults(profile) == {"deck": None, "seed": "7", "time_step": "0.02", "cells": None, "RIPPLE_HOME": None}
    assert [(p.path, p.line) for p in profile.parameters if p.name == "time_step"] == [("src/reader.cpp", 4)]
    assert [target.name for target in profile.build_targets] == ["ripple_run", "core"]
    assert [output.pattern for output in profile.outputs] == ["field_*.dat"]
    (config,) = profile.config_files
    assert (config.path, config.syntax) == ("decks/first", "key-space-value")
    assert [(key.name, key.line) for key in config.keys if not key.read] == [("never_built", 4)]
    needs = {need.name: (need.version, need.required) for need in profile.dependencies}
    assert needs == {"CMake": (None, True), "Tables": ("==8.31", True), "GSL": (">=2.0", False)}
    shown = [(command.kind, command.entry_point) for command in profile.readme_commands]
    assert shown == [("build", None), ("run", "src/main.cpp"), ("run", None)]
    assert [(gap.path, gap.line) for gap in profile.gaps if "./gone" in gap.message] == [("README.md", 5)]


def test_c_with_make(tree):
    files = {
        "Makefile": "SRC = $(wildcard *.c)\nEXE := wave\n$(EXE): $(SRC:.c=.o)\n\t$(CC) $^ -o $@ -lfftw3 -lm\n",
        "wave.c": """
            static struct option all[] = {{"steps", required_argument, 0, 's'}, {0, 0, 0, 0}};
            double speed = 1.5, width;
            int main(int argc, char **argv) {
              getopt_long(argc, argv, "s:q", all, 0);
              if (!strcmp(key, "speed")) speed = atof(value);
              else if (strcmp(key, "width") == 0) sscanf(value, "%lf", &width);
              if (!strcmp(shape, "square")) sides = 4;
              sprintf(name, "wave%03d.txt", step);
              FILE *out = fopen(name, "w");
            }""",
    }
    profile = scan(tree(files))
    assert defaults(profile) == {"steps": None, "q": None, "speed": "1.5", "width": None}
    assert [(a.flags, a.takes_value) for a in profile.entry_points[0].arguments] == [
        (("-s", "--steps"), True),
        (("-q",), False),
    ]
    assert profile.entry_points[0].target == "wave"
    assert [output.pattern for output in profile.outputs] == ["wave*.txt"]
    assert [recipe.commands for recipe in profile.build_recipes] == [(("make",),)]


def test_the_config_goes_to_the_option_that_hands_it_to_a_reader(tree):
    source = """
        int main(int argc, char **argv) {
          for (int i = 1; i < argc - 1; i++) {
            if (!strcmp(argv[i], "-profileInput")) profile = argv[i + 1];
            if (!strcmp(argv[i], "-params")) load(argv[i + 1]);
          }
        }"""
    profile = scan(tree({"flow.cpp": source}))
    pack = AppliedPack(Code(run=MinimalRun(config="run.ini")))
    assert command_line(derive_launch(profile, pack)) == "flow -params run.ini"


def test_declared_keys_and_boost_options(tree):
    files = {
        "keys.h": """
            const Section grid{"Grid"};
            const Section fine = Sections::grid + "Fine";
            const Key<double> step{Sections::fine + "Step", 0.5};
            const Key<int> size{Sections::grid + "Size"};
            const Key<int> former{Sections::grid + "Former", 1};""",
        "main.cc": """
            #include "keys.h"
            int main() {
              options.add_options()("beam", po::value<std::string>()->required(), "the beam")
                ("width,w", po::value<double>()->default_value(0.4), "the width");
              positional.add("beam", 2);
              take(step), take(size);
            }""",
    }
    profile = scan(tree(files))
    assert defaults(profile) == {"beam": None, "width": "0.4", "Grid.Fine.Step": "0.5", "Grid.Size": None}
    assert positionals(profile) == [("beam", True)] * 2


def test_python_2_with_an_ini_file(tree):
    files = {
        "code/drive.py": """
            import sys, numpy
            from setup_run import load
            if __name__ == '__main__':
                deck, events = sys.argv[1], int(sys.argv[2])
                seed = int(sys.argv[3]) if len(sys.argv) > 3 else 5
                print "running", `deck`
                numpy.savetxt('event%d.dat' % seed, load(deck))""",
        "code/setup_run.py": """
            def load(deck):
                size = ini.getint('grid', 'size', fallback=8)
                try:
                    step = ini.get('grid', 'step')
                except KeyError, error:
                    step = 0.1
                ini.set('grid', 'written', 'only')
                # ini.get('grid', 'commented')
                return {'a': 1}.get('a')""",
        "code/orphan.py": "def load():\n    return ini.get('grid', 'orphaned')\n",
        "code/deck.ini": "[grid]\nsize = 4\nstep = 1\n",
        "tools/plot.py": "if __name__ == '__main__':\n    pass\n",
        "requirements.txt": "numpy==1.16.6  # the last for Python 2\n",
    }
    profile = scan(tree(files))
    assert (profile.entry_points[0].path, profile.entry_points[0].parses) == ("code/drive.py", False)
    assert positionals(profile) == [("deck", True), ("events", True), ("seed", False)]
    assert defaults(profile) == {"deck": None, "events": None, "seed": "5", "grid.size": "8", "grid.step": "0.1"}
    assert [(config.path, config.syntax) for config in profile.config_files] == [("code/deck.ini", "ini")]
    assert [output.pattern for output in profile.outputs] == ["event*.dat"]
    assert [(need.name, need.version) for need in profile.dependencies] == [("numpy", "==1.16.6")]
    assert [gap.line for gap in profile.gaps if gap.path == "code/drive.py"] == [6]


def test_argparse(tree):
    script = """
        parser.add_argument("deck")
        parser.add_argument("-o", "--out", required=True)
        parser.add_argument("--tilt", default=-0.5)
        parser.parse_args()"""
    (entry,) = scan(tree({"run.py": script})).entry_points
    found = [(argument.name, argument.required, argument.default) for argument in entry.arguments]
    assert found == [("deck", True, None), ("out", True, None), ("tilt", False, "-0.5")]


def test_fortran_in_both_forms(tree):
    files = {
        "heat.f90": """
            program heat
              real :: kappa = 0.25d0
              integer :: steps = 10
              namelist /physics/ kappa, &  ! , commented
                                 steps
              call get_command_argument(1, deck)
              open(10, file=deck, status='old')
              read(10, nml=physics)
              open(newunit=out, file='heat_'//trim(tag)//'.dat')
              write(out, *) kappa
            end program""",
        "more.f": b"C     NAMELIST /GONE/ X\n      NAMELIST /GRID/ NX,\n     &  NY\n      READ(5,GRID)\n",
        "heat.nml": "&physics\n kappa = 1.0, steps = 3\n/\n",
    }
    profile = scan(tree(files))
    expected = {"physics.kappa": "0.25d0", "physics.steps": "10", "deck": None, "GRID.NX": None, "GRID.NY": None}
    assert defaults(profile) == expected
    assert positionals(profile) == [("deck", True)]
    assert [output.pattern for output in profile.outputs] == ["heat_*.dat"]
    assert [config.syntax for config in profile.config_files] == ["namelist"]


def test_shell_and_the_commit_that_it_clones(tree):
    script = """
        #!/bin/sh
        deck=$1
        threads=${THREADS:-4}
        pin=3f2a9c1
        git clone https://example.org/group/sampler.git
        git checkout $pin
        awk '{print $2}' "$deck" > yields.txt"""
    profile = scan(tree({"launch": script}))
    assert positionals(profile) == [("deck", True)]
    assert defaults(profile) == {"deck": None, "THREADS": "4"}
    assert [(need.name, need.version, need.line) for need in profile.dependencies] == [("sampler", "==3f2a9c1", 6)]
