"""The examples of auth.md run against a local OAuth 2 provider."""

import re
from pathlib import Path

import pytest

from tests.support.oauth2 import CLIENT_SECRET, Provider, serving
from tests.support.server import reply

PAGE = Path(__file__).parents[2] / "docs" / "auth.md"


@pytest.fixture
def provider():
    provider = Provider()
    with serving(provider.app) as provider.url:
        yield provider


def test_the_examples_work(provider, server, mode, monkeypatch, tmp_path, capsys):
    first, second = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.S)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BASE_URL", provider.url)
    monkeypatch.setenv("CLIENT_ID", "header")
    monkeypatch.setenv("CLIENT_SECRET", CLIENT_SECRET)
    exec(first, {})
    assert "'scope': 'read'" in capsys.readouterr().out

    exec(second, names := {})
    server.answer(reply({"data": {"access_token": "t", "expired": 1000}}))
    mode.client(base_url=server.url, auth=names["credentials"]).request("GET", "/")
    assert server.last.headers["X-Token"] == "t"
