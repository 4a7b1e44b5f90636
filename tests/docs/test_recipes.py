"""The recipes do what they say, with the code that is on their pages.

The recipe for data frames needs pandas and polars, so tests/live/test_recipes.py has it.
"""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from datetime import UTC, datetime
from email.utils import formatdate
from unittest import mock

import jinja2
import pytest

from tests.docs.recipes import SAMPLES, Recipe
from tests.support.clients import import_from, write_spec
from tests.support.environment import python_path
from tests.support.server import Reply, reply

pytestmark = pytest.mark.slow

SHOP_PROJECT = """
format: 1
out: clients
runtime: clientsmith_runtime
apis:
  shop:
    spec: {spec}
    edition: 2
    streams:
      products:
        operation: GET /products
        key: id
        incremental: {{field: addedAt, param: "query:since"}}
"""


def books(*ids, pages=100):
    book = {"kind": "book", "title": "Emma", "priceCents": 899, "pages": pages}
    items = [book | {"id": each, "addedAt": "2024-01-01T00:00:00Z"} for each in ids]
    return reply(
        {"items": items, "nextCursor": None}, headers={"Date": formatdate(usegmt=True)}
    )


def stored_ids(recipe):
    with closing(sqlite3.connect(recipe.folder / "shop.sqlite")) as database:
        return sorted(row[0] for row in database.execute("SELECT id FROM products"))


@pytest.fixture
def nightly(tmp_path):
    """The project that the page assumes, in place of /srv/shop."""
    recipe = Recipe("nightly-sync.md", tmp_path)
    recipe.text = recipe.text.replace("/srv/shop", str(tmp_path))
    spec = SAMPLES / "bookshop.openapi.yaml"
    recipe.write("clientsmith.yaml", SHOP_PROJECT.format(spec=spec))
    recipe.generate("clientsmith generate")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    return recipe


def test_nightly_sync_under_cron(nightly, server):
    [script], [crontab] = nightly.blocks("sh"), nightly.blocks("crontab")
    nightly.write("nightly.sh", script).chmod(0o755)
    nightly.write("secrets.env", f"SHOP_TOKEN='t0k en'\nSHOP_BASE_URL={server.url}\n")
    old_log = nightly.write("logs/old.log", "")
    os.utime(old_log, (0, 0))
    nightly.variables = {"PATH": os.defpath} | python_path()
    jobs = [line.split(maxsplit=5) for line in crontab.splitlines()[1:]]
    commands = {days: f"cd /; {command}" for *_, days, command in jobs}

    server.answer(books(1, 2))
    assert nightly.run(commands["1-6"]) == ""
    assert server.last.headers["Authorization"] == "Bearer t0k en"
    assert stored_ids(nightly) == [1, 2]

    server.answer(reply({}, 401))
    mail = nightly.run(commands["1-6"], status=1)
    assert "exited with 1" in mail and "401" in mail
    assert stored_ids(nightly) == [1, 2]

    server.answer(books(2, pages="many"))
    mail = nightly.run(commands["0"])
    assert "exited with 0" in mail and "warning:" in mail
    assert stored_ids(nightly) == [2]
    assert len(list(old_log.parent.iterdir())) == 3 and not old_log.exists()


def test_the_command_of_the_airflow_task(nightly, server):
    airflow, [dag] = mock.MagicMock(), nightly.blocks("python")
    modules = [line.split()[1] for line in dag.splitlines() if "from airflow" in line]
    with mock.patch.dict(sys.modules, dict.fromkeys(modules, airflow)):
        exec(dag, {})
    task = airflow.BashOperator.call_args.kwargs
    assert task["cwd"] == str(nightly.folder) and task["append_env"]
    nightly.variables["SHOP_BASE_URL"] = server.url

    saturday, sunday = (datetime(2025, 3, day, 2, 15, tzinfo=UTC) for day in (1, 2))
    for time, ids, is_full in [(saturday, [1, 2], False), (sunday, [2], True)]:
        context = {
            "conn": {"shop_api": {"password": "s3cret"}},
            "dag_run": {"run_after": time},
        }
        for name, template in task["env"].items():
            nightly.variables[name] = jinja2.Template(template).render(context)
        assert bool(nightly.variables["FULL"]) == is_full
        server.answer(books(*ids))
        nightly.run(task["bash_command"])
        assert stored_ids(nightly) == ids
    assert server.last.headers["Authorization"] == "Bearer s3cret"


# As much of a chat API as the page uses.
CHAT_SPEC = """
security: [{key: []}]
paths:
  /chat/completions:
    post:
      operationId: createChatCompletion
      tags: [Chat]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [model, messages]
              properties:
                model: {type: string}
                messages: {type: array, items: {type: object}}
                stream: {type: boolean}
      responses:
        200:
          description: ""
          content:
            application/json:
              schema: {type: object}
            text/event-stream:
              schema: {$ref: "#/components/schemas/CreateChatCompletionStreamResponse"}
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
  schemas:
    CreateChatCompletionStreamResponse:
      required: [choices]
      properties:
        choices:
          type: array
          items:
            required: [delta, finish_reason]
            properties:
              delta: {properties: {content: {type: [string, "null"]}}}
              finish_reason: {enum: [stop, length, null]}
"""


def token(content, finish_reason=None):
    choice = {"delta": {"content": content}, "finish_reason": finish_reason}
    return json.dumps({"choices": [choice]})


def events(*data):
    body = "".join(f"data: {each}\n\n" for each in data)
    return Reply(200, body.encode(), {"Content-Type": "text/event-stream"})


