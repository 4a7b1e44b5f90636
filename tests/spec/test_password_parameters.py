"""A parameter with `format: password` is a secret, whatever its name."""

import logging

import pytest

from clientsmith_runtime import ForbiddenError, PaginationError
from tests.support.server import Reply, reply

pytestmark = pytest.mark.slow

TEXT, PASSWORD = {"type": "string"}, {"type": "string", "format": "password"}
PAGE = {"properties": {"items": {"type": "array", "items": TEXT}, "next": TEXT}}
LIST = {
    "operationId": "list",
    "tags": ["boxes"],
    "parameters": [
        {"name": "box", "in": "path", "required": True, "schema": PASSWORD},
        {"name": "pin", "in": "header", "schema": PASSWORD},
        {"name": "q", "in": "query", "schema": {"anyOf": [PASSWORD, {"type": "null"}]}},
        {"name": "after", "in": "query", "schema": PASSWORD},
    ],
    "responses": {
        "200": {"description": "", "content": {"application/json": {"schema": PAGE}}}
    },
    "x-clientsmith-pagination": {
        "style": "cursor",
        "param": "after",
        "cursor": "next",
        "items": "items",
    },
}


@pytest.fixture(scope="module")
def package(generate):
    return generate({"paths": {"/boxes/{box}": {"get": LIST}}})


def test_neither_an_error_nor_a_log_shows_it(package, server, caplog):
    caplog.set_level(logging.DEBUG, "clientsmith")
    server.answer(
        lambda seen: Reply(403, f"{seen.target} {seen.headers['pin']}".encode())
    )
    client = package.Client(base_url=server.url, debug=True)
    with client, pytest.raises(ForbiddenError) as error:
        client.boxes.list("hidden/1", pin="hidden+2", q="hidden 3")
    assert server.last.headers["pin"] == "hidden+2" and "403" in caplog.text
    assert "hidden" not in f"{error.value} {caplog.text}"


def test_it_still_ties_a_checkpoint_to_its_rows(package, server):
    server.answer(reply({"items": ["a"], "next": "second"}), reply({"items": ["b"]}))
    with package.Client(base_url=server.url) as client:
        pager = client.boxes.list.paginate("box", q="hidden", after="first")
        next(iter(pager))
        saved = pager.checkpoint
        with pytest.raises(PaginationError):
            list(
                client.boxes.list.paginate("box", q="other", after="first").resume(
                    saved
                )
            )
        again = client.boxes.list.paginate("box", q="hidden", after="first")
        assert list(again.resume(saved))[-1] == "b"
    assert "hidden" not in str(saved)
