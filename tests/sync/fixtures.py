"""Fixtures that the tests of sync share with their live run on PostgreSQL."""

import itertools

import pytest

from tests.support.clients import cli, write_project
from tests.sync.shop import SPEC, Project, Shop

_serial = itertools.count()


@pytest.fixture(scope="session")
def shop_client(tmp_path_factory):
    folder, name = tmp_path_factory.mktemp("sync"), f"store_{next(_serial)}"
    file = write_project(folder, SPEC, name, {"retry": False})
    result = cli("generate", "--project", file)
    assert result.exit_code == 0, result.output
    return folder / name


@pytest.fixture
def shop(server):
    return Shop(server)


@pytest.fixture
def project(shop_client, shop, place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(f"{shop_client.name.upper()}_BASE_URL", shop.server.url)
    return Project(shop_client, shop, place)
