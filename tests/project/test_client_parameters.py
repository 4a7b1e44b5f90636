"""Parameters that a call need not repeat: constants, and those that the client holds."""

import base64
import importlib
import inspect
import json
import pickle
import subprocess
import sys
from pathlib import Path

import black
import pytest

from clientsmith_runtime import ApiError, ArgumentError, ConfigError, PaginationError
from tests.project.support import NUMBER, TEXT, api, get, obj, parameter
from tests.support.calls import SECRET
from tests.support.clients import cli, generate_with, write_project
from tests.support.server import reply


def required(name, location="query", schema=TEXT, **fields):
    return parameter(name, location, schema) | {"required": True, **fields}


def read(name, *parameters, result=TEXT, **fields):
    return get(name, result, tags=["r"], parameters=list(parameters), **fields)


def only(value):
    return {"enum": [value]}


ACCOUNT, ID = parameter("account", "path"), parameter("id", "path")
ROWS = {"type": "array", "items": obj("id")}
SPEC = api(
    {
        "/{account}/rows/{id}": read(
            "one",
            ACCOUNT,
            ID,
            required("api-version"),
            parameter("X-Auth-Key", "header"),
            parameter("region", "cookie"),
        ),
        "/{account}/rows": read(
            "all", ACCOUNT, required("api-version"), parameter("appKey"), result=ROWS
        ),
        "/odd": read(
            "odd",
            parameter("timeout", schema=NUMBER),
            parameter("token"),
            parameter("list", schema={"type": "array", "items": NUMBER}),
            required("kind", schema=only("k")),
        ),
        "/health": read("health"),
    }
)
HELD = ["account", "api-version", "x-auth-key", "cookie:region"]
HELD += ["timeout", "token", "list", "kind", "appKey"]


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    return generate_with(
        tmp_path_factory.mktemp("held"),
        SPEC,
        client_parameters=HELD,
        operations={"all": {"pagination": {"style": "link", "items": "$"}}},
    )


@pytest.fixture
def client(held, mode, server):
    server.answer(reply("ok"))
    return mode.client(held, base_url=server.url, account="a", api_version="7")


def two_pages(seen):
    if "page" in seen.query:
        return reply([{"id": "2"}])
    return reply([{"id": "1"}], headers={"Link": '<?page=2>; rel="next"'})


def targets(server):
    return [seen.target for seen in server.requests]


def test_the_call_wins_over_the_client(client, server):
    client.r.one("1")
    client.r.one("1", account="b", api_version=None)
    client.with_options(api_version="8").r.one("1")
    client.r.health()
    assert targets(server) == [
        "/a/rows/1?api-version=7",
        "/b/rows/1?api-version=7",
        "/a/rows/1?api-version=8",
        "/health",
    ]


def test_headers_and_cookies_go_only_where_they_are_declared(client, server):
    client = client.with_options(x_auth_key="k", region="eu")
    client.r.one("1")
    client.r.health()
    sent = [(s.headers["X-Auth-Key"], s.headers["Cookie"]) for s in server.requests]
    assert sent == [("k", "region=eu"), (None, None)]


@pytest.mark.parametrize("name", ["account", "api_version"])
def test_a_missing_or_wrong_value_sends_nothing(client, server, name):
    with pytest.raises(ArgumentError, match=f"r.one: {name} is required; pass {name}="):
        client.with_options(**{name: None}).r.one("1")
    with pytest.raises(ArgumentError, match=name):
        client.with_options(**{name: 5}).r.one("1")
    with pytest.raises(ConfigError, match=f"did you mean '{name}'"):
        client.with_options(**{name[1:]: "x"})
    assert server.requests == []


def test_a_name_that_is_an_options_gives_way(client, server):
    client.with_options(timeout=9, timeout_param=3).r.odd()
    assert server.last.query == {"timeout": "3", "kind": "k"}


