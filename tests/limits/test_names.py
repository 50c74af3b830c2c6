"""Names stay text. tests/clusters runs its jobs in such a folder."""

import csv
import html
import json
import os
import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from hydrotui.evals.record import Slot
from hydrotui.sessions.recording import Recording
from hydrotui.sessions.sharing import write_bundle
from hydrotui.sessions.workspace import choose_workspace, typed_path
from hydrotui_engine import studies
from hydrotui_engine.errors import InputError
from hydrotui_engine.reporting import markdown
from hydrotui_engine.reporting.style import drawing, literal
from hydrotui_engine.stages.initial.library import import_set
from hydrotui_engine.studies.definition.study import parse_study
from hydrotui_engine.studies.output.export import export_study

FORMULAS = ["=1+1", "+ one", "- $(touch made) `e`", "@a %s", "---"]
NAMES = [*FORMULAS, "../../up", "> 0.1 é/η", "$x^$ | \"a\", 'b'", "_a\\$b", "1. [c](d) <e>"]
FOLDER = "-a b 'é' \"d\" %j $(touch made) $HOME [x]*|:=\\\n#"


@pytest.mark.slow
def test_a_study_keeps_its_names_from_its_file_to_its_tables(fake, tmp_path):
    fake.out = tmp_path / FOLDER
    head = f"name = {json.dumps(FOLDER)}\nevents = 1\n"
    status = fake.run(head + "".join(f"[variants.{json.dumps(name)}]\n" for name in NAMES))

    assert (status.state, status.name, list(status.variants)) == ("done", FOLDER, NAMES)
    assert {each.name for each in tmp_path.iterdir()} == {"study.toml", "journal", FOLDER}
    folders = [each.name for each in (fake.out / "variants").iterdir()]
    assert len(folders) == len(NAMES)
    assert all(re.fullmatch("[a-z0-9][a-z0-9-]+", each) for each in folders)
    assert studies.load_study(fake.out / "study.toml").name == FOLDER
    export_study(fake.folder)
    for table in ("observables", "design", "events"):
        with (fake.out / f"export/{table}.csv").open(newline="", encoding="utf-8") as file:
            written = list(dict.fromkeys(row["variant"] for row in csv.DictReader(file)))
        assert written == ["'" * (name in FORMULAS) + name for name in NAMES]


@pytest.mark.parametrize("name", [*NAMES, FOLDER])
def test_markdown_shows_a_name_as_it_is(name):
    page = "\n\n".join([markdown.escape(name), markdown.bullets([name]), markdown.table(["a"], [[name]])])
    shown = MarkdownIt().enable("table").render(page)
    assert re.findall(r"<(\w+)", shown) == ["p", "ul", "li", "table", "thead", "tr", "th", "tbody", "tr", "td"]
    assert list(map(html.unescape, re.findall("<(?:p|li|td)>(.*)</", shown))) == [" ".join(name.split())] * 3


def test_numbers_stay_readable_in_markdowns_source():
    assert [markdown.escape(each) for each in ("-0.5 ± 0.1", "1.5", "+2")] == ["-0.5 ± 0.1", "1.5", "+2"]


@pytest.mark.filterwarnings("error:Glyph")
def test_a_figure_draws_any_name(tmp_path):
    with drawing(tmp_path / "figure", 1, "$x^$\n\x1b[31m\0", png_only=True) as figure:
        for name in NAMES:
            figure.text(0, 0, literal(name))
    assert figure.get_suptitle() == r"\$x^\$ [31m"
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")


def test_git_takes_no_name_for_an_option_or_a_pattern(session_in, tmp_path):
    session, names = session_in(tmp_path / FOLDER, "hello"), ["--all", ":(top)a", "*", FOLDER]
    for name in (*names, "other"):
        (session.folder / name).write_text(name)
    session.commit(f"--amend {FOLDER}", paths=names)
    session.close()
    with Recording(session.folder) as recording:
        write_bundle(recording, tmp_path / f"{FOLDER}.bundle")
    with Recording(tmp_path / f"{FOLDER}.bundle") as recording:
        assert set(recording.files()) == {"journal.jsonl", *names}
        assert [recording.read(name).decode() for name in names] == names
        assert len(recording.commits().log()) == 2


def test_tasks_and_models_give_plain_and_distinct_file_names():
    stems = {Slot(name, model, "everything", 1).stem for name in NAMES for model in (FOLDER, "a/" * 500, "a:" * 500)}
    assert len(stems) == 3 * len(NAMES)
    assert all(re.fullmatch("[A-Za-z0-9_-]{1,200}", stem) for stem in stems)


@pytest.mark.parametrize("name", [*NAMES, "a" * 65])
def test_an_imported_nucleus_takes_only_a_plain_name(name, tmp_path):
    with pytest.raises(InputError, match="cannot name a set"):
        import_set(tmp_path / "O16_.bin", name)


def test_a_tilde_that_is_nobodys_home_is_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert choose_workspace(Path("~no-such-user"), resume=False) == tmp_path.resolve() / "~no-such-user"
    assert typed_path("./~") == Path("~")


def test_a_name_in_another_encoding_is_refused_only_where_it_must_be_recorded():
    latin = os.fsdecode(b"caf\xe9")
    assert parse_study("", Path(latin, f"{latin}.toml")).name == "caf\N{REPLACEMENT CHARACTER}"
    for text in ("hydro.eos = 'eos.txt'", "analysis.custom = ['mine.py']", "[scans.a]\nhydro.eos = ['a.txt']"):
        with pytest.raises(InputError, match="is not UTF-8"):
            parse_study(text, Path(latin, "study.toml"))
