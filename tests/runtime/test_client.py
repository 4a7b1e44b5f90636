"""The core of a client: calls, replies, errors, options and servers."""

import inspect
import pydoc
import re
import sys
import warnings
from pathlib import Path
from unittest import mock

import pytest

import clientsmith_runtime
from clientsmith_runtime import (
    ApiError,
    ArgumentError,
    ClientsmithError,
    ConfigError,
    DecodeError,
    DriftError,
    DriftWarning,
    NotFoundError,
    Options,
    ServerError,
    auth,
)
from tests.support.server import Reply, reply

METHODS = ["get", "put", "post", "delete", "patch", "head", "options", "trace"]
SPEC = """
servers:
  - url: http://127.0.0.1:{port}/{version}
    variables:
      port: {default: "1"}
      version: {default: v1, enum: [v1, v2]}
  - url: http://127.0.0.1:{port}/sandbox
    description: Sandbox
    variables: {port: {default: "1"}}
paths:
  /pets/{petId}:
    get:
      operationId: getPet
      summary: Find a pet by ID.
      parameters:
        - {name: petId, in: path, required: true, schema: {type: integer}}
        - {name: verbose, in: query, description: Say more., schema: {type: boolean}}
        - {name: X-Trace, in: header, schema: {type: string}}
      responses:
        "200":
          description: The pet.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
        "404":
          description: No such pet.
          content: {application/json: {schema: {$ref: "#/components/schemas/Missing"}}}
        4XX:
          description: Refused.
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        default:
          description: Failed.
          content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
  /pets:
    delete: {operationId: deletePets, responses: {"204": {description: Gone.}}}
  /files:
    get:
      operationId: listFiles
      servers:
        - url: http://127.0.0.1:{filePort}/store
          variables: {filePort: {default: "1"}}
      responses: {"204": {description: None.}}
  /verbs:
VERBS
components:
  schemas:
    Pet:
      type: object
      required: [id, name]
      properties:
        id: {type: integer}
        name: {type: string}
        status: {type: string, enum: [available, sold]}
    Missing: {type: object, properties: {petId: {type: integer}}}
    Refusal: {type: object, properties: {reason: {type: string}}}
    Failure: {type: object, properties: {incident: {type: string}}}
""".replace(
    "VERBS",
    "\n".join(
        f"    {method}: {{operationId: try_{method}, responses: {{'204': {{description: OK}}}}}}"
        for method in METHODS
    ),
)
REX = {"id": 1, "name": "Rex"}
HTML = {"Content-Type": "text/html"}


@pytest.fixture(scope="module")
def package(generate):
    return generate(SPEC)


@pytest.fixture
def client(package, server, mode):
    server.answer(reply(REX))
    return mode.client(package, base_url=server.url, retry=None)


def test_every_method(client, server):
    server.answer(Reply(204))
    for method in METHODS:
        assert getattr(client.verbs, f"try_{method}")() is None
    assert [seen.method.lower() for seen in server.requests] == METHODS


def test_a_call_returns_its_model(client, package, server):
    pet = client.pets.get_pet(1, verbose=True, x_trace="t")
    assert pet == package.models.Pet(id=1, name="Rex")
    assert server.last.target == "/pets/1?verbose=true"
    assert server.last.headers["X-Trace"] == "t"
    assert "Authorization" not in server.last.headers
    client.pets.get_pet(pet_id=2)
    assert server.last.target == "/pets/2"


def test_a_bad_argument_is_refused_before_sending(client, server):
    with pytest.raises(ArgumentError, match="pet_id"):
        client.pets.get_pet("one")
    assert server.requests == []
    client.with_options(check_requests=False).pets.get_pet("one")
    assert server.last.path == "/pets/one"


def test_raw_gives_the_whole_reply(client, server):
    server.answer(
        reply(REX, headers={"ETag": "e", "Set-Cookie": ["a=1", "b=2; Secure"]})
    )
    got = client.pets.get_pet.raw(1)
    assert (got.status, got.ok, got.data.name, got.error) == (200, True, "Rex", None)
    assert got.headers["etag"] == "e"
    assert got.cookies == {"a": "1", "b": "2"}
    assert got.content == got.text.encode() == b'{"id": 1, "name": "Rex"}'


def test_raw_does_not_raise_for_a_failure(client, server):
    server.answer(reply({"petId": 7}, 404))
    got = client.pets.get_pet.raw(7)
    assert (got.status, got.ok, got.data, got.error.pet_id) == (404, False, None, 7)
    with pytest.raises(NotFoundError):
        got.raise_for_status()


