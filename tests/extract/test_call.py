import json
import os
import stat
import subprocess
import sys
import threading
from functools import partial

import httpx
import pytest

from clientsmith.extract import preview
from clientsmith_runtime import Client, auth
from tests.support.clients import cli, write_spec
from tests.support.server import Reply, reply

pytestmark = pytest.mark.slow


def params(*pairs):
    return [part for pair in pairs for part in ("--param", pair)]


@pytest.mark.parametrize("operation", ["pets.get_pet", "get /pets/{petId}"])
def test_a_reply_is_printed_as_it_came(run, any_pets, server, monkeypatch, operation):
    body = b'{"id": 7,  "born": "2024-01-01T00:00:00.123456789Z"}'
    server.answer(Reply(200, body, {"Content-Type": "application/json"}))
    monkeypatch.setenv(f"{any_pets.name.upper()}_TOKEN", "s3cret")
    flags = [*params("petId=7"), "--header", "X-Trace: 1"]
    assert run("call", operation, *flags, client=any_pets).stdout_bytes == body
    assert server.last.target == "/pets/7"
    assert server.last.headers["Authorization"] == "Bearer s3cret"
    assert server.last.headers["X-Trace"] == "1"


def test_parameters_follow_their_types(run, server):
    given = (
        "owner_id=007 code=007 alive=True weight=1.5 since=2024-02-29 sizes=1 sizes=2"
    )
    run("call", "pets.list_pets", *params(*given.split(), "kind=cat"))
    assert server.last.target == (
        "/pets?ownerId=7&code=007&alive=true&weight=1.5&since=2024-02-29&sizes=1&sizes=2"
        "&kind=cat"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pets.get_pets"], "did you mean 'pets.get_pet'"),
        (["get_pet"], "did you mean 'pets.get_pet'"),
        (["getPet"], "did you mean 'pets.get_pet'"),
        (["adPhoto"], "did you mean 'pets.add_photo'"),
        (["GET /pets/7"], "did you mean 'GET /pets/{petId}'"),
        (["pets.create_pet", "--each", "-", "--template", "@-"], "one option"),
        (["GET /pets/{id}"], "did you mean 'GET /pets/{petId}'"),
        (["pets.get_pet"], "needs --param pet_id=VALUE"),
        (["pets.get_pet", *params("petid=1")], "did you mean 'pet_id'"),
        (["pets.get_pet", *params("petId=x")], "pet_id takes an integer"),
        (["pets.get_pet", *params("petId=1", "petId=2")], "one value"),
        (["pets.get_pet", *params("petId=1", "pet_id=2")], "two names"),
        (["pets.list_pets", *params("kind=cow")], "'cat', 'dog'"),
        (["pets.list_pets", "--body", "{}"], "takes no body"),
        (["pets.list_pets", "--rate-limit", "fast"], "such as '10/s'"),
        (["pets.list_pets", "--batch", "2"], "--batch needs --each"),
        (["pets.list_pets", "--header", "authorization: Bearer s3cret"], "_TOKEN"),
        (["pets.list_pets", "--header", "X-Key: s3cret"], "_API_KEY"),
        (["pets.list_pets", "--client", "absent:client"], "No module named 'absent'"),
        (["pets.list_pets", "--client", "os:getcwd"], "Client is needed, not str"),
        (["pets.create_pet"], "needs --body"),
        (["pets.create_pet", "--body", "pet.json"], "@FILE"),
        (["pets.create_pet", "--body", '{"id": "x"}'], "expected an integer"),
        (["GET", "http://ann:s3cret@127.0.0.1/"], "CLIENTSMITH_PASSWORD"),
        (["GET", "127.0.0.1/pets"], "must start with http"),
    ],
)
def test_bad_input(run, server, arguments, message):
    result = run("call", *arguments, code=2)
    assert message in result.stderr
    assert "s3cret" not in result.output
    assert not server.requests


