"""What a program holds goes to another process as it is."""

import copy
import importlib
import os
import pickle
import ssl
import subprocess
import sys
import textwrap
import warnings
from pathlib import Path

import cloudpickle
import pytest
import trustme

import clientsmith_runtime as runtime
from clientsmith_runtime import Client, ConfigError, RateLimit, UnsharedWarning, auth
from tests.support.assertions import EC_PEM
from tests.support.clients import cli, import_from, write_spec
from tests.support.environment import python_path
from tests.support.server import HANG_UP, Reply, reply
from tests.support.tls import TlsServer, server_context

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("error::clientsmith_runtime.UnsharedWarning"),
]

SPEC = """
paths:
  /pets:
    get:
      operationId: listPets
      tags: [pets]
      parameters: [{name: cursor, in: query, schema: {type: string}}]
      responses:
        "200":
          description: ""
          content:
            application/json:
              schema:
                type: object
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Pet"}}
                  next_cursor: {type: string}
  /pets/{id}:
    get:
      operationId: getPet
      tags: [pets]
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
      responses:
        "200":
          description: ""
          headers: {X-Left: {schema: {type: integer}}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
        "404":
          description: ""
          content:
            application/json:
              schema: {type: object, properties: {why: {type: string}}}
components:
  schemas:
    Pet:
      type: object
      required: [id]
      properties:
        id: {type: integer}
        bornOn: {type: string, format: date}
        owner: {$ref: "#/components/schemas/Owner"}
        home: {type: object, properties: {city: {type: string}}}
    Owner:
      type: object
      properties:
        pets: {type: array, items: {$ref: "#/components/schemas/Pet"}}
        office: {type: object, properties: {city: {type: string}}}
"""
PET = {
    "id": 1,
    "bornOn": "2020-01-02",
    "home": {"city": "Oslo"},
    "owner": {"pets": [{"id": 2}], "office": {"city": "Rome"}},
}
DRIFTED = {"bornOn": 7, "owner": {"pets": [{"id": "two"}]}, "new": [1]}


