"""A program loads only the parts of the runtime that it uses."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.clients import cli, write_spec
from tests.support.server import Reply, reply

pytestmark = pytest.mark.slow

PROGRAM = """
import sys
from clientsmith_runtime import Client

with Client(base_url=sys.argv[1]) as client:
    body = {"name": "Rex"}
    response = client.request("POST", "/pets", body=body, content_type=sys.argv[2])
    assert response.data == body
print(*sys.modules)
"""
BARE_CALL = """
import sys, httpx, pydantic

class Pet(pydantic.BaseModel):
    name: str

Pet.model_validate_json(httpx.get(sys.argv[1], verify=False).content)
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


PET = {"type": "object", "properties": {"name": {"type": "string"}}}
FOUND = {"description": "", "content": {"application/json": {"schema": PET}}}
GET_PET = {"operationId": "getPet", "tags": ["pets"], "responses": {"200": FOUND}}
BORN = {"post": {"requestBody": FOUND}}
SPEC = {"paths": {"/pet": {"get": GET_PET}}, "webhooks": {"born": BORN}}
PLAIN_CALL = """
import json, sys
from petstore import Client, auth

with Client(base_url=sys.argv[1], auth=auth.Bearer("t0ken")) as client:
    assert client.pets.get_pet().name == "Rex"
print(json.dumps([m.__file__ for name, m in sys.modules.items() if "._runtime" in name]))
"""
OPTIONAL_FILES = [
    "base/leaks.py",
    "base/redis.py",
    "base/waiting.py",
    "base/workers.py",
    "calls/call_hooks.py",
    "calls/client_parameters.py",
    "calls/deadline.py",
    "calls/endpoint_policies.py",
    "calls/extra_body.py",
    "calls/flow_sender.py",
    "calls/login_session.py",
    "calls/middleware.py",
    "calls/request_body.py",
    "calls/server_links.py",
    "calls/server_variables.py",
    "messages/describing.py",
    "messages/error_bodies.py",
    "policies/httpx_auth.py",
    "policies/pauses.py",
    "policies/permit.py",
    "policies/rate_counter.py",
    "policies/rate_counter_memory.py",
    "policies/rate_counter_redis.py",
    "policies/redirects.py",
    "policies/retry_after.py",
    "policies/route_table.py",
    "policies/route_targets.py",
    "schema/arguments.py",
    "schema/constraints.py",
    "schema/decimals.py",
    "schema/forward.py",
    "schema/member_choice.py",
    "schema/outgoing.py",
    "schema/properties.py",
    "schema/scalars.py",
    "schema/spelling.py",
    "schema/tuples.py",
    "transport/compression.py",
    "transport/debug_log.py",
    "transport/multiplexing.py",
    "transport/tls_files.py",
    "wire/cookies.py",
    "wire/event_reader.py",
    "wire/formats.py",
    "wire/forms.py",
    "wire/header_fields.py",
    "wire/json_reader.py",
    "wire/lines.py",
    "wire/multipart.py",
    "wire/payload.py",
    "wire/records.py",
]
# In each of these folders, a plain call may load only the files that are listed.
OPTIONAL_FOLDERS = {
    "auth": ["__init__.py", "bearer.py"],
    "fanout": ["__init__.py"],
    "paging": ["__init__.py", "page.py", "pagers.py"],
    "polling": ["__init__.py"],
    "streams": ["__init__.py"],
    "testing": [],
    "tracing": [],
    "webhooks": [],
    "wire/xml": [],
}


@pytest.fixture
def loaded(server, tmp_path):
    """The files of a generated client's runtime that one plain call loads."""
    cli("generate", write_spec(tmp_path, SPEC), "--out", tmp_path / "petstore")
    server.answer(JSON)
    command = [sys.executable, "-c", PLAIN_CALL, server.url]
    output = subprocess.check_output(command, cwd=tmp_path)
    return {Path(name).resolve() for name in json.loads(output)}


def test_a_plain_call_loads_no_optional_module(loaded, tmp_path):
    runtime = (tmp_path / "petstore" / "_runtime").resolve()
    optional = {runtime / name for name in OPTIONAL_FILES}
    for folder, allowed in OPTIONAL_FOLDERS.items():
        files = list((runtime / folder).glob("*.py"))
        assert files, folder
        optional |= {file for file in files if file.name not in allowed}
    assert all(file.exists() for file in optional)
    assert runtime / "client.py" in loaded
    assert loaded & optional == set()


def test_a_plain_call_leaves_out_the_standard_modules_of_other_features(server):
    server.answer(JSON)

    def list_modules(program):
        command = [sys.executable, "-c", program, server.url, "application/json"]
        names = subprocess.check_output(command, text=True).split()
        return {name.partition(".")[0] for name in names}

    # What httpx and pydantic import depends on their versions and on other packages.
    added = list_modules(PROGRAM) - list_modules(BARE_CALL)
    assert added & {"asyncio", "concurrent", "difflib", "pkgutil", "sqlite3"} == set()


def count_code_lines(path):
    """Count a file's lines, without blanks, comments and docstrings."""
    source = path.read_text(encoding="utf-8")
    lines = dict(enumerate(map(str.strip, source.splitlines()), 1))
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            lines |= dict.fromkeys(range(node.lineno, node.end_lineno + 1), "")
    return sum(bool(line) and not line.startswith("#") for line in lines.values())


def test_a_plain_call_loads_at_most_5000_lines_of_code(loaded):
    assert sum(map(count_code_lines, loaded)) <= 5000
