"""What the generator makes of long jobs: types, settings and their errors."""

import json
import re
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from tests.polling.jobs import ROWS, SPEC, accepted, call
from tests.support.clients import (
    cli,
    generate_with,
    import_from,
    write_project,
    write_spec,
)
from tests.support.server import reply

RULES = {"operation": "getExport", "arguments": {"exportId": "id"}, "status": "state"}
RULES["done"] = ["complete"]


def test_the_project_file_replaces_the_extension(tmp_path, server):
    rules = RULES | {
        "arguments": {"exportId": "id", "team": "argument:team"},
        "interval": 0,
    }
    api = generate_with(tmp_path, SPEC, operations={"export": {"polling": rules}})
    server.answer(reply({"id": 7}), reply({"state": "complete"}))
    with api.Client(base_url=server.url) as client:
        assert client.poll(call(api, "export", "a")).result().state == "complete"
    assert server.last.target == "/teams/a/exports/7"


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"operation": "getExports"}, "did you mean 'getExport'"),
        ({"arguments": {}}, "needs exportId"),
        ({"arguments": {"export": "id"}}, "no parameter 'export'"),
        ({"done": ["completed"]}, "did you mean 'complete'"),
        ({"done": None}, "needs `done`"),
        ({"result": "row"}, "did you mean 'rows'"),
        ({"result": {}}, "needs an operation or a url"),
        ({"interval": "soon"}, "interval"),
        ({"until": 1}, "unknown key 'until'"),
    ],
)
def test_a_wrong_setting_names_its_line(tmp_path, change, text):
    settings = {"operations": {"export": {"polling": RULES | change}}}
    result = cli("generate", "--project", write_project(tmp_path, SPEC, "x", settings))
    assert result.exit_code == 2 and text in result.stderr and "line 7" in result.stderr


def test_a_wrong_extension_is_a_warning(generate):
    api = generate(SPEC.replace("operation: getExport", "operation: nothing"))
    assert "has no polling of its own" in api.stderr


def test_a_result_that_has_pages_is_refused(generate):
    paged = "download, x-clientsmith-pagination: {style: link}, tags"
    assert "only the first" in generate(SPEC.replace("download, tags", paged)).stderr


def test_the_manuals_examples(tmp_path, server, monkeypatch):
    spec = SPEC.replace(
        "report\n      tags: [jobs]", "createReport\n      tags: [reports]"
    )
    cli("generate", write_spec(tmp_path, spec), "--out", tmp_path / "ledger")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("LEDGER_BASE_URL", server.url)
    page, names = Path(__file__).parents[2] / "docs" / "polling.md", {}
    for example in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S):
        server.answer(accepted(Retry_After="0"), ROWS)
        exec(example, names)
        assert len(names.pop("report")) == 2


VOTES = """
paths:
  /votes: {get: {operationId: count, tags: [poll], responses: {200: {description: ""}}}}
"""
PROGRAM = """
from typing import Any, assert_type
from jobs import AsyncClient, Client, models, polling
from jobs.api.jobs.archive import archive
from jobs.api.jobs.create import create
from jobs.api.jobs.export import export
from jobs.api.jobs.report import report
from jobs.api.jobs.train import train
import votes

client = Client()
assert_type(client.poll(report()).result(), list[models.Row])
assert_type(client.poll(create("d")).resume(None).result(), models.Row)
assert_type(client.poll(archive("a")), polling.Poller[list[models.Row]])
assert_type(client.poll(train()).result(), dict[str, Any])
votes.Client().poll.count()

async def main(client: AsyncClient) -> None:
    poller = await client.poll(export("a"))
    assert_type(await poller.result(), list[models.Row])
"""


def generate_votes(folder):
    """Generate a client whose manifest pins a group named poll, as an earlier one did."""
    command = ["generate", write_spec(folder, VOTES), "--out", folder / "votes"]
    command += ["--runtime", "clientsmith_runtime"]
    cli(*command)
    manifest = folder / "votes" / "clientsmith.json"
    assert (
        json.loads(manifest.read_text())["operations"]["GET /votes"]["name"]
        == "poll_.count"
    )
    manifest.write_text(manifest.read_text().replace('"poll_.', '"poll.'))
    assert cli(*command).exit_code == 0


def test_a_pinned_group_named_poll_keeps_its_name(tmp_path, server):
    generate_votes(tmp_path)
    server.answer(reply(3))
    with import_from(tmp_path, "votes").Client(base_url=server.url) as client:
        assert client.poll.count() == client.with_options(timeout=1).poll.count() == 3
        with mock.patch.object(client, "poll") as stand_in:
            assert client.poll is stand_in


@pytest.mark.slow
def test_results_are_typed(tmp_path):
    generate_votes(tmp_path)
    shared = ["--runtime", "clientsmith_runtime"]
    cli("generate", write_spec(tmp_path, SPEC), "--out", tmp_path / "jobs", *shared)
    Path(tmp_path, "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
