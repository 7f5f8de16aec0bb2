"""nbval's kernel, watched: alone it would miss a death, and let memory and output grow without end."""

import contextlib
import multiprocessing
import os
import subprocess
import sys
import time
from collections import deque
from queue import Empty
from typing import Any, NamedTuple

import psutil
from jupyter_client.manager import KernelManager
from nbval.kernel import CURRENT_ENV_KERNEL_NAME, NbvalKernelspecManager, RunningKernel

from pgmnb.checks.expectation import MIME
from pgmnb.core.limits import show_bytes

MOST_OUTPUT, MOST_FILE = 20 * 10**6, 10**9  # from one cell, and in one file
_KEPT_TEXT, _KEPT_IMAGES = 10_000, 10**6
_GRACE, _GLANCE = 2, 0.1


class Limits(NamedTuple):
    seconds: float = 30  # for each cell
    memory: int = 2 * 10**9


def descendants() -> list[Any]:
    return list(psutil.Process().children(recursive=True))


def end_descendants() -> None:
    while alive := descendants():
        for process in alive:
            with contextlib.suppress(psutil.Error):
                process.kill()
        if psutil.wait_procs(alive, timeout=_GRACE)[1]:
            return


def adopt_orphans() -> None:
    """On Linux, a process that detaches itself then stays among our descendants."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER


class WatchedKernel(RunningKernel):  # type: ignore[misc]
    """nbval takes `Empty` for a timeout, interrupts the cell, and stops a kernel that stays silent."""

    def __init__(self, folder: str, limits: Limits) -> None:
        self.limits, self.fault = limits, ""
        self.km = KernelManager(
            kernel_name=CURRENT_ENV_KERNEL_NAME,
            kernel_spec_manager=NbvalKernelspecManager(),
            connection_file=os.path.abspath("kernel.json"),
        )
        # Sockets in the run's own folder leave no ports for parallel runs to race for. Their paths must be short.
        if os.name == "posix" and len(sockets := os.path.abspath("kernel")) < 95:
            self.km.transport, self.km.ip = "ipc", sockets
        quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        self.km.start_kernel(cwd=folder, extra_arguments=["--HistoryManager.enabled=False"], **quiet)
        self._process = psutil.Process(self.km.provisioner.pid)  # type: ignore[union-attr]
        if hasattr(psutil, "RLIMIT_FSIZE"):
            self._process.rlimit(psutil.RLIMIT_FSIZE, (MOST_FILE, MOST_FILE))
        self.kc = self.km.client()
        self.kc.start_channels(stdin=False, hb=False)
        self.kc.wait_for_ready(timeout=120)
        # exit() would end the kernel a moment later, during some innocent cell.
        self.kc.execute("get_ipython().ask_exit = lambda: None", silent=True)

    def await_reply(self, msg_id: str, timeout: float) -> None:
        self._request, self.fault, self._seen = msg_id, "", 0
        self._kept: deque[Any] = deque()
        self._room = {"text": _KEPT_TEXT, "images": _KEPT_IMAGES, "errors": 3}
        if not self._listen(timeout):
            self.fault = self.fault or f"ran for more than {timeout:g} s"
            raise Empty

    def interrupt(self) -> None:
        if self.is_alive():
            super().interrupt()
            self._listen(_GRACE)

    def get_message(self, stream: str, timeout: float | None = None) -> Any:
        if not self._kept:
            raise Empty
        return self._kept.popleft()

    def _listen(self, seconds: float) -> bool:
        """Gather the cell's messages. True if it finishes, in time and within its limits."""
        started = looked = time.monotonic()
        while (now := time.monotonic()) < started + seconds:
            if now > looked + _GLANCE:
                looked = now
                if not self._healthy():
                    return False
            try:
                message = self.kc.get_iopub_msg(timeout=_GLANCE)
            except Empty:
                continue
            if message["parent_header"].get("msg_id") != self._request:
                continue
            self._keep(message)
            if message["content"].get("execution_state") == "idle":
                return self._healthy() if now > started + _GLANCE / 10 else True
            if self._seen > MOST_OUTPUT and not self.fault:
                self.fault = f"printed more than {show_bytes(MOST_OUTPUT)}"
                return False
        return False

    def _healthy(self) -> bool:
        if (grader := multiprocessing.parent_process()) and not grader.is_alive():
            raise KeyboardInterrupt
        used = 0
        for process in descendants():
            with contextlib.suppress(psutil.Error):
                used += process.memory_info().rss
        if used > self.limits.memory:
            self.fault = f"took more than {show_bytes(self.limits.memory)} of memory"
            self._process.kill()
            while self.is_alive():
                time.sleep(_GLANCE / 10)
        elif not self.is_alive():
            self.fault = self.fault or "ended the kernel"
        return bool(self.is_alive())

    def _keep(self, message: Any) -> None:
        """Keep the checks' reports, and enough of the rest for a feedback page."""
        kind, content = message["msg_type"], message["content"]
        data = content.get("data", {}) if kind in ("display_data", "execute_result") else {}
        self._seen += 200 + len(content.get("text", "")) + sum(len(str(value)) for value in data.values())
        if kind == "stream":
            content["text"] = self._take(content["text"])
            wanted = bool(content["text"])
        elif kind == "error":
            self._room["errors"] -= 1
            content.update(evalue=str(content["evalue"])[:1000], traceback=[])
            wanted = self._room["errors"] >= 0
        elif data and MIME not in data:
            self._room["images"] -= len(image := str(data.get("image/png", "")))
            shown = image and self._room["images"] >= 0
            content["data"] = (
                {"image/png": image} if shown else {"text/plain": self._take(str(data.get("text/plain", "")))}
            )
            wanted = any(content["data"].values())
        else:
            wanted = kind == "status" or bool(data)
        if wanted:
            self._kept.append(message)

    def _take(self, text: str) -> str:
        room = max(self._room["text"], 0)
        self._room["text"] -= len(text)
        return text[:room] + "\n[cut short]" * (0 < room < len(text))
