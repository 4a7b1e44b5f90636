import pytest

from clientsmith.extract.databases import duckdb
from tests.sync.fixtures import project, shop, shop_client  # noqa: F401
from tests.sync.places import Place


@pytest.fixture
def place(request, tmp_path, monkeypatch):
    # So that these few rows are merged in several partitions, as many would be.
    monkeypatch.setattr(duckdb, "_ROWS_PER_PARTITION", 4)
    return Place(tmp_path / f"shop.{getattr(request, 'param', 'sqlite')}")


def pytest_generate_tests(metafunc):
    if getattr(metafunc.module, "IN_EVERY_DATABASE", False):
        # One test is quick, so that `make lowest` and `make newest` try DuckDB too.
        is_quick = "real_types" in metafunc.function.__name__
        other = pytest.param("duckdb", marks=[] if is_quick else [pytest.mark.slow])
        metafunc.parametrize("place", ["sqlite", other], indirect=True)
