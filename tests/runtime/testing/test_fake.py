"""A client's fake, as a user's tests drive it."""

import importlib
import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

import clientsmith_runtime as runtime
from clientsmith_runtime import auth
from tests.render.support import assert_passes, folder_of
from tests.support.clients import cli

ROOT = Path(__file__).parents[3]
SPEC = """
    security: [{oauth: []}, {key: []}]
    paths:
      /pets/{id}:
        parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
        get:
          operationId: getPet
          tags: [pets]
          parameters: [{name: verbose, in: query, schema: {type: boolean}}]
          responses:
            200: &pet
              description: ''
              content:
                application/json:
                  schema: {$ref: '#/components/schemas/Pet'}
                  examples: {rex: {$ref: '#/components/examples/Rex'}}
            4XX:
              description: ''
              content:
                application/json:
                  schema: {$ref: '#/components/schemas/Problem'}
                  example: {detail: no such pet}
        post:
          operationId: upload
          tags: [pets]
          requestBody: {content: {image/png: {}}}
          responses: {200: *pet, 204: {description: ''}}
    components:
      examples: {Rex: {value: {name: Rex}}}
      schemas:
        Pet: {required: [name], properties: {name: {type: string}}}
        Problem: {properties: {detail: {type: string}}}
      securitySchemes:
        key: {type: apiKey, in: header, name: X-Key}
        oauth:
          type: oauth2
          flows: {clientCredentials: {tokenUrl: 'http://127.0.0.1:1/t', scopes: {}}}
"""


@pytest.fixture(scope="module")
def package(generate):
    package = generate(SPEC)
    importlib.import_module(f"{package.__name__}.testing")
    return package


@pytest.fixture
def fake(package, mode, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("connected"))
    return package.testing.Fake()


@pytest.fixture
def client(fake, mode):
    return mode.blocking(fake.async_client() if mode.is_async else fake.client())


@pytest.fixture
def get_pet(package):
    return importlib.import_module(f"{package.__name__}.api.pets.get_pet").get_pet


def test_it_answers_with_the_example_and_records_the_call(fake, client):
    assert client.pets.get_pet(7).name == "Rex"
    client.pets.upload(7, body=iter([b"p", b"ng"]))
    first, second = fake.calls
    assert (first.name, first.arguments) == ("pets.get_pet", {"id": 7})
    assert first.request.url.endswith("/pets/7")
    assert (second.request.method, second.request.content) == ("POST", b"png")


def test_answers_come_in_order_and_retries_do_not_sleep(package, fake, client, get_pet):
    pets = [package.models.Pet(name=name) for name in "abc"]
    stub = fake.on(get_pet).disconnects().fails(429, headers={"Retry-After": "300"})
    stub.returns(*pets[:2])
    assert [client.pets.get_pet(1).name for _ in range(3)] == ["a", "b", "b"]
    assert (len(stub.calls), fake.sleeps[1]) == (5, 300)
    stub.returns(pets[2])
    assert client.pets.get_pet(1) == pets[2]


def test_errors_are_typed(package, fake, client, get_pet):
    fake.on(get_pet).fails(404).fails(409, package.models.Problem(detail="busy"))
    for status, detail in (404, "no such pet"), (409, "busy"):
        with pytest.raises(runtime.ApiError) as caught:
            client.pets.get_pet(1)
        assert (caught.value.status, caught.value.body.detail) == (status, detail)


@pytest.mark.parametrize("layer", ["connect", "timeout", "transfer"])
def test_a_network_error_has_its_layer(fake, client, get_pet, layer):
    fake.on(get_pet).disconnects(layer)
    with pytest.raises(runtime.NetworkError) as caught:
        client.pets.get_pet(1)
    assert (caught.value.layer, caught.value.sent) == (layer, layer != "connect")


