"""A session's study as the tools, the editor and git see it; problems and tasks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.conftest import no_model_of_the_users, session
from evals.written import HEAD
from hydrotui.agent.assistant import Assistant
from hydrotui.agent.safety.paths import Access
from hydrotui.agent.solving.problem import read_problem
from hydrotui.agent.texts import load_text
from hydrotui.evals.task import read_tasks
from hydrotui.sessions.events import StudyChanged
from hydrotui.sessions.written import sort_out
from hydrotui.tui.panel.files import Draft, StudyFile
from hydrotui.tui.panel.study_text import line_of
from hydrotui_engine.errors import InputError
from readers.saving import damaged, mistyped, read_or_refused, recased, saved, seeded

__all__ = ["no_model_of_the_users", "session"]

STUDY = '# Kühlung\r\nEvents = 5\r\n[Freezeout]\r\nTemperature = "150 MeV"\r\n'
PROBLEM = "# Ångström\n\nHow long is it?\n"
TASK = HEAD + '[[parts]]\nname = "Länge"\npoints = 2\nnumber = { value = 7.5, digits = 2 }\n'


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
async def test_a_study_saved_on_windows_is_shown_edited_compared_and_restored(session, encoding):
    session.study_path.write_bytes(STUDY.encode(encoding))
    heard = []
    session.listener = heard.append
    assistant = Assistant(session, None, None, stream=False)
    await assistant.start()
    try:
        assert session.last(StudyChanged).text == STUDY
        for command in ("/set freezeout.temperature=145MeV", "/diff"):
            await assistant.command(command)
        assert session.study_path.read_bytes().decode() == STUDY.replace("150 MeV", "145MeV")
        assert '+Temperature = "145MeV"' in str(heard[-1]) + str(heard[-2])
        await assistant.command("/undo")
        assert session.study_text() == session.last(StudyChanged).text == STUDY
        assert StudyFile(session).save(Draft(STUDY.replace("= 5", "= 6"), STUDY)) is None
        assert session.study_text() == STUDY.replace("= 5", "= 6")
    finally:
        await assistant.close()


def test_the_editor_marks_a_faulty_key_in_any_case():
    assert line_of("freezeout.temperature = 137: out of range.", STUDY) == 3


def test_custom_observables_are_guarded_however_the_study_names_them(tmp_path):
    (tmp_path / "study.toml").write_text('hydro.tau0 = "0,6"\n[Analysis]\nCUSTOM = ["mine.py"]\n', encoding="utf-16")
    access = Access.of(tmp_path)
    access.refuse_if_protected(tmp_path / "other.py", "other.py")
    with pytest.raises(InputError, match="cannot be written"):
        access.refuse_if_protected(tmp_path / "mine.py", "mine.py")


def test_a_note_in_utf16_can_be_read_and_its_api_key_stays_out_of_git(tmp_path):
    note = "clé: sk-" + "a" * 24
    (tmp_path / "note.txt").write_text(note, encoding="utf-16")
    assert load_text(tmp_path / "note.txt", "note.txt", to_look_at=True) == note
    assert sort_out(tmp_path, ["note.txt"]) == ([], ["note.txt (holds an API key)"])


@seeded
@given(saved(PROBLEM))
def test_a_problem_however_saved_is_the_same(tmp_path, content):
    assert read_or_refused(read_problem, tmp_path / "problem.md", content).text == PROBLEM


@seeded
@given(damaged(PROBLEM + '![a](a.png) <img src="b%20c.png">\n'))
def test_a_damaged_problem_is_read_or_refused(tmp_path, content):
    read_or_refused(read_problem, tmp_path / "problem.md", content)


def task(path):
    path.with_name("problem.md").write_text(PROBLEM, encoding="utf-8")
    return read_tasks([path])[0]


@seeded
@given(recased(TASK, ["format", "kind", "olympiad", "parts", "number", "value"]), st.booleans(), st.data())
def test_a_respelt_task_has_the_same_fingerprint(tmp_path, text, renumbered, data):
    text = text.replace("= 2", "= 2.0").replace("7.5", '"75D-1"').replace("= 1", "= 1.0") if renumbered else text
    found = read_or_refused(task, tmp_path / "task.toml", data.draw(saved(text)))
    assert found == read_or_refused(task, tmp_path / "task.toml", TASK.encode())
    assert found.parts[0].number.value == 7.5


@seeded
@given(damaged(TASK) | mistyped(TASK))
def test_a_damaged_task_is_read_or_refused(tmp_path, content):
    read_or_refused(task, tmp_path / "task.toml", content)
