"""Many runs at once, each in a fresh process that is told nothing but its own notebook."""

import contextlib
import os
import site
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import Any, Self, TypeVar

from pgmnb.grading import forks
from pgmnb.grading.kernel import Limits
from pgmnb.grading.rebuild import Step
from pgmnb.grading.worker import Job, Outcome, work

T = TypeVar("T")
_PASSED_ON = ("PATH", "LANG", "LC_ALL", "TZ", "SYSTEMROOT", "PYTHONPATH", "LD_LIBRARY_PATH", "CONDA_PREFIX")


class Interrupted(Exception):
    """The run was ended from outside, so it says nothing about the notebook."""


class Runs:
    """A pool. On leaving it, whatever still runs is ended, and is waited for."""

    def __init__(self, limits: Limits, jobs: int | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.limits, self._threads, self._ending = (
            limits,
            ThreadPoolExecutor(jobs or cores),
            threading.Event(),
        )
        self._context = forks.context()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._ending.set()
        self._threads.shutdown(cancel_futures=True)

    def start(self, task: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._threads.submit(task, *arguments)

    @cached_property
    def _environment(self) -> dict[str, str]:
        import matplotlib

        return {
            **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
            **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
            "PYTHONUSERBASE": site.getuserbase(),
            "MPLCONFIGDIR": matplotlib.get_cachedir(),  # or each run would spend seconds listing fonts
            "PYTHONHASHSEED": "0",
            "MEM_LIMIT": str(self.limits.memory),
        }

    def run(self, steps: Sequence[Step], files: Mapping[str, bytes], folder: str = "") -> list[Outcome]:
        """An outcome for each step, or for fewer if the run as a whole failed. `folder` is a student's own."""
        # Enough for every question to run out of time twice, however many cells a student adds.
        seconds = 60 + 2 * (self.limits.seconds + 5) * len({step.question for step in steps})
        job = Job(
            steps, files, self.limits, seconds, dict(os.environ) if folder else self._environment, folder
        )
        with (
            tempfile.TemporaryDirectory(prefix="pgmnb-", ignore_cleanup_errors=True) as home,
            self._worker(job, home) as pipe,
        ):
            deadline = time.monotonic() + seconds + self.limits.seconds + 130
            while not pipe.poll(0.1) and time.monotonic() < deadline and not self._ending.is_set():
                pass
            if self._ending.is_set():
                raise Interrupted
            with contextlib.suppress(EOFError):
                return list(pipe.recv()) if pipe.poll() else []
            return []

    @contextlib.contextmanager
    def _worker(self, job: Job, home: str) -> Iterator[Any]:
        near, far = self._context.Pipe(duplex=False)
        process = self._context.Process(target=work, args=(job, home, far))
        process.start()
        far.close()
        try:
            yield near
        finally:
            near.close()
            process.terminate()
            process.join(10)
            process.kill()
            process.join()
