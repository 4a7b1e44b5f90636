"""What a caught error offers: its body with the declared type, and the request's ID."""

import pickle

import pytest

from clientsmith_runtime import ApiError, Client, Response, auth
from tests.support.calls import SECRET, get
from tests.support.server import Reply, reply

SPEC = """
paths:
  /pets:
    get:
      operationId: list
      responses:
        "204": {description: ""}
        "404":
          description: ""
          content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "422":
          description: ""
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Problem"}}
    delete:
      operationId: clear
      responses: {"204": {description: ""}}
components:
  schemas:
    Problem: {properties: {code: {type: integer}}}
"""


@pytest.fixture(scope="module")
def pets(generate):
    return generate(SPEC)


def caught(call, *arguments):
    with pytest.raises(ApiError) as raised:
        call(*arguments)
    return raised.value


@pytest.mark.parametrize(
    ("answer", "is_declared"),
    [
        (reply({"code": 1}, 404), True),
        (reply({"code": "drifted"}, 404), True),
        (reply([{"code": 1}], 422), True),
        (reply(["text"], 422), False),
        (reply({"code": 1}, 400), False),
        (Reply(404, b"<p>No</p>", {"Content-Type": "text/html"}), False),
        (Reply(404), False),
    ],
)
def test_the_body_is_given_only_with_its_type(pets, mode, server, answer, is_declared):
    server.answer(answer)
    client = mode.client(pets, base_url=server.url, on_drift=lambda drift: None)
    error = caught(client.pets.list)
    for each in (error, pickle.loads(pickle.dumps(error))):
        assert client.pets.list.error_body(each) is (each.body if is_declared else None)
    assert client.pets.clear.error_body(error) is error.body


@pytest.mark.parametrize(
    ("name", "rivals"),
    [
        ("X-Request-Id", ["X-Correlation-Id", "CF-Ray"]),
        ("Request-Id", ["Original-Request"]),
        ("x-amzn-RequestId", ["X-Amzn-Trace-Id"]),
        ("x-ms-request-id", ["x-ms-routing-request-id", "client-request-id"]),
        ("X-GitHub-Request-Id", []),
        ("Twilio-Request-Id", ["Twilio-Request-Duration"]),
        ("x-ms-correlation-request-id", ["X-Trace-Id"]),
        ("Paypal-Debug-Id", ["CF-Ray"]),
        ("CF-Ray", ["X-Session-Id", "X-Freq-Id"]),
    ],
)
def test_the_header_that_holds_the_id(name, rivals):
    headers = dict.fromkeys(rivals, "other") | {name: "r1"}
    error = caught(Response(500, headers).raise_for_status)
    assert error.request_id == "r1" and str(error).endswith("; request ID r1")


def test_without_an_id_the_message_says_nothing():
    error = caught(Response(500, {"X-Request-Id": ""}).raise_for_status)
    assert error.request_id is None and "request ID" not in str(error)


def test_an_id_is_harmless_text(server):
    server.answer(Reply(400, headers={"X-Request-Id": f"\x1b[2J{SECRET}{'x' * 900}"}))
    with Client(base_url=server.url, auth=auth.Bearer(SECRET)) as client:
        error = caught(get, client)
    for each in (error, pickle.loads(pickle.dumps(error))):
        assert each.request_id == "[2J***" + "x" * 194
        assert str(each).isprintable() and SECRET not in str(each)
