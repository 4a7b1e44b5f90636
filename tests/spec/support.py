"""Small specs on disk or on a local server, and what loading them gives."""

import json
import textwrap
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest

from clientsmith.diagnostics import Diagnostics, InputError
from clientsmith.spec import Document, load

Json = dict[str, Any]
INFO = {"title": "Pets", "version": "1"}
DONE = {"204": {"description": "Done."}}
STRING = {"type": "string"}
HEADER = "openapi: 3.0.3\ninfo: {title: Pets, version: '1'}\n"


def openapi(**fields: Any) -> Json:
    return {"openapi": "3.1.0", "info": INFO, "paths": {}, **fields}


def swagger(**fields: Any) -> Json:
    return {"swagger": "2.0", "info": INFO, "paths": {}, **fields}


def with_schemas(**schemas: Any) -> Json:
    return openapi(components={"schemas": schemas})


def post(path: str = "/pets", /, **fields: Any) -> Json:
    """Paths with one operation."""
    return {path: {"post": {"responses": DONE, **fields}}}


def ref(target: str) -> Json:
    return {"$ref": target}


def parameter(name: str, location: str, **fields: Any) -> Json:
    required = location == "path"
    return {
        "name": name,
        "in": location,
        "required": required,
        "schema": STRING,
        **fields,
    }


@dataclass
class Loaded:
    document: Document
    diagnostics: Diagnostics

    @property
    def data(self) -> Json:
        return self.document.data

    @property
    def schemas(self) -> Any:
        return self.data["components"]["schemas"]

    @property
    def operation(self) -> Json:
        return next(self.document.operations())[2]

    @property
    def parameters(self) -> list[Json]:
        return [self.follow(entry) for entry in self.operation["parameters"]]

    @property
    def codes(self) -> set[str]:
        return {warning.flaw.code for warning in self.diagnostics}

    def follow(self, node: Any) -> Any:
        return self.document.follow(node, "#")[0]

    def places(self, code: str) -> list[str]:
        """Where the user is told to look, for each warning with this code."""
        found = [each for each in self.diagnostics if each.flaw.code == code]
        return [self.document.origin(each.pointer) for each in found]


def loaded(source: str, **options: Any) -> Loaded:
    diagnostics = Diagnostics()
    return Loaded(load(source, diagnostics, **options), diagnostics)


def refusal(source: str, **options: Any) -> str:
    with pytest.raises(InputError) as caught:
        loaded(source, **options)
    return str(caught.value)


def encode(content: Any) -> bytes:
    if isinstance(content, bytes):
        return content
    text = textwrap.dedent(content) if isinstance(content, str) else json.dumps(content)
    return text.encode()


@dataclass
class Folder:
    path: Path

    def write(self, name: str, content: Any) -> str:
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(encode(content))
        return str(file)

    def load(self, content: Any, **options: Any) -> Loaded:
        return loaded(self.write("api.yaml", content), **options)

    def refusal(self, content: Any, **options: Any) -> str:
        return refusal(self.write("api.yaml", content), **options)


class Site(ThreadingHTTPServer):
    def server_activate(self) -> None:
        super().server_activate()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files: Json = {}
        self.redirects: dict[str, str] = {}
        self.requests: list[tuple[str, Message]] = []


class SiteHandler(BaseHTTPRequestHandler):
    server: Site

    def do_GET(self) -> None:
        self.server.requests.append((self.path, self.headers))
        path = self.path.partition("?")[0]
        if path in self.server.redirects:
            self.send_response(302)
            self.send_header("Location", self.server.redirects[path])
        else:
            self.send_response(200 if path in self.server.files else 404)
        self.end_headers()
        self.wfile.write(encode(self.server.files.get(path, b"")))

    def log_message(self, format: str, *args: Any) -> None:
        pass