def test_a_function_answers_each_call_of_a_fan_out(package, fake, client, get_pet):
    fake.on(get_pet).answers(lambda c: package.models.Pet(name=str(c.arguments["id"])))
    found = client.map(map(get_pet, range(30)), concurrency=8)
    assert [pet.name for pet in found] == list(map(str, range(30)))


def test_a_reply_may_be_empty_or_drift(package, fake, client, get_pet):
    fake.on(fake.client().pets.upload).returns(None)
    assert client.pets.upload.raw(1, body=b"x").status == 204
    fake.on(get_pet).returns(package.testing.Reply(200, {"name": 5}))
    with pytest.raises(runtime.DriftError, match="name"):
        client.with_options(validation="strict").pets.get_pet(1)


def test_a_call_outside_the_spec_needs_an_answer(fake, client):
    with pytest.raises(runtime.ConfigError, match=r"fake.on\('GET /health'\)"):
        client.request("GET", "/health")
    fake.on("GET /health").returns({"up": True})
    assert client.request("GET", "/health").json() == {"up": True}
    with pytest.raises(runtime.ConfigError, match="takes an endpoint"):
        fake.on("get_pet")


def test_a_wrapped_client_neither_logs_in_nor_spends_its_quota(package, fake, mode):
    class Mine(package.AsyncClient if mode.is_async else package.Client):
        pass

    login = auth.OAuth2ClientCredentials("id", "secret")
    client = fake.wrap(Mine(auth=login, rate_limit=runtime.RateLimit("1/d")))
    assert isinstance(client, Mine)
    mode.blocking(client).pets.get_pet(1)
    mode.blocking(client.with_options(auth=auth.ApiKey("k3y"))).pets.get_pet(1)
    assert [call.request.headers.get("X-Key") for call in fake.calls] == [None, "k3y"]
    assert not fake.sleeps and "k3y" not in repr(fake.calls)


class OwnAuth(auth.Auth):
    def prepare(self, context):
        pytest.fail("logged in")

    def sign(self, request, context):
        request.headers["Authorization"] = "Own secret"


@pytest.mark.parametrize(
    ("credential", "header"),
    [
        (auth.Basic("a", "b"), "Basic YTpi"),
        (auth.Bearer("t"), "Bearer t"),
        (auth.ApiKey("k", header="Authorization"), "k"),
        (auth.OAuth2Token("t"), None),
        (auth.OAuth1("k", "s"), None),
        (auth.Login("/login", token_path="token"), None),
        (OwnAuth(), None),
        (httpx.BasicAuth("a", "b"), None),
    ],
)
def test_only_credentials_that_cannot_log_in_are_kept(fake, mode, credential, header):
    make = fake.async_client if mode.is_async else fake.client
    options = {"auth": {"oauth": credential}}
    for client in make(**options), make().with_options(**options):
        mode.blocking(client).pets.get_pet(1)
    sent = [call.request.headers.get("Authorization") for call in fake.calls]
    assert sent == [header, header]


def test_digest_answers_the_fakes_challenge(fake, client, get_pet):
    challenge = {"WWW-Authenticate": 'Digest realm="r", nonce="n"'}
    stub = fake.on(get_pet).fails(401, headers=challenge).returns({"name": "Rex"})
    client.with_options(auth={"oauth": auth.Digest("ann", "pw")}).pets.get_pet(1)
    assert 'username="ann"' in stub.calls[1].request.headers["Authorization"]


def test_the_wrapped_original_keeps_its_credentials(package):
    seen = []
    transport = httpx.MockTransport(lambda r: seen.append(r) or httpx.Response(204))
    options = {"base_url": "http://127.0.0.1", "auth": httpx.BasicAuth("a", "b")}
    with package.Client(transport=transport, **options) as original:
        package.testing.Fake().wrap(original).pets.get_pet(1)
        original.pets.get_pet.raw(1)
    assert [request.headers["Authorization"] for request in seen] == ["Basic YTpi"]


