import pytest

import pgmnb as pg


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    def written(content, name="net.bif", **options):
        path = tmp_path_factory.getbasetemp() / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return pg.load(path, **options)

    return written
