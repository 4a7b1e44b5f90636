"""The examples of auth.md run against a local OAuth 2 provider."""

import json
import re
from pathlib import Path

import pytest

from clientsmith_runtime import Client
from tests.support.assertions import RSA_PEM, AssertionProvider
from tests.support.oauth2 import CLIENT_SECRET, Provider, serving
from tests.support.server import reply

PAGE = Path(__file__).parents[2] / "docs" / "auth.md"


@pytest.fixture
def provider():
    provider = Provider()
    with serving(provider.app) as provider.url:
        yield provider


def test_the_examples_work(provider, server, mode, monkeypatch, tmp_path, capsys):
    first, _, second = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.S)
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


def test_the_example_with_keys_works(monkeypatch, tmp_path):
    example = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.S)[1]
    monkeypatch.chdir(tmp_path)
    provider = AssertionProvider()
    with serving(provider.app) as provider.url:
        account = {"client_email": "robot", "private_key": RSA_PEM}
        account["token_uri"] = f"{provider.url}/token"
        Path("key.pem").write_text(RSA_PEM)
        Path("account.json").write_text(json.dumps(account))
        exec(example, names := {})
        for name in ("as_client", "as_user", "google"):
            with Client(base_url=provider.url, auth=names[name]) as client:
                assert client.request("GET", "/me").ok