def pets(seen):
    if seen.path == "/pets":
        first, last = {"items": [PET], "next_cursor": "b"}, {"items": [{"id": 2}]}
        return reply(last if "cursor" in seen.query else first)
    return {
        "/pets/1": reply(PET, headers={"X-Left": "5", "Set-Cookie": "a=b"}),
        "/pets/2": reply(DRIFTED),
        "/pets/3": Reply(200, b"<p>hunter2", {"Content-Type": "application/json"}),
        "/pets/4": HANG_UP,
    }.get(seen.path, reply({"why": "hunter2"}, 404))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A client with its own copy of the runtime."""
    folder = tmp_path_factory.mktemp("pickling")
    result = cli("generate", write_spec(folder, SPEC), "--out", folder / "pickled_shop")
    assert result.exit_code == 0, result.output
    return import_from(folder, "pickled_shop")


@pytest.fixture
def client(shop, server):
    server.answer(pets)
    options = {"auth": shop.auth.Bearer("hunter2"), "retry": None}
    with shop.Client(base_url=server.url, on_drift=repr, **options) as client:
        yield client


@pytest.fixture(params=[pickle, cloudpickle], ids=["pickle", "cloudpickle"])
def elsewhere(request, shop):
    """Runs code in a new process, on these values; `sent` is their pickle."""

    def elsewhere(code, dumps=request.param.dumps, **values):
        start = "import asyncio, pickle, sys; sent = sys.stdin.buffer.read()\n"
        start += "globals().update(pickle.loads(sent))\n"
        path = [Path(shop.__file__).parents[1], Path(__file__).parents[2]]
        done = subprocess.run(
            [sys.executable, "-W", "error", "-c", start + textwrap.dedent(code)],
            input=dumps(values),
            capture_output=True,
            env=os.environ | python_path(*path),
        )
        assert (done.returncode, done.stderr) == (0, b""), done.stderr.decode()
        return done.stdout.decode().split()

    return elsewhere


def endpoint_of(shop, name):
    """Return an endpoint of no client, as a program imports it from its module."""
    return getattr(importlib.import_module(f"{shop.__name__}.api.pets.{name}"), name)


def test_clients_and_what_they_give(elsewhere, shop, client, server):
    endpoints = endpoint_of(shop, "get_pet"), endpoint_of(shop, "list_pets")
    client.pets.get_pet(1)  # it now has a connection, and cached shapes
    output = elsewhere(
        """
        print(client.pets.get_pet(1).id, group.get_pet(1).id, bound(1).id)
        print(client.execute(call).id, client.execute(outside)["id"])
        print(len(list(client.paginate(paged))), len(list(paging.paginate())))
        print(len(list(client.paginate(paged).resume(page.checkpoint))))

        async def main():
            async with awaited:
                print((await awaited.pets.get_pet(1)).id)
        asyncio.run(main())
        derived.execute(endpoint(1))
        """,
        client=client,
        derived=client.with_options(headers={"X-A": "b"}, routes={404: shop.SKIP}),
        awaited=shop.AsyncClient(base_url=server.url).with_options(timeout=20),
        group=client.pets,
        bound=client.pets.get_pet,
        paging=client.pets.list_pets,
        endpoint=endpoints[0],
        call=endpoints[0](1),
        paged=endpoints[1](),
        outside=shop.Call.to("GET", "/pets/1", query={"a": 1}),
        page=next(client.pets.list_pets.paginate().pages()),
    )
    assert " ".join(output) == "1 1 1 1 1 2 2 1 1"
    assert server.last.headers["X-A"] == "b"
    assert server.last.headers["Authorization"] == "Bearer hunter2"


def test_a_subclass_keeps_its_attributes(elsewhere, shop, server):
    class Tenant(shop.Client):
        def __init__(self, url, tenant):
            super().__init__(base_url=url, hooks=shop.Hooks(request=self.mark))
            self.tenant = tenant

        def mark(self, request):
            request.headers["X-Tenant"] = self.tenant

    bound = Tenant(server.url, "acme").pets.list_pets
    elsewhere("bound.raw()", cloudpickle.dumps, bound=bound)
    assert server.last.headers["X-Tenant"] == "acme"


def test_models_pages_and_outcomes(elsewhere, shop, client):
    get_pet = client.pets.get_pet
    elsewhere(
        """
        # pydantic 2.12.0 cannot dump a nested model whose class it has not built.
        assert type(pet.owner).__pydantic_complete__
        assert pet.model_dump(mode="json", exclude_unset=True) == PET
        assert pet.to_dict() == page.items[0].to_dict() == PET
        assert pet.born_on.year == 2020
        assert drifted.model_dump(exclude_unset=True) == drifted.to_dict() == DRIFTED
        assert page.response.data.next_cursor == "b"
        assert (outcomes[0].result, outcomes[1].error.status) == (pet, 404)
        from pickled_shop import models
        assert type(pet.home) is models.PetHome
        assert type(office) is type(pet.owner.office) is models.OwnerOffice
        """,
        pet=get_pet(1),
        drifted=get_pet(2),
        office=shop.models.OwnerOffice(city="Rome"),
        page=next(client.pets.list_pets.paginate().pages()),
        outcomes=list(client.map_outcomes(endpoint_of(shop, "get_pet"), [1, 9])),
        PET=PET,
        DRIFTED=DRIFTED,
    )


def test_responses_read_and_fail_as_before(elsewhere, client):
    raw = client.pets.get_pet.raw
    output = elsewhere(
        """
        good, garbled, missing, strict = pickle.loads(pickle.dumps(replies))
        assert (good.data.id, good.json()["id"], good.cookies) == (1, 1, {"a": "b"})
        assert (good.typed_headers.x_left, good.headers["x-left"]) == (5, "5")
        assert (missing.data, missing.error.why) == (None, "hunter2")
        for read in "garbled.data", "missing.raise_for_status()", "strict.data":
            try:
                eval(read)
            except Exception as error:
                assert "hunter2" not in str(error)
                print(type(error).__name__)
        """,
        replies=[
            *map(raw, [1, 3, 9]),
            client.with_options(validation="strict").pets.get_pet.raw(2),
        ],
    )
    assert output == ["DecodeError", "NotFoundError", "DriftError"]


def test_every_error(elsewhere, shop, client):
    strict = client.with_options(validation="strict")
    errors = []
    for number in (2, 3, 4, 9):
        with pytest.raises(shop.ClientsmithError) as caught:
            strict.pets.get_pet(number)
        errors.append(caught.value)
    for name in shop.__all__:
        if name.endswith("Error") and name not in ("DriftError", "NetworkError"):
            kind = getattr(shop, name)
            more = [errors[3].response] * issubclass(kind, shop.ApiError)
            errors.append(kind("a message", *more))
    elsewhere(
        """
        assert list(map(repr, errors)) == reprs
        drift, decode, network, missing = errors[:4]
        assert drift.drifts[0].operation == "pets.get_pet"
        assert decode.body == "<p>hunter2"
        assert (network.layer, network.sent, network.attempts) == ("transfer", True, 1)
        assert (missing.status, missing.body.why) == (404, "hunter2")
        """,
        errors=errors,
        reprs=list(map(repr, errors)),
    )


def test_every_kind_of_auth(elsewhere, server, tmp_path):
    def answer(seen):
        if seen.path == "/token":
            return reply({"access_token": "t"})
        if seen.headers["Authorization"]:
            return Reply(204)
        return Reply(401, headers={"WWW-Authenticate": 'Digest realm="r", nonce="n"'})

    class Known(auth.TokenStore):
        def load(self, key):
            return auth.Token("known", secret="s")

    url = f"{server.url}/token"
    legs = ["request_token_url", "authorization_url", "access_token_url"]
    by_hand = {"token_url": url, "authorization_url": url, "device_url": url}
    store = auth.FileTokenStore(tmp_path / "tokens")
    kinds = [
        auth.Basic("a", "b"),
        auth.Digest("a", "b"),
        auth.BasicOrDigest("a", "b"),
        auth.Bearer(lambda: "t"),
        auth.ApiKey("k", header="Authorization"),
        auth.OAuth1("k", "s"),
        auth.OAuth1ThreeLegged("k", "s", store=Known(), **dict.fromkeys(legs, url)),
        auth.OAuth2ClientCredentials("id", "s", token_url=url),
        auth.OAuth2Password("a", "b", token_url=url, store=store),
        auth.OAuth2AuthorizationCode("id", store=Known(), **by_hand),
        auth.OAuth2Implicit("id", store=Known(), **by_hand),
        auth.OAuth2DeviceCode("id", store=Known(), **by_hand),
        auth.OAuth2Token("t"),
        auth.Login(url, token_path="access_token"),
        auth.AwsSigV4("id", "s", region="eu-west-1", service="s3"),
        auth.OAuth2JwtBearer(EC_PEM, algorithm="ES256", issuer="a", token_url=url),
    ]
    offered = [getattr(auth, name) for name in auth.__all__]
    assert {auth.Auth, *map(type, kinds)} == {
        kind for kind in offered if issubclass(kind, auth.Auth)
    }
    server.answer(answer)
    with Client(base_url=server.url) as base:
        clients = [base.with_options(auth=kind) for kind in kinds]
        assert all(client.request("GET", "/").ok for client in clients)
    server.requests.clear()
    code = "assert all(client.request('GET', '/').ok for client in clients)"
    elsewhere(code, cloudpickle.dumps, clients=clients)
    assert {seen.path for seen in server.requests} == {"/"}  # the tokens went along


def test_tls(elsewhere, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "trust.pem")
    with TlsServer(server_context(authority.issue_cert("127.0.0.1"))) as server:
        tls = runtime.Tls(trust=tmp_path / "trust.pem")
        code = "print(client.request('GET', '/').status)"
        assert elsewhere(code, client=Client(base_url=server.url, tls=tls)) == ["204"]
    with pytest.raises(ConfigError, match=r"use tls=Tls"):
        pickle.dumps(Client(tls=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)))


def test_a_workers_tasks_share_a_connection_and_a_login(elsewhere, server, monkeypatch):
    opened, accept = [], server.get_request
    monkeypatch.setattr(server, "get_request", lambda: opened.append(1) or accept())
    server.answer(reply({"access_token": "t"}))
    credentials = auth.OAuth2ClientCredentials("id", "secret", token_url="/token")
    elsewhere(
        """
        import gc
        for _ in range(10):
            del client
            gc.collect()
            with pickle.loads(sent)["client"] as client:
                client.request("GET", "/")
        """,
        client=Client(base_url=server.url, auth=credentials),
    )
    assert [seen.path for seen in server.requests] == ["/token", *["/"] * 10]
    assert len(opened) == 1


def test_each_async_copy_closes_its_own_connections(elsewhere, server):
    elsewhere(
        """
        async def task():
            async with pickle.loads(sent)["client"] as client:
                await client.request("GET", "/")
        for _ in range(3):
            asyncio.run(task())
        """,
        client=runtime.AsyncClient(base_url=server.url).with_options(timeout=20),
    )
    assert len(server.requests) == 3


def test_a_limiter_with_rates_warns_and_is_one_in_each_process(elsewhere):
    with pytest.warns(UnsharedWarning, match="quota of its own"):
        elsewhere("assert pickle.loads(sent)['limit'] is limit", limit=RateLimit("1/s"))
    pickle.dumps(Client(rate_limit=RateLimit(concurrency=2)))


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy])
def test_a_copy_does_not_double_a_quota(server, clock, copied):
    limit = RateLimit("1/m")
    with Client(base_url=server.url, rate_limit=limit) as client:
        for each in (
            client,
            copied(client),
            client.with_options(rate_limit=copied(limit)),
        ):
            each.request("GET", "/")
    assert clock.sleeps == [60, 60]


def test_a_refresh_token_warns_unless_workers_share_its_store(server, tmp_path):
    def given(store):
        return auth.OAuth2Token(refresh_token="hunter2", token_url="/t", store=store)

    class Shared(auth.TokenStore):
        def try_lock(self, key):
            return super().try_lock(key)

    server.answer(reply({"access_token": "t", "refresh_token": "hunter2"}))
    password = auth.OAuth2Password("a", "b", token_url="/t")
    pickle.dumps(password)  # each worker would log in for itself
    with Client(base_url=server.url, auth=password) as client:
        client.request("GET", "/")
    for held in client, given(None), given(auth.FileTokenStore(tmp_path / "t")):
        with pytest.warns(UnsharedWarning, match="RedisTokenStore") as caught:
            pickle.dumps(held)
        assert "hunter2" not in str(caught[0].message)
    with warnings.catch_warnings(action="error"):
        cloudpickle.dumps(given(Shared()))
        assert copy.deepcopy(password) is password