def test_bodies(run, server, tmp_path):
    (tmp_path / "pet.json").write_text('{"name": "Zoë"}', encoding="utf-8-sig")
    (tmp_path / "a.png").write_bytes(b"\x89PNG")
    run("call", "pets.create_pet", "--body", "@pet.json")
    assert server.last.json == {"name": "Zoë"}
    run("call", "pets.add_photo", "--body", '{"file": "@a.png", "note": "@ann"}')
    assert b"\x89PNG" in server.last.body
    assert b"@ann" in server.last.body
    run("call", "POST", "/any", "--body", "@a.png")
    assert server.last.body == b"\x89PNG"
    assert server.last.headers["Content-Type"] == "image/png"
    run("call", "POST", "/any", "--body", "a,b", "--header", "Content-Type: text/csv")
    assert (server.last.body, server.last.headers["Content-Type"]) == (
        b"a,b",
        "text/csv",
    )


def test_without_a_spec(server, monkeypatch):
    monkeypatch.setenv("CLIENTSMITH_TOKEN", "s3cret")
    given = params("id=a/b", "n=007", "n=2", "body=x")
    result = cli("call", "post", f"{server.url}/x/{{id}}?a=1", *given, "--body", "[1]")
    assert result.exit_code == 0, result.output
    assert server.last.target == "/x/a%2Fb?a=1&n=007&n=2&body=x"
    assert server.last.json == [1]
    assert server.last.headers["Authorization"] == "Bearer s3cret"


def test_output(run, server, tmp_path):
    server.answer(Reply(200, b"\xff\x00"), Reply(500), Reply(200, b"new"))
    run("call", "GET", "/a", "--output", "a.bin")
    assert "--overwrite" in run("call", "GET", "/a", "--output", "a.bin", code=2).stderr
    run("call", "GET", "/a", "--output", "a.bin", "--overwrite", code=1)
    assert (tmp_path / "a.bin").read_bytes() == b"\xff\x00"


def test_pipes(run, server, tmp_path):
    server.answer(Reply(200, b"reply"))
    reading, writing = os.pipe()
    with open(reading, "rb"):
        with open(writing, "wb") as pipe:
            pipe.write(b"[1]")
        flags = ["--body", f"@/dev/fd/{reading}", "--output", "-"]
        assert cli("call", "REPORT", server.url, *flags).stdout == "reply"
    assert (server.last.method, server.last.json) == ("REPORT", [1])
    assert list(tmp_path.iterdir()) == []


def test_a_dry_run_sends_nothing_and_shows_no_secret(run, server, monkeypatch):
    monkeypatch.setenv("CLIENTSMITH_CLIENT_ID", "id")
    monkeypatch.setenv("CLIENTSMITH_CLIENT_SECRET", "s3cret")
    monkeypatch.setenv("CLIENTSMITH_TOKEN_URL", f"{server.url}/token")
    flags = ["--header", "X-Trace: 12", "--header", "X-Session: s3cret-1", "--dry-run"]
    body = '{"user": "ann", "password": "s3cret-2"}'
    text = run("call", "POST", "/a?api_key=s3cret-3&n=1", "--body", body, *flags).stdout
    assert text.startswith(f"POST {server.url}/a?api_key=***&n=1\n")
    for part in ("X-Trace: 12", "Authorization: Bearer ***", '"user":"ann"'):
        assert part in text
    assert "s3cret" not in text
    assert not server.requests


@pytest.mark.parametrize(
    ("credential", "shown"),
    [
        (auth.Bearer(pytest.fail), "\nAuthorization: Bearer ***\n"),
        (auth.Basic("ann", "s3cret"), "\nAuthorization: Basic ***\n"),
        (auth.Digest("ann", "s3cret"), "\nAuthorization: Digest ***\n"),
        (auth.OAuth1("key", "s3cret"), "\nAuthorization: OAuth ***\n"),
        (auth.ApiKey("s3cret", query="k"), "/a?n=1&k=***\n"),
        (auth.ApiKey("s3cret", cookie="k"), "\nCookie: k=***\n"),
        (auth.ApiKey("s3cret", header="X-K", prefix="Token"), "\nX-K: Token ***\n"),
        (auth.Login("/in", token_path="t"), "\nAuthorization: Bearer ***\n"),
        (auth.Login("/in", token_path="t", send_query="t"), "/a?n=1&t=***\n"),
        (auth.Login("/in", token_path="t", send_body="t"), "(credentials: Login)"),
        (
            auth.OAuth2ClientCredentials(
                "i", "s3cret", token_url="/t", token_in="query"
            ),
            "/a?n=1&access_token=***\n",
        ),
    ],
)
def test_a_dry_run_masks_a_credential_in_its_place(server, credential, shown):
    with Client(base_url=server.url, auth=credential) as client:
        [text] = preview(client, "GET /a?n=1")
    assert shown in text
    assert "s3cret" not in text
    assert not server.requests