def test_the_environment_gives_typed_values(held, server, monkeypatch):
    values = {"TIMEOUT_PARAM": "3", "PARAM_TOKEN": "007", "TOKEN": "t", "LIST": "1, 2"}
    for name, value in values.items():
        monkeypatch.setenv(f"{held.__name__.upper()}_{name}", value)
    with held.Client.from_env(base_url=server.url) as client:
        pickle.loads(pickle.dumps(client)).r.odd()
    assert server.last.target == "/odd?timeout=3&token=007&list=1&list=2&kind=k"
    assert server.last.headers["Authorization"] == "Bearer t"


def test_one_unbound_call_serves_several_clients(held, client, server):
    call = importlib.import_module(f"{held.__name__}.api.r.one").one("1")
    client.execute(call)
    list(client.with_options(account="b").map([call]))
    with client.with_options(account="c").open_stream(call):
        pass
    assert [seen.path[1] for seen in server.requests] == ["a", "b", "c"]


def test_a_checkpoint_is_for_one_account(client, server):
    server.answer(two_pages)
    pager = client.r.all.paginate()
    next(iter(pager))
    checkpoint = pager.checkpoint
    for other in ({"account": "b"}, {"api_version": "8"}):
        with pytest.raises(PaginationError, match="other arguments"):
            list(client.with_options(**other).r.all.paginate().resume(checkpoint))
    assert [row.id for row in client.r.all.paginate().resume(checkpoint)] == ["2"]
    assert server.last.target == "/a/rows?page=2&api-version=7"


def test_a_held_key_is_masked(client, server):
    server.answer(reply({"refused": SECRET}, 403))
    with pytest.raises(ApiError) as caught:
        client.with_options(x_auth_key=SECRET).r.one("1")
    assert SECRET not in str(caught.value)


def test_a_held_key_in_the_query_stays_out_of_checkpoints_and_errors(client, server):
    link = {"Link": f'<?page=2&appKey={SECRET}>; rel="next"'}
    pages = reply([{"id": "1"}], headers=link), reply([{"id": "2"}, {"id": "3"}])
    server.answer(*pages, reply(f"Not {SECRET}", 403))
    keyed = client.with_options(app_key=SECRET)
    pager = keyed.r.all.paginate()
    next(row for row in pager if row.id == "2")
    checkpoint = pager.checkpoint
    stored = base64.urlsafe_b64decode(checkpoint.partition(".")[2] + "==")
    assert b"page=2" in stored and SECRET.encode() not in stored
    with pytest.raises(ApiError, match=r"Not \*\*\*"):
        list(keyed.r.all.paginate().resume(checkpoint))
    assert server.last.query["appKey"] == SECRET
    other = client.with_options(app_key="another project")
    with pytest.raises(PaginationError, match="other arguments"):
        list(other.r.all.paginate().resume(checkpoint))


def test_the_query_option_gives_the_value_or_is_a_conflict(client, server):
    stated = client.with_options(query={"api-version": "9"})
    with pytest.raises(ArgumentError, match="api_version and another from its query"):
        stated.r.one("1")
    stated.with_options(api_version=None).r.one("1")
    stated.r.one("1", api_version="8")
    assert targets(server) == ["/a/rows/1?api-version=9", "/a/rows/1?api-version=8"]


def test_a_records_field_wins_over_the_environment(held, server, monkeypatch, tmp_path):
    server.answer(reply("ok"))
    for name, value in {"ACCOUNT": "a", "API_VERSION": "7"}.items():
        monkeypatch.setenv(f"{held.__name__.upper()}_{name}", value)
    records = tmp_path / "in.jsonl"
    records.write_text('{"account": "b", "n": "1"}\n{"n": "2"}\n')
    flags = ["--each", records, "--field", "id=n", "--base-url", server.url]
    result = cli("call", Path(held.__file__).parent, "r.one", *flags)
    assert result.exit_code == 0 and "warning" not in result.stderr
    assert {seen.path for seen in server.requests} == {"/b/rows/1", "/a/rows/2"}


