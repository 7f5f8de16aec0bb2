"""`pgmnb grade`: from a master and a class's submissions to a sheet of marks and a page for each student."""

import re
from concurrent.futures import as_completed
from pathlib import Path

from pgmnb.core.errors import FormatError
from pgmnb.core.files import write_atomically
from pgmnb.core.progress import progress
from pgmnb.grading import pages, submissions
from pgmnb.grading.kernel import Limits
from pgmnb.grading.marking import Key, Trial, proven_key
from pgmnb.grading.master import Master
from pgmnb.grading.results import Memory, Result, choose
from pgmnb.grading.running import Runs
from pgmnb.grading.sheet import Sheet, key_of
from pgmnb.grading.submissions import File, Student


def grade(master: Master, source: Path, out: Path, limits: Limits, jobs: int | None = None) -> Sheet:
    if out.resolve() == source.resolve():
        raise FormatError("The marks need a folder of their own, apart from the submissions.")
    Sheet(out / "grades.csv", master)  # a slip in the hand marks should be heard of before the wait
    students = submissions.find(source, master.path, out)
    memory, results = Memory(out / ".cache", master, limits), {}
    for student, files in students.items():
        result, notebook = choose(master, files)
        if notebook is None:
            results[student] = result
        elif marks := memory.recall(result):
            results[student] = result._replace(marks=marks)

    def one(files: list[File], key: Key) -> Result:
        result, notebook = choose(master, files)  # read again, so that a large class is never all in memory
        if notebook is not None:
            trial = Trial(master, runs, notebook)
            result = result._replace(marks=trial.marks(key))
            if trial.outcomes:
                memory.keep(result)
        return result

    if waiting := [student for student in students if student not in results]:
        with Runs(limits, jobs) as runs:
            key = proven_key(master, runs)
            try:
                started = {runs.start(one, students[student], key): student for student in waiting}
                with progress("Grading", len(waiting)) as tick:
                    for future in as_completed(started):
                        results[started[future]] = future.result()
                        tick()
            except BaseException:
                _write(master, out, list(students), results)
                raise
    return _write(master, out, list(students), results)


def _write(master: Master, out: Path, students: list[Student], results: dict[Student, Result]) -> Sheet:
    (out / "feedback").mkdir(parents=True, exist_ok=True)
    sheet = Sheet(out / "grades.csv", master)  # as it is now: marking may have gone on meanwhile
    for student in students:
        if student in results or key_of(student) not in sheet.rows:
            result, page = results.get(student, Result("not graded yet")), _page(student)
            (out / page).write_bytes(pages.feedback(master, result, sheet.enter(student, result, page)))
    sheet.save()
    ordered = {key_of(student): results[student] for student in students if student in results}
    write_atomically(out / "summary.html", pages.summary(sheet, ordered))
    return sheet


def _page(student: Student) -> str:
    """A name that is safe on any file system, and that no other student can have."""
    slug = re.sub(r"[^\w-]+", "-", student.name.lower()).strip("-")[:50]
    plain = (
        student == Student(slug) and slug.isascii() and not re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", slug)
    )
    return (
        f"feedback/{slug}.html"
        if plain
        else f"feedback/{slug}.{key_of(student)[:6]}.html".replace("/.", "/student.")
    )
