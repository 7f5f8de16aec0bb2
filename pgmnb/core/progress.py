"""A progress bar for long work, which leaves nothing in a saved notebook."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_PATIENCE = 1.5  # seconds before the bar appears


class _Display:
    """A file for tqdm that rewrites one notebook output, and empties it at the end."""

    def __init__(self) -> None:
        from IPython.display import display

        self._handle = display({"text/plain": ""}, raw=True, display_id=True)  # type: ignore[no-untyped-call]

    def write(self, text: str) -> None:
        self._handle.update({"text/plain": text.strip()} if text.strip() else {}, raw=True)

    def flush(self) -> None:
        pass


def _bar(label: str, total: int | None, done: int) -> Any:
    from tqdm import tqdm

    options = {"desc": label, "total": total, "initial": done, "leave": False, "mininterval": 0.25}
    kernel = (
        getattr(sys.modules["IPython"].get_ipython(), "kernel", None) if "IPython" in sys.modules else None
    )
    if kernel is None:
        return tqdm(disable=None, **options)  # only on a terminal
    # A client that cannot answer input() is a batch run, such as nbval's, and nobody is watching.
    watched = kernel.get_parent().get("content", {}).get("allow_stdin")
    return tqdm(file=_Display(), ncols=80, **options) if watched else tqdm(disable=True)


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each step."""
    started, done, bar = time.monotonic(), 0, None

    def tick() -> None:
        nonlocal done, bar
        done += 1
        if bar is not None:
            bar.update()
        elif time.monotonic() - started > _PATIENCE:
            bar = _bar(label, total, done)

    try:
        yield tick
    finally:
        if bar is not None:
            bar.close()