def test_a_dry_run_puts_a_key_where_the_spec_says(run, any_pets, monkeypatch):
    monkeypatch.setenv(f"{any_pets.name.upper()}_API_KEY", "s3cret")
    text = run("call", "pets.list_pets", "--dry-run", client=any_pets).stdout
    assert "\nX-Key: ***\n" in text


def test_a_person_logs_in_once(run, server, monkeypatch, tmp_path):
    def answer(seen):
        tokens = {"access_token": "t0ken", "token_type": "Bearer", "expires_in": 3600}
        return reply(tokens if seen.path == "/token" else {})

    def agree(url):
        asked = dict(httpx.URL(url).params)
        query = {"code": "c", "state": asked["state"]}
        back = partial(httpx.get, asked["redirect_uri"], params=query, trust_env=False)
        threading.Thread(target=back).start()
        return True

    server.answer(answer)
    monkeypatch.setattr("webbrowser.open", agree)
    monkeypatch.setattr("click.get_app_dir", lambda name: tmp_path / name)
    for name, value in {
        "CLIENT_ID": "id",
        "TOKEN_URL": f"{server.url}/token",
        "AUTHORIZATION_URL": f"{server.url}/authorize",
    }.items():
        monkeypatch.setenv(f"CLIENTSMITH_{name}", value)
    run("call", "GET", "/me")
    run("call", "GET", "/me")
    assert [seen.path for seen in server.requests] == ["/token", "/me", "/me"]
    assert server.last.headers["Authorization"] == "Bearer t0ken"
    kept = tmp_path / "clientsmith/tokens/clientsmith.json"
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600


def test_a_device_logs_in_once(server, monkeypatch, tmp_path, clock):
    flow = {"deviceAuthorizationUrl": "/device", "tokenUrl": "/token", "scopes": {}}
    scheme = {"type": "oauth2", "flows": {"deviceAuthorization": flow}}
    spec = f"""
paths: {{/me: {{get: {{responses: {{204: {{description: Known}}}}}}}}}}
components: {{securitySchemes: {{login: {json.dumps(scheme)}}}}}
"""
    cli("generate", write_spec(tmp_path, spec), "--out", "by_device")
    code = {"device_code": "d", "user_code": "ABCD", "verification_uri": server.url}
    server.answer(reply(code), reply({"access_token": "t0ken"}), Reply(204))
    monkeypatch.setattr("click.get_app_dir", lambda name: tmp_path / name)
    monkeypatch.setenv("BY_DEVICE_CLIENT_ID", "id")
    command = ["call", "by_device", "GET /me", "--base-url", server.url]
    assert ["ABCD" in cli(*command).stderr for _ in range(2)] == [True, False]
    assert [s.path for s in server.requests] == ["/device", "/token", "/me", "/me"]
    assert server.last.headers["Authorization"] == "Bearer t0ken"


def test_a_client_of_the_users(run, pets, server, tmp_path):
    (tmp_path / "own_settings.py").write_text(
        f"from {pets.name} import SKIP, Client\n"
        "def client(): return Client(headers={'X-Own': '1'}, routes={404: SKIP})\n"
    )
    server.answer(Reply(404), reply({"id": 2}))
    (tmp_path / "ids.jsonl").write_text('{"petId": 1}\n{"petId": 2}\n')
    flags = [
        "--client",
        "own_settings:client",
        "--each",
        "ids.jsonl",
        "--concurrency",
        1,
    ]
    result = run("call", "pets.get_pet", *flags)
    assert json.loads(result.stdout)["body"] == {"id": 2}
    assert "1 reply, 2 requests, 0 retries, 1 skip" in result.stderr
    assert server.last.headers["X-Own"] == "1"


def test_the_commands_leave_the_generator_unimported():
    program = (
        "import sys, clientsmith.cli.call, clientsmith.cli.extract; print(*sys.modules)"
    )
    loaded = set(
        subprocess.check_output([sys.executable, "-c", program], text=True).split()
    )
    heavy = {"clientsmith.pipeline", "clientsmith.spec", "black", "jinja2", "pyarrow"}
    assert "clientsmith.extract" in loaded
    assert not heavy & loaded
