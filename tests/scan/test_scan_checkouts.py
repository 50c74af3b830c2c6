"""Awkward trees, and the fingerprint."""

import os
import subprocess

import pytest

from hydrotui.codes.scan import Profile, fingerprint, scan, survey
from hydrotui_engine.errors import InputError

SCRIPT = "import os\nif __name__ == '__main__':\n    open('ran', 'w').write(os.getenv('WIDTH', '2'))\n"


def test_an_awkward_read_only_tree_is_read_and_left_alone(tree, tmp_path):
    (tmp_path / "outside.py").write_text(SCRIPT)
    root = tree(
        {
            "run.py": b"# caf\xe9\r\n" + SCRIPT.encode(),
            "wide.py": SCRIPT.replace("WIDTH", "WIDE").encode("utf-16"),
            "binary.cpp": bytes(range(256)) * 10,
            "nested.py": "x = " + "(" * 5000,
            "broken.cpp": 'int f( { "a" == /* ',
            "input.yaml": "a: [1\n",
            "Makefile": "A = $(B) $(B)\nB = $(A) $(A)\n$(A):\ninclude Makefile\n",
            "CMakeLists.txt": "add_subdirectory(.)\nadd_executable(${unknown}))\nset(",
        }
    )
    os.mkfifo(root / "pipe.py")
    os.mkfifo(root / ".git")
    for name, target in {"loop": ".", "self.py": "self.py", "out.py": "../outside.py", "README": "pipe.py"}.items():
        (root / name).symlink_to(target)
    before = sorted(root.iterdir())
    root.chmod(0o555)
    try:
        profile = scan(root)
    finally:
        root.chmod(0o755)
    assert [entry.path for entry in profile.entry_points] == ["run.py", "wide.py"]
    assert [(p.name, p.default, p.line) for p in profile.parameters] == [("WIDTH", "2", 4), ("WIDE", "2", 3)]
    assert sorted(root.iterdir()) == before
    assert Profile.model_validate_json(profile.model_dump_json()) == profile


def test_a_huge_tree_is_cut_short_and_says_so(tree, monkeypatch):
    monkeypatch.setattr(survey, "MAX_SOURCES", 3)
    profile = scan(tree({"run.py": SCRIPT} | {f"lib/m{index}.py": "x = 1\n" for index in range(9)}))
    assert profile.entry_points[0].path == "run.py"
    assert any("7 source files were not read" in gap.message for gap in profile.gaps)


@pytest.mark.parametrize("name", ["absent", "run.py"])
def test_only_a_folder_is_scanned(tree, name):
    with pytest.raises(InputError, match=f"Cannot scan .*{name}"):
        scan(tree({"run.py": SCRIPT}) / name)


def test_building_and_running_keep_the_fingerprint_and_an_edit_changes_it(tree):
    cmake = "configure_file(stamp.txt ${PROJECT_SOURCE_DIR}/stamp.h)\n"
    root = tree({"CMakeLists.txt": cmake, "main.cpp": "int main() {}\n", "grid.h": "int n;\n", "v.h.in": "@V@\n"})
    pristine = fingerprint(root)
    tree(
        {
            "build/CMakeCache.txt": "",
            "build/probe.cpp": "int main() { return 1; }",
            "CMakeCache.txt": "",
            "CMakeFiles/id.c": "int id;",
            "Makefile": "# CMAKE generated file: DO NOT EDIT!\nall:\n",
            "cmake_install.cmake": "# Install script\n",
            "stamp.h": "int stamp;",
            "v.h": "1",
            "include/grid.h": "int n;\n",
            "main.o": b"\x7fELF\0",
            "ripple": b"\x7fELF\0",
            "results/used.ini": "[a]\nb = 1\n",
            "results/submit.sh": "./ripple\n",
        }
    )
    assert scan(root).fingerprint == pristine
    assert fingerprint(tree({"grid.h": "int m;\n"})).digest != pristine.digest


def test_the_commit_is_read_without_git_or_its_absence_explained(tree, monkeypatch):
    root = tree({"run.py": SCRIPT})
    plain = scan(root)
    assert plain.fingerprint.commit is None
    assert any("no commit id: the folder has no .git" in gap.message for gap in plain.gaps)

    def git(*words):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *words]
        return subprocess.run(command, cwd=root, check=True, capture_output=True, text=True).stdout.strip()

    git("init")
    assert "no commit" in fingerprint(root).no_commit
    git("add", ".")
    git("commit", "-m", "Start")
    commit = git("rev-parse", "HEAD")
    assert fingerprint(root).commit == commit
    git("worktree", "add", "../second")
    git("pack-refs", "--all")
    monkeypatch.setenv("PATH", "")
    for folder in (root, root.parent / "second"):
        assert (fingerprint(folder).commit, fingerprint(folder).digest) == (commit, plain.fingerprint.digest)
