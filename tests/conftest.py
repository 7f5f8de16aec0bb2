import os
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import pgmnb as pg

ROOT = Path(__file__).parents[1]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("PGMNB_EXAMPLES", "80")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def need(present, reason):
    """Skip where something optional is absent. CI has everything, so there it is a failure."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    need(folder.is_dir(), "the public networks and tables are not in ../shared/data")
    return folder


@pytest.fixture
def ab():
    a, b = pg.binary("A"), pg.binary("B")
    return pg.Network([pg.Table(a, 0.2), pg.Table(b, {0: 0.1, 1: 0.8}, parents=[a])])


@pytest.fixture
def memory():
    """Set the memory limit for one test."""
    yield pg.set_memory_limit
    pg.set_memory_limit(None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Binder promises 1 GB, so every cell of every notebook must leave its kernel's peak under that."""
    result = yield
    kernel = getattr(item.parent, "kernel", None)
    if kernel and (status := Path(f"/proc/{kernel.km.provisioner.pid}/status")).exists():
        assert int(re.search(r"VmHWM:\s*(\d+) kB", status.read_text())[1]) < 800_000
    return result
