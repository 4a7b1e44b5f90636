import subprocess
import sys

import pytest

from tests.support.server import Reply, reply

PROGRAM = """
import sys
from clientsmith_runtime import Client

with Client(base_url=sys.argv[1]) as client:
    body = {"name": "Rex"}
    response = client.request("POST", "/pets", body=body, content_type=sys.argv[2])
    assert response.data == body
print(*sys.modules)
"""
JSON = reply({"name": "Rex"})
XML = Reply(200, b"<a><name>Rex</name></a>", {"Content-Type": "application/xml"})


@pytest.mark.parametrize(
    ("content_type", "answer", "expected"),
    [
        ("application/json", JSON, []),
        ("application/json", XML, ["xml"]),
        ("application/xml", JSON, ["xml"]),
        ("multipart/form-data", JSON, ["multipart"]),
    ],
)
def test_a_format_is_loaded_on_first_use(server, content_type, answer, expected):
    server.answer(answer)
    command = [sys.executable, "-c", PROGRAM, server.url, content_type]
    modules = subprocess.check_output(command, text=True).split()
    optional = ["xml", "multipart"]
    assert [
        x for x in optional if f"clientsmith_runtime.wire.{x}" in modules
    ] == expected
