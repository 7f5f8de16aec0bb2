"""One run of one notebook under nbval, in a process and a folder of its own."""

import contextlib
import io
import os
import shutil
import signal
import time
from collections.abc import Mapping, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import pytest
from nbval import plugin as nbval

from pgmnb.checks.expectation import MIME
from pgmnb.grading import notebooks, rewriting
from pgmnb.grading.kernel import Limits, WatchedKernel, adopt_orphans, end_descendants
from pgmnb.grading.rebuild import Step


class Job(NamedTuple):
    steps: Sequence[Step]
    files: Mapping[str, bytes]
    limits: Limits
    seconds: float  # for all the steps
    environment: Mapping[str, str]
    folder: str = ""  # where the code runs, if not in an empty folder


class Outcome(NamedTuple):
    outputs: Sequence[tuple[str, str]] = ()  # "text/plain" or "image/png", and the content
    reports: Sequence[str] = ()
    error: tuple[str, str] | None = None
    stopped: str = ""  # the limit that it passed


class Runner:
    """A pytest plugin that runs nbval's items, and carries on where nbval would give up."""

    def __init__(self, job: Job, folder: str, notebook: Path) -> None:
        self.job, self.folder, self.notebook = job, folder, notebook
        self.outcomes: list[Outcome] = []

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.notebook.unlink()  # it holds the hidden checks' inputs
        deadline = time.monotonic() + self.job.seconds
        history: list[Any] = []
        for item, step in zip(session.items, self.job.steps):
            self._revive(item.parent, history, deadline)
            if time.monotonic() > deadline:
                break
            self.outcomes.append(self._run(item))
            if step.role != "check":
                history.append(item)
        return True

    def _revive(self, file: Any, history: list[Any], deadline: float) -> None:
        """Start a kernel if there is none, and bring it to where the last one was."""
        while not (file.kernel and file.kernel.is_alive()) and time.monotonic() < deadline:
            end_descendants()
            file.kernel = WatchedKernel(self.folder, self.job.limits)
            for item in history:
                if file.kernel.is_alive() and time.monotonic() < deadline:
                    self._run(item)

    def _run(self, item: Any) -> Outcome:
        # Whatever markers the cell holds, it runs, and its outputs are judged elsewhere.
        item.options = {"skip": False, "check": False, "check_exception": True}
        kernel, item.test_outputs = item.parent.kernel, []
        try:
            item.runtest()
        except (nbval.NbCellError, RuntimeError):
            kernel.fault = kernel.fault or "ended the kernel"
        if kernel.fault:
            kept = rewriting.definitions(item.cell.source)
            item.cell.source = "" if kept == item.cell.source else kept
        outputs, reports, error = list[tuple[str, str]](), [], None
        for output in item.test_outputs:
            if output.output_type == "error":
                error = error or (str(output.ename), output.evalue)
            elif MIME in (data := output.get("data") or {"text/plain": output.text}):
                reports.append(str(data[MIME]))
            else:
                outputs += data.items()
        return Outcome(outputs, reports, error, kernel.fault)


def work(job: Job, home: str, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the grader hears Ctrl-C, and ends its workers in order
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    adopt_orphans()
    try:
        outcomes = _run(job, Path(home))
    except KeyboardInterrupt:
        outcomes = []
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        end_descendants()
        shutil.rmtree(home, ignore_errors=True)  # the grader would do it, unless it was killed
    with contextlib.suppress(BrokenPipeError):
        pipe.send(outcomes)


def _run(job: Job, home: Path) -> list[Outcome]:
    for name in ("work", "tmp"):
        (home / name).mkdir()
    for name, data in job.files.items():
        (home / "work" / name).parent.mkdir(parents=True, exist_ok=True)
        (home / "work" / name).write_bytes(data)
    os.chdir(home)
    os.environ.clear()
    os.environ.update(job.environment, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    if not job.folder:
        os.environ.update(HOME=str(home), USERPROFILE=str(home), TMPDIR=str(home / "tmp"))
    cells = [notebooks.Cell("code", step.source, f"step-{i}") for i, step in enumerate(job.steps)]
    (notebook := home / "rebuilt.ipynb").write_bytes(notebooks.write(notebooks.Notebook(cells, {})))
    (home / "pytest.ini").touch()
    runner = Runner(job, job.folder or str(home / "work"), notebook)
    options = ["--nbval", f"--nbval-cell-timeout={job.limits.seconds}", "--assert=plain", "--capture=no"]
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        pytest.main(
            [*options, "-pno:cacheprovider", "-pno:faulthandler", notebook.name], plugins=[nbval, runner]
        )
    return runner.outcomes