@pytest.mark.parametrize(
    ("status", "kind", "model", "data"),
    [
        (404, NotFoundError, "Missing", {"petId": 7}),
        (418, ApiError, "Refusal", {"reason": "teapot"}),
        (500, ServerError, "Failure", {"incident": "i-9"}),
    ],
)
def test_an_error_is_read_by_status_then_range_then_default(
    client, package, server, status, kind, model, data
):
    server.answer(reply(data, status))
    with pytest.raises(ClientsmithError, match=rf"pets\.get_pet.*{status}") as caught:
        client.pets.get_pet(7)
    error = caught.value
    assert (type(error), error.status, error.response.status) == (kind, status, status)
    assert type(error.body) is getattr(package.models, model)
    assert error.body.to_dict() == data


@pytest.mark.parametrize("label", ["text/html", "application/json"])
def test_an_html_error_page_is_an_api_error(client, server, label):
    page = "<html><title>Proxy is down</title></html>"
    server.answer(Reply(502, page.encode(), {"Content-Type": label}))
    with pytest.raises(ServerError, match="Proxy is down") as caught:
        client.pets.get_pet(1)
    assert (caught.value.status, caught.value.body) == (502, page)


def test_an_html_page_is_not_a_success(client, server):
    server.answer(Reply(200, b"<html><title>Log in</title></html>", HTML))
    with pytest.raises(DecodeError, match="Log in"):
        client.pets.get_pet(1)


def test_an_undeclared_success_is_read_as_the_declared_one(client, package, server):
    server.answer(reply(REX, 203), Reply(204))
    assert client.pets.get_pet(1) == package.models.Pet(id=1, name="Rex")
    assert client.pets.get_pet(1) is None


def test_a_request_outside_the_spec_has_the_clients_options(client, server):
    derived = client.with_options(auth=auth.Bearer("secret"), headers={"X-Team": "a"})
    got = derived.request("POST", "/new?a=1", query={"b": [2, 3]}, body={"c": None})
    assert got.data == got.json() == REX
    seen = server.last
    assert (seen.method, seen.target) == ("POST", "/new?a=1&b=2&b=3")
    assert seen.json == {"c": None}
    assert seen.headers["Authorization"] == "Bearer secret"
    assert seen.headers["X-Team"] == "a"


def test_the_bare_runtime_needs_no_spec(server, mode):
    server.answer(reply([1]), reply({"why": "gone"}, 404))
    assert mode.client(base_url=f"{server.url}/v1").request("GET", "/a:b").data == [1]
    assert server.last.target == "/v1/a:b"
    got = mode.client().request("GET", f"{server.url}/c")
    assert (got.status, got.error) == (404, {"why": "gone"})
    with pytest.raises(ConfigError, match="base_url"):
        mode.client().request("GET", "/c")


def test_defaults_go_with_every_call_and_arguments_win(client, server):
    client = client.with_options(
        headers={"x-trace": "default"}, query={"verbose": False}, cookies={"c": "1"}
    )
    client.pets.get_pet(1)
    client.pets.get_pet(1, verbose=True, x_trace="own")
    assert [
        (seen.pairs, seen.headers.get_all("X-Trace"), seen.headers["Cookie"])
        for seen in server.requests
    ] == [
        ([("verbose", "false")], ["default"], "c=1"),
        ([("verbose", "true")], ["own"], "c=1"),
    ]


def test_with_options_merges_and_leaves_the_original_alone(client, server):
    first = client.with_options(headers={"A": "1", "B": "1", "C": "1"})
    first.pets.get_pet(1)
    with first.with_options(headers={"a": "2", "b": None}) as second:
        second.pets.get_pet(1)
    first.pets.get_pet(1)
    sent = [[seen.headers[name] for name in "ABC"] for seen in server.requests]
    assert sent == [["1", "1", "1"], ["2", None, "1"], ["1", "1", "1"]]
    assert client.call_counts.requests == 3


def test_a_closed_client_sends_nothing(client, server):
    with client:
        client.pets.get_pet(1)
    with pytest.raises(ClientsmithError, match="closed"):
        client.pets.get_pet(1)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"timeot": 1}, "did you mean 'timeout'"),
        ({"base_url": "pets.example.test"}, "base_url must be a URL"),
        ({"validation": "loose"}, "'lenient' or 'strict'"),
        ({"server": "Staging"}, "Sandbox"),
        ({"server_variables": {"version": "v3"}}, "v2"),
        ({"server_variables": {"prot": "1"}}, "did you mean 'port'"),
    ],
)
def test_a_bad_option_is_named(package, mode, options, message):
    with pytest.raises(ConfigError, match=message):
        mode.client(package, **options)


