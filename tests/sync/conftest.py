import pytest

from tests.sync.fixtures import project, shop, shop_client  # noqa: F401
from tests.sync.places import Place


@pytest.fixture
def place(request, tmp_path):
    return Place(tmp_path / f"shop.{getattr(request, 'param', 'sqlite')}")


def pytest_generate_tests(metafunc):
    if getattr(metafunc.module, "IN_EVERY_DATABASE", False):
        # One test is quick, so that `make lowest` and `make newest` try DuckDB too.
        is_quick = "real_types" in metafunc.function.__name__
        duckdb = pytest.param("duckdb", marks=[] if is_quick else [pytest.mark.slow])
        metafunc.parametrize("place", ["sqlite", duckdb], indirect=True)
