"""Skills written for other clients load, though the format's validator would refuse them."""

import shutil

import pytest

from hydrotui.skills.library import find_skills


def test_a_skill_with_a_long_description_is_loaded(shared, tmp_path):
    (manifest,) = shared.glob("faults/15*/**/SKILL.md")
    shutil.copytree(manifest.parent, tmp_path / "skills/rounding")
    skill = find_skills(tmp_path).skills["rounding"]
    assert f"description: {skill.description}\n" in manifest.read_text()
    assert (len(skill.description) > 1024, skill.instructions) == (True, "Quote three figures.")


@pytest.mark.parametrize(
    ("folder", "head", "description"),
    [
        ("a", "name: a\ndescription: Use when: it's late", "Use when: it's late"),
        ("a", "name: a\ndescription: Use\n  when: late\nmetadata:\n  by: me", "Use when: late"),
        ("a", "name: a\nargument-hint: [file] [class]\ndescription: >\n  Use: now", "Use: now"),
        ("a", "name: Another Name\ndescription: x", "x"),
        ("a", "description: x", "x"),
        ("My_skill", "name: My_skill\ndescription: x", "x"),
        ("a" * 70, f"name: {'a' * 70}\ndescription: x", "x"),
    ],
    ids=["colon", "colon on a later line", "brackets", "other name", "no name", "capitals", "long name"],
)
def test_a_cosmetic_fault_does_not_drop_a_skill(folder, head, description, tmp_path):
    (tmp_path / "skills" / folder).mkdir(parents=True)
    (tmp_path / "skills" / folder / "SKILL.md").write_text(f"---\n{head}\n---\nDo it.")
    library = find_skills(tmp_path)
    assert (library.skills[folder].description, library.faults) == (description, [])
