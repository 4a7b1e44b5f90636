"""The `extra_body` option sends fields that the spec lacks."""

from urllib.parse import parse_qsl

import pytest

from clientsmith_runtime import (
    ArgumentError,
    Call,
    ConfigError,
    File,
    PaginationError,
    paging,
)
from tests.support.server import reply

SPEC = """
paths:
  /pets:
    post:
      operationId: create
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/Pet"}}
      responses: {"204": {description: ""}}
    get:
      operationId: list
      requestBody:
        content: {application/x-www-form-urlencoded: {schema: {type: object}}}
      responses: {"204": {description: ""}}
    put:
      operationId: upload
      requestBody:
        content: {image/png: {}}
      responses: {"204": {description: ""}}
components:
  schemas:
    Pet:
      additionalProperties: false
      properties:
        kind: {enum: [cat, dog]}
        owner: {properties: {name: {type: string}}}
"""
EXTRA = {"beta": True, "owner": {"age": 3}}


@pytest.fixture(scope="module")
def pets(generate):
    return generate(SPEC)


@pytest.fixture
def client(pets, mode, server):
    return mode.client(pets, base_url=server.url, extra_body=EXTRA)


def test_fields_are_merged_at_every_depth_and_not_checked(pets, client, server):
    data = {"kind": "cat", "owner": {"name": "Ann"}}
    client = client.with_options(extra_body={"kind": "yak", "owner": {"tel": None}})
    for body in (data, pets.models.Pet.from_dict(data)):
        client.pets.create(body=body)
        owner = {"name": "Ann", "age": 3, "tel": None}
        assert server.last.json == {"kind": "yak", "owner": owner, "beta": True}
    assert (data["owner"], EXTRA["owner"]) == ({"name": "Ann"}, {"age": 3})
    client.with_options(extra_body=None).pets.create(body=data)
    assert server.last.json == data


def test_forms_and_multipart(client, server):
    form = "application/x-www-form-urlencoded"
    client.request("POST", "/", body={"a": 1}, content_type=form)
    fields = [("a", "1"), ("beta", "true"), ("owner[age]", "3")]
    assert parse_qsl(server.last.body.decode()) == fields
    client = client.with_options(extra_body={"scan": File(b"PNG", name="a.png")})
    client.request("POST", "/", body={"a": 1}, content_type="multipart/form-data")
    assert b'name="beta"\r\n\r\ntrue' in server.last.body
    assert b'name="scan"; filename="a.png"' in server.last.body


def test_without_a_body_only_writes_get_one(client, server):
    client.pets.create()
    client.request("PATCH", "/")
    assert [seen.json for seen in server.requests] == [EXTRA, EXTRA]
    client.pets.list()
    client.request("DELETE", "/")
    assert [seen.body for seen in server.requests[2:]] == [b"", b""]


def test_a_body_that_cannot_take_fields(client, server):
    for body in ([1], "text", b"{}"):
        with pytest.raises(ArgumentError, match="only a model or a dict"):
            client.request("POST", "/", body=body)
    with pytest.raises(ArgumentError, match=r"pets\.upload: extra_body"):
        client.pets.upload()
    assert server.requests == []


@pytest.mark.parametrize("value", [[1], "a=1", {1: 2}])
def test_a_bad_option(pets, value):
    with pytest.raises(ConfigError, match="extra_body must be a dict"):
        pets.Client(extra_body=value)


def test_every_page_and_the_checkpoint_have_the_fields(client, server):
    server.answer(reply({"rows": [1], "next": "c"}), reply({"rows": [2]}))
    call = Call.to("POST", "/search", body={"q": "x"})
    style = paging.Cursor(param="body:cursor", cursor="next", items="rows")
    pager = client.paginate(call, style)
    assert list(pager) == [1, 2]
    first = {"q": "x", **EXTRA}
    assert [seen.json for seen in server.requests] == [first, first | {"cursor": "c"}]
    other = client.with_options(extra_body={"beta": False})
    with pytest.raises(PaginationError, match="other arguments"):
        list(other.paginate(call, style).resume(pager.checkpoint))


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [("{}", ["new", "new"]), ("{tags: {style: deepObject}}", ["new[0]", "new[1]"])],
)
def test_a_list_in_a_form_is_written_as_the_declared_ones(
    generate, server, encoding, expected
):
    package = generate(f"""
        paths:
          /pets:
            post:
              operationId: create
              requestBody:
                content:
                  application/x-www-form-urlencoded:
                    schema: {{properties: {{tags: {{type: array, items: {{}}}}}}}}
                    encoding: {encoding}
              responses: {{"204": {{description: ""}}}}
    """)
    with package.Client(base_url=server.url, extra_body={"new": ["a", "b"]}) as client:
        client.pets.create.raw()
    assert [name for name, _ in parse_qsl(server.last.body.decode())] == expected