def test_each_middleware_runs_once_for_each_attempt(fake, mode, get_pet):
    seen = []

    def middleware(name):
        async def run(request, send):
            request.headers[f"X-{name}"] = "1"
            response = await send(request)
            seen.append((name, response.status))
            return response

        return [run]

    fake.on(get_pet).fails(503).returns({"name": "Rex"})
    make = fake.async_client if mode.is_async else fake.client
    client = make(middleware=middleware("a")).with_options(middleware=middleware("b"))
    assert mode.blocking(client).pets.get_pet(1).name == "Rex"
    assert seen == [("b", 503), ("a", 503), ("b", 200), ("a", 200)]
    assert {"x-a", "x-b"} <= set(fake.calls[-1].request.headers)


def test_an_endpoints_own_routes_and_retry_apply(fake, client):
    policies = {"routes": {409: runtime.RETRY}, "retry": runtime.Retry(2)}
    call = runtime.Operation("GET", "/job", **policies).call()
    stub = fake.on("GET /job").fails(409)
    for each, attempts in (client, 3), (client.with_options(retry=None), 1):
        stub.calls.clear()
        with pytest.raises(runtime.ConflictError):
            each.execute(call)
        assert len(stub.calls) == attempts


def test_an_endpoints_rate_limit_is_ignored(fake, client):
    operation = runtime.Operation("GET", "/job", rate_limit=runtime.RateLimit("1/d"))
    stub = fake.on("GET /job").returns({})
    for each in client, client, client.with_options(timeout=1):
        each.execute(operation.call())
    assert (len(stub.calls), fake.sleeps) == (3, [])


def test_a_derived_client_stays_on_the_fake(fake, client, server):
    limit = runtime.RateLimit("1/d")
    derived = client.with_options(base_url=server.url, rate_limit=limit)
    for each in derived, derived.with_options(timeout=1):
        assert each.pets.get_pet(1).name == "Rex"
    assert [call.request.url for call in fake.calls] == [f"{server.url}/pets/1"] * 2
    assert (server.requests, fake.sleeps) == ([], [])


@pytest.mark.slow
def test_type_checkers_hold_answers_to_the_endpoint(package, tmp_path):
    name = package.__name__
    (tmp_path / "use.py").write_text(f"""
from {name}.api.pets.get_pet import get_pet
from {name}.models import Pet, Problem
from {name}.testing import Fake

fake = Fake()
name: str = fake.client().pets.get_pet(1).name
fake.on(get_pet).returns(Pet(name="a")).fails(404, Problem())
fake.on(fake.async_client().pets.get_pet).answers(lambda _: Pet(name="a"))
fake.on(get_pet).returns(Problem())  # type: ignore[arg-type]
fake.on(fake.client().pets.get_pet).fails(404, 1)  # type: ignore[arg-type]
""")
    assert_passes("mypy", "--strict", "use.py", folder_of(package), cwd=tmp_path)


def test_the_page_runs_and_production_loads_no_fake(tmp_path):
    spec = ROOT / "samples/bookshop.openapi.yaml"
    out = tmp_path / "bookshop"
    assert cli("generate", spec, "--out", out, "--edition", 2).exit_code == 0
    page = (ROOT / "docs/testing.md").read_text(encoding="utf-8")
    program = (
        "import sys, bookshop; bookshop.Client().products.list\n"
        "assert not [m for m in sys.modules if 'bookshop' in m and 'testing' in m]\n"
    ) + re.findall(r"```python\n(.*?)```", page, re.S)[0]
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_a_new_operation_adds_only_its_own_line_of_examples(package, generate):
    extra = "\n      /a: {get: {responses: {200: {description: '', content:"
    extra += " {text/plain: {example: hi}}}}}}\n    components:"
    grown = generate(SPEC.replace("\n    components:", extra))
    before, after = (
        json.loads((folder_of(each) / "examples.json").read_bytes())
        for each in (package, grown)
    )
    assert after == before | {"a.get 200": {"values": ["hi"]}}
