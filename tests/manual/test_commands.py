"""Every command of the manual is taken from its page and run, in order; or is listed here, and then only parsed."""

import argparse
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import typer

from assistant.scripted_server import ScriptedServer
from hydrotui.cli import app
from hydrotui_engine import studies
from manual.pages import PAGES, ROOT, blocks, spans
from manual.reader import split_variables, type_command, with_stand_ins

FIRST = "docs/guide/first-study.md"  # every other page may use what this one has made
HYDROTUI = typer.main.get_command(app)
REAL_HYDRO = "docs/guide/python.md"  # tests/compatibility runs its programs
NOT_RUN = {
    r"^(make|source|pip|pipx|uv) ": "installs; tests/install and CI do that",
    r"^(python )?benchmarks/": "a benchmark of minutes, some on a GPU or beside other codes",
    r"^hydrotui (verify|benchmark)|--measure|--rerun|pipe smash": "real hydro, which compiles for minutes",
    r"--on slurm --detach": "needs a cluster; tests/clusters starts one",
    r"^hydrotui skill \w+ music": "needs a build of MUSIC",
    r"^hydrotui (calibrate \S+ --out \w+$|what-if fit )": "thousands of events; tests/calibration fits a toy model",
    r"--ablation all": "thousands of attempts",
}


def is_run(words):
    return not any(re.search(pattern, shlex.join(split_variables(words)[1])) for pattern in NOT_RUN)


def commands_of(page):
    return [words for block in blocks(page) for words in block.commands]


def is_program(block):
    return block.language == "python" and not block.file and not block.place.startswith(REAL_HYDRO)


@pytest.fixture(scope="module")
def server():
    with ScriptedServer() as server:
        yield server
        server.shutdown()
    assert server.rejections == []


def follow(page, home, server):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        patch.setattr(typer.main, "get_command", lambda app: HYDROTUI)  # built once
        with_stand_ins(patch, home, server)
        names = {"__name__": "manual"}
        try:
            for block in blocks(page):
                if block.file:
                    Path(block.file).write_text(block.text, encoding="utf-8")
                elif is_program(block):
                    exec(compile(block.text.replace("PROVIDER/", "openai/"), block.place, "exec"), names)
                for words in filter(is_run, block.commands):
                    type_command(words, server)
        finally:
            for run in studies.find_runs(home, live=True):
                studies.cancel(run.path)


@pytest.fixture(scope="module")
def first_study(tmp_path_factory, server):
    home = tmp_path_factory.mktemp("first-study")
    follow(FIRST, home, server)
    return home


@pytest.fixture
def home(first_study, tmp_path, request):
    """A clone in which the first study has been run, and the reader's own files."""
    home = shutil.copytree(first_study, tmp_path / "home")
    shutil.copytree(ROOT / "examples", home / "examples")
    for name, fixture in (("cooling", "cooling"), ("cooling-2", "cooling"), ("ballistic", "ballistic")):
        shutil.copytree(ROOT / "tests/codes/fixtures" / fixture, home / "codes" / name)
    (home / "study.toml").write_text(studies.starter_study())
    (home / "sessions").mkdir()
    for bundle in ROOT.glob("sessions/*.bundle"):
        shutil.copy(bundle, home / "sessions")
    for words in commands_of(request.getfixturevalue("page")):
        if words[1:4] == ["skill", "refine", "ballistic"]:
            example = (ROOT / "app/hydrotui/skills/shipped/learn-a-code/references/example.md").read_text()
            for name, text in re.findall(r"^## (\S+)\n\n```\w+\n(.*?)^```", example, re.M | re.S):
                (home / name).write_text(text)
        if words[1:3] == ["nuclei", "import"]:
            for name in (word for word in words if word.endswith(".bin.in")):
                (home / name).symlink_to(request.getfixturevalue("shared") / "data/nuclei" / name)
    return home


@pytest.mark.slow
def test_the_first_study_is_made_resumed_and_reported(first_study):
    folder = studies.StudyFolder(first_study / "runs/oxygen")
    assert (folder.status().state, folder.status().events.done) == ("done", 14)
    assert folder.results()["comparisons"]["high"]["reference"] == "low"
    assert "ALICE" in (folder.path / "report/report.md").read_text()


@pytest.mark.filterwarnings("ignore:Items? .* on TypedDict class")  # as hydrotui does; pytest undoes that
@pytest.mark.filterwarnings("ignore:divide by zero")  # the fake surface starts at tau = 0
@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if page != FIRST and any([*map(is_run, commands_of(page)), *map(is_program, blocks(page))])
    ],
)
@pytest.mark.slow
def test_a_page_can_be_followed(page, home, server):
    follow(page, home, server)


def parse_hydrotui(words, *, whole=True):
    """Raises what the command line would. Unless it is `whole`, only the commands and options that it names count."""
    command = HYDROTUI
    while words and words[0] in getattr(command, "commands", ()):
        command, words = command.commands[words[0]], words[1:]
    if whole:
        context = command.make_context("hydrotui", list(words))
        assert not context.args and not (hasattr(command, "commands") and words and words[0][0] != "-"), words
    else:
        known = {"--help", *(name for each in command.params for name in each.opts)}
        assert {word for word in words if re.match("--?[a-z]", word)} <= known, words
        assert not (hasattr(command, "commands") and words and words[0].isalpha() and words[0].islower()), words


class Parsed(Exception):
    pass


def parse_script(path, arguments):
    """Starts it, and stops it once it has read its arguments."""

    def stop(parser, parse=argparse.ArgumentParser.parse_args):
        raise Parsed(parse(parser))

    if "argparse" not in (text := (ROOT / path).read_text()):
        assert not arguments or "argv" in text or "$1" in text or "${1" in text
        return
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Parsed):
        patch.setattr(sys, "argv", [path, *arguments])
        patch.setattr(argparse.ArgumentParser, "parse_args", stop)
        runpy.run_path(str(ROOT / path), run_name="__main__")


def parse(words, *, whole=True):
    match split_variables(words)[1]:
        case ["hydrotui", *arguments]:
            parse_hydrotui(arguments, whole=whole)
        case ["make", target, *_] if "=" not in target:
            assert re.search(rf"^{target}:", (ROOT / "Makefile").read_text(), re.MULTILINE)
        case ["python", script, *arguments] | [script, *arguments] if script.startswith(("benchmarks/", "scripts/")):
            parse_script(script, arguments) if whole or arguments else (ROOT / script).stat()


@pytest.mark.parametrize("page", PAGES)
def test_commands_that_are_not_run_are_still_right(page):
    for words in commands_of(page):
        if not is_run(words):
            parse(words)
    for span in spans(page):
        if re.match(r"(hydrotui|make|python) ", span):
            parse(shlex.split(span), whole=False)
    for block in blocks(page):
        assert block.language == "sh" or not re.search(r"^hydrotui [a-z-]", block.text, re.MULTILINE), block.place


@pytest.mark.parametrize("example", sorted(path.name for path in ROOT.glob("examples/*.toml")))
def test_the_commands_at_the_head_of_an_example_are_in_the_manual(example):
    named = re.findall(r"^# +(hydrotui .*)", (ROOT / "examples" / example).read_text(), re.MULTILINE)
    manual = [words for page in PAGES for words in commands_of(page)]
    assert [line for line in named if shlex.split(line) not in manual] == []