def test_streaming_chat(tmp_path, server):
    recipe = Recipe("streaming-chat.md", tmp_path, OPENAI_CHAT_BASE_URL=server.url)
    write_spec(tmp_path, CHAT_SPEC).rename(tmp_path / "openapi.yaml")
    recipe.generate()
    recipe.export()
    start, error = [token("Once"), token(" upon")], '{"error": {"message": "Busy"}}'

    server.answer(events(*start, token(None, "stop"), '{"choices": []}', "[DONE]"))
    assert recipe.run("python chat.py") == "Once upon\n"
    assert server.last.json["stream"] is True
    assert server.last.headers["Authorization"] == "Bearer YOUR_API_KEY"

    server.answer(events(*start, error))
    output = recipe.run("python chat.py", status=1)
    assert output.startswith("Once upon\nThe completion failed") and "Busy" in output

    server.answer(events(*start))
    assert "The answer is incomplete" in recipe.run("python chat.py", status=1)

    server.answer(events(*[token("word ")] * 50, error))
    assert recipe.run("python chat_async.py") == "word " * 40 + "\n"


def test_polling(tmp_path):
    sample = import_from(SAMPLES, "reports_server")
    reports = sample.Reports(seconds=600)
    with sample.serve(reports) as url:
        recipe = Recipe("polling.md", tmp_path, REPORTS_BASE_URL=url)
        (tmp_path / "samples").symlink_to(SAMPLES)
        generate, impatient, patient = recipe.blocks("sh")[0].splitlines()
        recipe.generate(generate)

        at_once = impatient.removesuffix(" 1") + " 0"
        assert "still running" in recipe.run(at_once, status=1)
        reports.seconds = 0
        assert recipe.run(patient).splitlines()[-1] == "2025-12 12000"
        assert len(reports.jobs) == 1

        failing = patient.replace("2025", "1999")
        assert "No sales in 1999" in recipe.run(failing, status=1)
        assert list(tmp_path.glob("report-*")) == []


def pytest_command(recipe, command):
    """Keep out the plugins that a reader would not have, which take time to load."""
    recipe.variables["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    return f"{command} -p anyio.pytest_plugin"


MORE_DELIVERIES = """
def test_the_other_answers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert post(Fake().webhook("product.added", sign=verifier)) == 204
    assert post(Fake().webhook(payload={"type": "shop.closed"}, sign=verifier)) == 204
    assert post(Fake().webhook("product.added", sign=verifier, timestamp=0)) == 400
    body, headers = price_change(None)
    sender = TestClient(app, raise_server_exceptions=False)
    for _ in range(2):  # A delivery that has failed is not taken for a repeat.
        assert sender.post("/webhooks", content=body, headers=headers).status_code == 500
    with closing(sqlite3.connect("prices.sqlite")) as db:
        assert db.execute("SELECT * FROM prices").fetchall() == [(4, 799)]
"""


def test_webhooks(tmp_path):
    recipe = Recipe("webhooks.md", tmp_path)
    recipe.use_the_sample_client()
    recipe.export()
    recipe.write("test_receiver.py", recipe.blocks("python")[1] + MORE_DELIVERIES)
    assert "3 passed" in recipe.run(pytest_command(recipe, recipe.command("pytest")))


MORE_CALLS = """
from app import Note, app
from fastapi.middleware.gzip import GZipMiddleware

app.add_middleware(GZipMiddleware, minimum_size=1)


@app.post("/echo")
async def echo(note: Note):
    if not note.text:
        raise KeyError("from the app")
    return note


def test_bodies_and_exceptions_pass_through(client):
    assert client.request("POST", "/echo", body={"text": "a"}).data == {"text": "a"}
    with pytest.raises(KeyError, match="from the app"):
        client.request("POST", "/echo", body={"text": ""})
"""


def test_asgi_testing(tmp_path):
    recipe = Recipe("asgi-testing.md", tmp_path)
    recipe.run(recipe.command("python -c"))
    recipe.generate()
    recipe.write("test_notes.py", recipe.blocks("python")[2] + MORE_CALLS)
    assert "3 passed" in recipe.run(pytest_command(recipe, "pytest"))


def test_publishing(tmp_path):
    """A test has no index, so it builds with the tools at hand and uploads nothing."""
    recipe = Recipe("publishing.md", tmp_path / "repository")
    recipe.variables = {
        name: value
        for name, value in recipe.variables.items()
        if not name.startswith("GIT_")
    } | {"GIT_CONFIG_GLOBAL": os.devnull}
    shutil.copy(SAMPLES / "bookshop.openapi.yaml", recipe.folder / "openapi.yaml")
    recipe.write(".gitignore", "dist/\n__pycache__/\n")
    recipe.run("git init; git config user.name test; git config user.email test@test")
    recipe.generate()
    recipe.run(recipe.command("git add"))
    recipe.run(f"{recipe.command('python -m build')} --no-isolation --wheel")

    [wheel] = recipe.folder.glob("dist/acme_bookshop-1.0.0-*.whl")
    shutil.unpack_archive(wheel, tmp_path / "installed", "zip")
    check = f"cd ../installed; {recipe.command('python -c')}"
    assert recipe.run(check) == "1.0.0\n"

    def release(version, status):
        recipe.edit("clientsmith.yaml", *version)
        recipe.generate()
        return recipe.run("git commit -qam Next; sh check-release.sh", status)

    recipe.edit("openapi.yaml", "minutes: {type: integer}", "minutes: {type: string}")
    assert "1.1.0 needs a new major version" in release(("1.0.0", "1.1.0"), status=1)
    assert "Audiobook.minutes: int -> str" in release(("1.1.0", "2.0.0"), status=0)
