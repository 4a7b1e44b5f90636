import pytest

from tests.sync.fixtures import project, shop, shop_client  # noqa: F401
from tests.sync.places import Place


@pytest.fixture
def place(request, tmp_path):
    return Place(tmp_path / f"shop.{getattr(request, 'param', 'sqlite')}")


def pytest_generate_tests(metafunc):
    if getattr(metafunc.module, "IN_EVERY_DATABASE", False):
        duckdb = pytest.param("duckdb", marks=pytest.mark.slow)
        metafunc.parametrize("place", ["sqlite", duckdb], indirect=True)
