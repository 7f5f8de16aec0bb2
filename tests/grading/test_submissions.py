"""Folders, zips and exports as they arrive."""

import io
import json
import os
import zipfile

import pytest

from pgmnb.course.cli import main
from pgmnb.grading import submissions
from tests.grading.quiz import CELLS, filled, grade, hand_in, write_master


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(
    "names, students",
    [
        (["ada.ipynb", "ada (1).ipynb", "b.c.IPYNB", "d.ipynb.json"], [("ada", ""), ("b.c", ""), ("d", "")]),
        (
            ["all/a/quiz.ipynb", "all/b/x/y.ipynb", "__MACOSX/all/._a", "all/.DS_Store"],
            [("a", ""), ("b", "")],
        ),
        (["ada/quiz.ipynb", "ada/.ipynb_checkpoints/quiz-checkpoint.ipynb"], [("ada", "")]),
        (
            ["doejo_LATE_1234_567890_quiz-1.ipynb", "doejo_4321_567891_quiz.ipynb"],
            [("doejo", "1234"), ("doejo", "4321")],
        ),
        (["Zoë Doe_77_assignsubmission_file_/a.ipynb"], [("Zoë Doe", "77")]),
        (
            [
                "Quiz 1_jd12_attempt_2027-01-02-10-11-12_a.ipynb",
                "Quiz 1_jd12_attempt_2027-01-02-10-11-12.txt",
            ],
            [("jd12", "")],
        ),
        (["123-456 - Jo Doe - Jan 2, 2027 1030 AM - a.ipynb", "index.html"], [("Jo Doe", "123")]),
        (["../../up.ipynb", "/root.ipynb", "win\\quiz.ipynb"], [("root", ""), ("up", ""), ("win", "")]),
    ],
)
def test_students_are_told_from_file_names(tmp_path, names, students):
    (tmp_path / "all.zip").write_bytes(zipped(dict.fromkeys(names, "{}")))
    assert list(submissions.find(tmp_path / "all.zip", tmp_path / "quiz.ipynb", tmp_path / "out")) == students


def test_every_student_gets_a_row_that_says_what_happened(tmp_path):
    master, folder = write_master(tmp_path / "master"), tmp_path / "in"
    right, other = (
        filled(master),
        write_master(
            tmp_path / "other", [c.replace("Question", "Question ").replace("A ", "The ") for c in CELLS]
        ),
    )
    whole = json.dumps(right)
    for name in (
        "same/a.ipynb",
        "same/b.ipynb",
        "two/new.ipynb",
        "=1+1.ipynb",
        "007.ipynb",
        "spare/mine.ipynb",
    ):
        hand_in(folder / name, right)
    hand_in(folder / "two/old.ipynb", filled(master, "square = 1"))
    os.utime(folder / "two/old.ipynb", (0, 0))
    hand_in(folder / "spare/quiz.ipynb", filled(master, None, None))
    hand_in(folder / "other.ipynb", filled(other))
    hand_in(folder / "shapeless.ipynb", {"nbformat": 4, "cells": [1]})
    (folder / "absent").mkdir()
    (folder / "link.ipynb").symlink_to(master)
    files = {
        "cut.ipynb": whole[:300].encode(),
        "empty.ipynb": b"",
        "paper.pdf": b"%PDF",
        "notepad.ipynb": whole.encode("utf-16"),
        "packed.zip": zipped({"work/quiz.ipynb": whole}),
        "bomb.zip": zipped({"quiz.ipynb": b" " * (101 * 10**6)}),
        "broken.zip": b"PK",
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    rows = grade(master, folder, folder / "out")
    assert {name: (row["status"], row["score"]) for name, row in rows.items()} == {
        **dict.fromkeys(["same", "'=1+1", "'007", "spare", "notepad", "packed"], ("graded", "5")),
        **dict.fromkeys(["cut", "empty", "shapeless", "link", "bomb", "broken"], ("unreadable", "")),
        **dict.fromkeys(["absent", "paper"], ("no notebook", "")),
        "two": ("several files", "5"),
        "other": ("wrong assignment", ""),
    }
    assert "old.ipynb" in rows["two"]["notes"] and "100 MB" in rows["bomb"]["notes"]
    assert (
        len({row["feedback"] for row in rows.values()})
        == len(list((folder / "out/feedback").iterdir()))
        == 16
    )
    assert grade(master, folder, folder / "out") == rows


@pytest.mark.parametrize(
    "name, cause", [("none", "No such file"), ("empty", "no notebooks"), ("a.txt", "whole zip")]
)
def test_a_wrong_place_is_named(tmp_path, capsys, name, cause):
    (tmp_path / "empty").mkdir()
    (tmp_path / "a.txt").touch()
    assert (
        main(["grade", str(write_master(tmp_path)), str(tmp_path / name), "-o", str(tmp_path / "out")]) == 1
    )
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()
