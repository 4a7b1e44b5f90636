import pytest

from tests.project.support import Home


@pytest.fixture
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("CLIENTSMITH_CACHE", str(folder))
    return folder


@pytest.fixture
def home(tmp_path, monkeypatch, cache):
    monkeypatch.chdir(tmp_path)
    return Home()
