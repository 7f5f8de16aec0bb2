import importlib
import sys

NAMES = ["inference", "interface", "structured", "learning", "mixtures", "sems", "files", "grading", "growth"]

for name in sys.argv[1:] or NAMES:
    if name not in NAMES:
        sys.exit(f"There is no benchmark {name!r}. Choose from {', '.join(NAMES)}.")
    importlib.import_module(f"tests.benchmarks.{name}").run()
