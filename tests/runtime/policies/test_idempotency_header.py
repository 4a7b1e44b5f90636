"""The option that names an idempotency header which the spec does not declare."""

import pytest

from clientsmith_runtime import Call, Client, ConfigError, paging
from tests.support.clients import cli, generate_with, write_project
from tests.support.server import Reply, reply


@pytest.fixture
def client(connect, clock):
    return connect(idempotency_header="X-Once")


def keys(server):
    return [seen.headers["X-Once"] for seen in server.requests]


def test_each_write_has_one_key_for_all_its_attempts(client, server):
    server.answer(Reply(500), Reply(409), Reply(204))
    assert client.request("POST", "/").ok
    client.request("PATCH", "/")
    client.request("POST", "/", headers={"x-once": "mine"})
    client.request("GET", "/")
    client.with_options(idempotency_header=None).request("POST", "/")
    first, second, third, other, *rest = keys(server)
    assert first == second == third != other and first and other
    assert rest == ["mine", None, None]


def test_another_server_gets_no_key_and_no_repeat(client, other_server):
    other_server.answer(Reply(500))
    client.request("POST", other_server.url)
    assert keys(other_server) == [None]


def test_each_page_has_its_own_key(client, server):
    server.answer(reply({"rows": [1], "next": "c"}), reply({"rows": [2]}))
    style = paging.Cursor(param="cursor", cursor="next", items="rows")
    call = Call.to("POST", "/", headers={"X-Once": "mine"})
    assert list(client.paginate(call, style)) == [1, 2]
    assert len(set(keys(server))) == 2


@pytest.mark.parametrize("name", ["", "a b", True])
def test_a_bad_name(name, tmp_path):
    with pytest.raises(ConfigError):
        Client(idempotency_header=name)
    project = write_project(tmp_path, {"paths": {}}, "c", {"idempotency_header": name})
    assert "line 7: " in cli("generate", "--project", project).stderr


def test_the_project_file_sets_a_default(tmp_path, server):
    package = generate_with(tmp_path, {"paths": {}}, idempotency_header="X-Once")
    with package.Client(base_url=server.url) as client:
        client.request("POST", "/")
    assert all(keys(server))
