"""What the benchmarks share: clocks, data and Markdown tables."""

import multiprocessing
import resource
import statistics
import time
import tracemalloc
from pathlib import Path

DATA = Path(__file__).parents[3] / "shared" / "data"


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def median_seconds(work, repeats=5):
    return statistics.median(seconds(work) for _ in range(repeats))


def peak(work):
    tracemalloc.start()
    work()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{most / 1e6:.3g} MB"


def isolated(work, patience):
    """The result of `work` in a process of at most 12 GB; None if it runs out of memory or time."""

    def child(pipe):
        resource.setrlimit(resource.RLIMIT_AS, (12 * 10**9,) * 2)
        try:
            pipe.send(work())
        except Exception as error:  # pyAgrum raises a bare Exception
            pipe.send(None)
            if not isinstance(error, MemoryError) and "bad_alloc" not in str(error):
                raise

    near, far = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=child, args=(far,))
    process.start()
    result = near.recv() if near.poll(patience) else None
    process.kill()
    process.join()
    return result


def show(time_taken):
    for unit, scale in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if time_taken >= scale or unit == "µs":
            return f"{float(f'{time_taken / scale:.3g}'):g} {unit}"
    raise AssertionError


def heading(title, *columns):
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def compare(name, ours, theirs, *more):
    row(name, show(ours), show(theirs), f"{theirs / ours:.{1 + (theirs < ours / 5)}f}x", *more)
    return theirs / ours


def geometric_mean(ratios):
    row("**geometric mean**", "", "", f"**{statistics.geometric_mean(ratios):.1f}x**")
