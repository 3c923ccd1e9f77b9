"""Courses that a release wrote still open. The samples are never edited; a new format adds one."""

import json
import shutil
from pathlib import Path

import pytest

SAMPLES = sorted(Path(__file__).with_name("stored").iterdir())


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_stored_course_keeps_its_variants_marks_and_grades(empty_room, sample):
    room = empty_room
    shutil.copytree(sample, room.course)
    notebook, grades = json.loads(room.released("007").read_bytes()), room.gradebook()
    room.released("007").unlink()

    assert room.assign(source="tiny") == 0
    assert json.loads(room.released("007").read_bytes()) == notebook
    assert room.grade("--again", download=sample / "submitted/tiny") == grades
    assert grades["007"]["score"] == "9.5"