def test_servers_and_their_variables(package, server, mode):
    assert mode.client(package).base_url == "http://127.0.0.1:1/v1"
    client = mode.client(package, server_variables={"port": str(server.server_port)})
    client.pets.delete_pets()
    client.with_options(server_variables={"version": "v2"}).pets.delete_pets()
    client.with_options(server="Sandbox").pets.delete_pets()
    client.with_options(server=1).pets.delete_pets()
    prefixes = [seen.path.removesuffix("/pets") for seen in server.requests]
    assert prefixes == ["/v1", "/v2", "/sandbox", "/sandbox"]


def test_an_operations_own_server_yields_to_base_url(
    package, server, other_server, mode
):
    ports = {"filePort": str(other_server.server_port)}
    client = mode.client(package, server_variables=ports)
    client.files.list_files()
    client.with_options(base_url=f"{server.url}/mine/").files.list_files()
    assert [seen.path for seen in other_server.requests] == ["/store/files"]
    assert [seen.path for seen in server.requests] == ["/mine/files"]


def test_lenient_keeps_drift_and_reports_each_field_once(client, server):
    drifted = {"id": "007", "status": "lost", "age": 3}
    server.answer(reply(drifted))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        client.pets.get_pet(1)
        pet = client.pets.get_pet(1)
    assert (pet.id, pet.name, pet.status) == ("007", None, "lost")
    assert pet.to_dict() == drifted
    messages = [str(each.message) for each in caught if each.category is DriftWarning]
    fields = [re.match(r"pets\.get_pet: \W*(\w+)", text)[1] for text in messages]
    assert sorted(fields) == ["id", "name", "status"]


def test_strict_raises_for_drift_but_not_for_a_new_field(client, server):
    client = client.with_options(validation="strict")
    server.answer(reply(REX | {"age": 3}), reply(REX | {"status": "lost"}))
    assert client.pets.get_pet(1).to_dict()["age"] == 3
    with pytest.raises(DriftError, match="status") as caught:
        client.pets.get_pet(1)
    assert caught.value.operation == "pets.get_pet"


def test_an_endpoint_is_a_value_that_a_client_runs(client, package, server):
    client.pets.get_pet(1)
    call = package.api.pets.get_pet.get_pet(2)
    assert len(server.requests) == 1
    assert client.execute(call).name == "Rex"
    assert server.last.path == "/pets/2"


@pytest.mark.parametrize("kind", ["Client", "AsyncClient"])
def test_help_signature_and_dir(package, kind):
    client = getattr(package, kind)()
    assert {"pets", "files", "verbs", "request"} <= set(dir(client))
    assert dir(client.pets) == ["delete_pets", "get_pet"]
    assert {"Pet", "Missing"} <= set(dir(package.models))

    signature = inspect.signature(client.pets.get_pet)
    assert list(signature.parameters) == ["pet_id", "verbose", "x_trace"]
    assert signature.parameters["verbose"].kind is inspect.Parameter.KEYWORD_ONLY
    assert signature.return_annotation is package.models.Pet
    shown = pydoc.render_doc(client.pets.get_pet)
    assert all(text in shown for text in ("Find a pet by ID.", "Say more.", "pet_id"))

    with pytest.raises(AttributeError, match="did you mean 'pets'"):
        _ = client.pest
    with pytest.raises(AttributeError, match="did you mean 'get_pet'"):
        _ = client.pets.get_pat


def test_groups_endpoints_and_models_load_on_first_use(generate):
    package = generate(SPEC)

    def loaded():
        pattern = rf"{package.__name__}\.((?:api|models)\..+)"
        return {m[1] for name in list(sys.modules) if (m := re.match(pattern, name))}

    with package.Client() as client:
        assert loaded() == set()
        assert client.pets.delete_pets
        assert loaded() == {"api.pets", "api.pets.delete_pets"}
        assert package.models.Pet
        assert loaded() == {"api.pets", "api.pets.delete_pets", "models.pet"}


def test_the_manual_lists_every_option():
    page = (Path(__file__).parents[2] / "docs/client.md").read_text(encoding="utf-8")
    table = page.partition("## Options")[2]
    assert set(re.findall(r"^\| `(\w+)`", table, re.M)) == set(Options.__annotations__)


def test_a_calls_name_keeps_an_at_sign_in_a_path_but_no_password():
    to = clientsmith_runtime.Call.to
    assert to("GET", "/users/@me").name == "GET /users/@me"
    assert "hunter2" not in to("GET", "http://ann:hunter2@127.0.0.1/a").name


@pytest.mark.parametrize("spec", [None, clientsmith_runtime.Response])
def test_an_error_takes_a_mock_for_its_response(spec):
    response = mock.Mock(spec, status=404, error={"why": "gone"})
    error = clientsmith_runtime.NotFoundError("gone", response)
    assert (error.status, error.body, error.skipped) == (404, {"why": "gone"}, False)
