"""The examples of resilience.md and connection.md run against a local server."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.calls import SECRET
from tests.support.server import Reply, reply
from tests.support.tls import identity

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def run_example(shop, monkeypatch, capsys):
    def run(page, server, index=0):
        monkeypatch.setitem(sys.modules, "petstore", shop)
        text = (DOCS / page).read_text(encoding="utf-8")
        code = re.findall(r"```python\n(.*?)```", text, re.S)[index]
        exec(code.replace("https://pets.example.com", server.url), {})
        return capsys.readouterr().out.splitlines()

    return run


def test_resilience(run_example, server, clock):
    server.answer(Reply(503), reply({"ok": True}), Reply(503))
    waiting, *results = run_example("resilience.md", server)
    assert waiting.endswith("503 Service Unavailable; waiting 1 s")
    assert results == ["{'ok': True}", "503"]


def test_deadlines(run_example, server, clock):
    server.answer(Reply(503, headers={"Retry-After": "5"}))
    assert run_example("resilience.md", server, 1) == ["timeout True"]
    assert len(server.requests) == 1


def test_connection(
    run_example, tls_server, authority, trust_file, tmp_path, monkeypatch
):
    files = identity(tmp_path, authority.issue_cert("me.test"), "PKCS#12", SECRET)
    files["certificate"].rename(tmp_path / "me.p12")
    shutil.copy(trust_file, tmp_path / "ca.pem")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KEY_PASSWORD", SECRET)
    assert run_example("connection.md", tls_server) == ["204"]
