"""A skill of the workspace is removed only with approval, and /undo brings it back."""

import pytest

from assistant.scripted_server import Reply, call
from hydrotui.sessions.events import ApprovalAnswered

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Accessing the 'model_")]

PAGE = "---\nname: mine\ndescription: Does a thing.\n---\nThe body.\n"


async def test_undo_restores_both_committed_files_and_the_user_s_own(converse, server, session, tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROTUI_DATA", str(tmp_path / "data"))
    questions = []

    async def agree(asked, by):
        questions.append(asked.question)
        return ApprovalAnswered(call_id=asked.call_id, granted=True)

    assistant, folder = await converse(approver=agree), session.folder / "skills/mine"
    server.script += [call("write_file", {"path": "skills/mine/SKILL.md", "text": PAGE}), Reply("Written.")]
    await assistant.chat("write a skill")
    (folder / "notes.md").write_text("by hand")
    server.script += [call("remove_skill", {"name": "mine"}), Reply("Removed.")]
    await assistant.chat("remove it")
    assert not folder.exists() and "skills/mine/notes.md" in questions[0]
    await assistant.command("/undo")
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"SKILL.md": PAGE, "notes.md": "by hand"}