def test_the_fake_sees_the_values(held):
    fake = importlib.import_module(f"{held.__name__}.testing").Fake()
    fake.client(account="a", api_version="7").r.one("1")
    assert fake.calls[0].arguments == {"id": "1", "account": "a", "api_version": "7"}


def test_call_and_extract(held, server, monkeypatch, tmp_path):
    server.answer(two_pages)
    prefix, folder = held.__name__.upper(), Path(held.__file__).parent
    monkeypatch.setenv(f"{prefix}_BASE_URL", server.url)
    monkeypatch.setenv(f"{prefix}_API_VERSION", "7")
    assert "needs --param account=VALUE" in cli("call", folder, "r.all").stderr
    assert cli("call", folder, "r.odd").exit_code == 0
    command = ["extract", folder, "r.all", "--to", tmp_path / "rows.jsonl", "--resume"]
    monkeypatch.setenv(f"{prefix}_ACCOUNT", "a")
    assert cli(*command, "--limit", 1).exit_code == 0
    monkeypatch.setenv(f"{prefix}_ACCOUNT", "b")
    assert cli(*command).exit_code == 2
    assert cli(*command, "--param", "account=a").exit_code == 0
    rows = (tmp_path / "rows.jsonl").read_text().splitlines()
    assert [json.loads(row)["id"] for row in rows] == ["1", "2"]


@pytest.mark.slow
def test_the_keywords_are_typed(held):
    folder = Path(held.__file__).parent
    for name in ("client.py", "testing.py"):
        text = (folder / name).read_text(encoding="utf-8")
        assert black.format_str(text, mode=black.Mode()) == text
    makers = [
        "Client",
        "AsyncClient.from_env",
        "Client().with_options",
        "Fake().client",
    ]
    lines = [f"from {held.__name__} import AsyncClient, Client"]
    lines += [f"from {held.__name__}.testing import Fake"]
    lines += [f"{maker}(account='a', list=[1], timeout=1)" for maker in makers]
    lines += [f"{maker}(account=1)" for maker in makers]
    (folder.parent / "use.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--strict", "use.py"]
    done = subprocess.run(command, cwd=folder.parent, capture_output=True, text=True)
    errors = [x.split(": ")[0] for x in done.stdout.splitlines() if ": error" in x]
    assert errors == [f"use.py:{line}" for line in (7, 8, 9, 10)], done.stdout


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("api_version", "has a parameter 'api_version'; did you mean 'api-version'?"),
        ("header:account", "has a parameter 'header:account'"),
        ("Idempotency-Key", "for a repeat of the first"),
        ("X-Auth-Key", "for a repeat of the first"),
        ("id", "the spec gives its keyword id to the parameter X-Row"),
        ({"a": 1}, "must be text"),
    ],
)
def test_a_name_that_cannot_be_held(tmp_path, name, problem):
    keyed = {"/k": read("k", parameter("Idempotency-Key", "header"))}
    settings = {"client_parameters": [name], "idempotency_header": "x-auth-key"}
    marks = {"x-fern-global-headers": [{"header": "X-Row", "name": "id"}]}
    spec, settings["edition"] = api(SPEC["paths"] | keyed) | marks, 2
    result = cli("generate", "--project", write_project(tmp_path, spec, "c", settings))
    assert "line 7: " in result.stderr and problem in result.stderr


CONSTANTS = api(
    {
        "/{v}/{id}.{format}": read(
            "one",
            parameter("v", "path", only("v1")),
            ID,
            parameter("format", "path", {"const": "json"}),
            required("X-Target", "header", only('a"b')),
            required("raw", schema=only(False)),
            parameter("optional", schema=only("x")),
        )
    }
)


