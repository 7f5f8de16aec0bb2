"""Limits on size, so that oversized work is refused before it takes the kernel down."""

import os
import re
import time
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from pgmnb.core.errors import ModelError, TooLarge

TABLE_ENTRIES = 2**25  # 256 MB of floats; the largest published tables have well under a million
MAX_ITER, TOLERANCE = 5000, 1e-8  # where EM stops, unless told otherwise
SEARCH_SECONDS = 20.0  # for an ideal, unless more is asked for
SAMPLE = "Call estimate() on the posterior for an approximate answer by likelihood weighting."
_ALWAYS_FREE = 2**24  # below this, asking the system would cost more than the query
_UNITS = {"b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "tb": 10**12}
_chosen: int | None = None


def set_memory_limit(limit: int | str | None) -> None:
    """Set the memory that one query may take: bytes, text such as "8 GB", or None for the default."""
    global _chosen
    _chosen = None if limit is None else read_bytes(limit)


def read_bytes(limit: int | str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d*)?(?:e\+?\d+)?) *([kmgt]?)b?", str(limit).strip().lower())
    if not match or not float(match[1]):
        raise ModelError(f"A memory limit is a positive number of bytes, or text like '8 GB', not {limit!r}.")
    return int(float(match[1]) * _UNITS[f"{match[2]}b"])


def memory_limit() -> int:
    """The bytes that one query may take: by default, two thirds of what the process can still get."""
    return (
        _chosen
        if _chosen is not None
        else _default(int(4 * time.monotonic()), os.environ.get("MEM_LIMIT", ""))
    )


@lru_cache(maxsize=1)  # for a quarter of a second, as loops ask often
def _default(moment: int, hub: str) -> int:
    return max(min(_headroom(hub)) * 2 // 3, _ALWAYS_FREE)


def _headroom(hub: str) -> Iterator[int]:
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    yield psutil.virtual_memory().available
    if hub.isdigit() and int(hub):  # JupyterHub and Binder set MEM_LIMIT
        yield int(hub) - used.rss
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        yield cap - used.vms
    yield from container_headroom(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))


def container_headroom(membership: Path, root: Path) -> Iterator[int]:
    """What is left under each control group, of version 1 or 2, that holds this process."""
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller not in ("", "memory"):
            continue
        cap, held = ("memory.limit_in_bytes", "total_rss") if controller else ("memory.max", "anon")
        inner = Path(group.lstrip("/"))
        for folder in (root / controller / part for part in (inner, *inner.parents)):
            if (folder / cap).exists() and (text := (folder / cap).read_text().strip()).isdigit():
                # Cached files can be dropped, so only anonymous memory counts as used.
                found = re.search(rf"^{held} (\d+)", (folder / "memory.stat").read_text(), re.MULTILINE)
                yield int(text) - (int(found[1]) if found else 0)


def fits(n_bytes: float) -> bool:
    return (_chosen is None and n_bytes <= _ALWAYS_FREE) or n_bytes <= memory_limit()


def require(n_bytes: float, work: str, advice: str = "") -> None:
    """Refuse `work` if it needs more than the memory limit."""
    if not fits(n_bytes):
        raise TooLarge(
            f"{work} needs about {show_bytes(n_bytes)}, and the limit is {show_bytes(memory_limit())}. "
            f"{advice}{' ' * bool(advice)}pg.set_memory_limit() changes the limit."
        )


def show_bytes(n: float) -> str:
    """
    >>> show_bytes(2_500_000), show_bytes(96)
    ('2.5 MB', '96 B')
    """
    unit = next((u for u in ("TB", "GB", "MB", "kB") if n >= _UNITS[u.lower()]), "B")
    return f"{float(min(n, 1e300)) / _UNITS[unit.lower()]:.3g} {unit}"
