"""Where workers come from: a fork server, which loads pytest and nbval once and never holds the master."""

import multiprocessing
import os
from typing import Any


def context() -> Any:
    """The server starts loading at once, so a command that asks early overlaps that with its own imports."""
    if os.name != "posix":
        return multiprocessing.get_context("spawn")
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload(["pgmnb.grading.worker", "IPython.core.inputtransformer2"])
    forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")