@pytest.mark.parametrize(
    ("edition", "calls"), [(1, [("v1", "7"), ("v1", "7", "json")]), (2, [("7",)])]
)
def test_constants_are_filled_in(tmp_path, server, edition, calls):
    operations = {"one": {"name": "r.one"}}
    package = generate_with(tmp_path, CONSTANTS, edition=edition, operations=operations)
    with package.Client(base_url=server.url) as client:
        for arguments in calls:
            client.r.one(*arguments)
        client.r.one(v="v1", id="7", format="json", x_target='a"b', raw=False)
        with pytest.raises(ArgumentError, match="raw"):
            client.r.one(*calls[0], raw=True)
    sent = {(seen.target, seen.headers["X-Target"]) for seen in server.requests}
    assert sent == {("/v1/7.json?raw=false", 'a"b')}


def shared(name):
    return {"$ref": f"#/components/parameters/{name}"}


def marked(folder, listed, edition=2, components=None, **extensions):
    """The package for one operation on /{account}/{id}, with these extensions."""
    spec = api({"/{account}/{id}": read("one", *listed)}) | extensions
    spec["components"]["parameters"] = components or {}
    operations = {"one": {"name": "r.one"}}
    return generate_with(folder, spec, edition=edition, operations=operations)


def test_autorest_holds_shared_parameters_unless_marked(tmp_path, server):
    components = {"A": ACCOUNT, "I": ID | {"x-ms-parameter-location": "method"}}
    inline = required("zone", **{"x-ms-parameter-location": "client"})
    listed = [shared("A"), shared("I"), inline, required("api-version")]
    info = {"title": "T", "version": "2020-01-01"}
    package = marked(tmp_path, listed, components=components, info=info)
    with package.Client(base_url=server.url, account="a", zone="z") as client:
        client.r.one("7")
    assert server.last.target == "/a/7?zone=z&api-version=2020-01-01"


@pytest.mark.parametrize(("edition", "mark"), [(1, "client"), (2, None)])
def test_other_specs_and_the_first_edition_hold_nothing(tmp_path, edition, mark):
    account = ACCOUNT | ({"x-ms-parameter-location": mark} if mark else {})
    package = marked(tmp_path, [shared("A"), ID], edition, {"A": account})
    first = next(iter(inspect.signature(package.Client().r.one).parameters.values()))
    assert (first.name, first.default) == ("account", first.empty)


def test_speakeasy(tmp_path, server):
    listed = [shared("A"), shared("gone"), {"name": "x-org", "in": "header"}, 5, {}]
    extension = {"x-speakeasy-globals": {"parameters": listed}}
    parameters = [ACCOUNT, ID, parameter("X-Org", "header")]
    package = marked(tmp_path, parameters, components={"A": ACCOUNT}, **extension)
    with package.Client(base_url=server.url, account="a", x_org="o") as client:
        client.r.one("7")
    assert (server.last.path, server.last.headers["X-Org"]) == ("/a/7", "o")


def test_fern(tmp_path, server):
    headers = [
        {"header": "X-Tenant-Id", "name": "tenant"},
        {"header": "X-Version", "type": 'literal<"2.10">'},
        {"header": "X-Trace", "optional": True},
        {"header": "Authorization"},
        {"header": "no name"},
    ]
    parameters = [ACCOUNT | {"x-fern-sdk-variable": "accountId"}, ID]
    package = marked(tmp_path, parameters, **{"x-fern-global-headers": headers})
    with package.Client(base_url=server.url, account_id="a") as client:
        with pytest.raises(
            ArgumentError, match=r"tenant=\.\.\. to the client, or x_ten"
        ):
            client.r.one("7")
        client.with_options(tenant="t").r.one("7")
    sent = [server.last.headers[f"X-{n}"] for n in ("Tenant-Id", "Version", "Trace")]
    assert (server.last.path, sent) == ("/a/7", ["t", "2.10", None])


def test_the_reference_shows_each_call_as_its_function_takes_it(held):
    page = (Path(held.__file__).parent / "docs/r.md").read_text(encoding="utf-8")
    assert "client.r.all(*, account=None, api_version=None, app_key=None)" in page
    assert "client.r.one(id, *, account=None," in page
    assert "| `account` (default: the client's `account`) |" in page
