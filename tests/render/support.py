"""Checks on the whole of a generated package."""

import subprocess
import sys
from pathlib import Path

import black

from clientsmith import spec
from clientsmith.analyze import analyze
from clientsmith.diagnostics import Diagnostics
from clientsmith.manifest import Manifest
from clientsmith.spec import child
from tests.models.support import STRING, array, content, obj
from tests.support.clients import write_spec


def api_of(folder, text):
    document = spec.load(str(write_spec(folder, text)), Diagnostics())
    return analyze(document, Manifest(), Diagnostics())


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def folder_of(package):
    return Path(package.__file__).parent


def assert_black_clean(package):
    for path in folder_of(package).rglob("*.py"):
        text = path.read_bytes().decode()
        assert text == black.format_str(text, mode=black.Mode()), path


def assert_passes(tool, *arguments, cwd=None):
    command = [sys.executable, "-m", tool, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def named_everywhere(names):
    """A spec with each name as a tag, operation, parameter, schema and property."""
    refs = {name: {"$ref": child("#/components/schemas", name)} for name in names}
    typed = {
        "when": STRING | {"format": "date", "deprecated": True},
        "sizes": array({"type": "number"}),
        "flags": {"additionalProperties": {"enum": [True, "a"]}},
        "rest": {},
    }
    schemas = {name: obj(**{name: STRING}) for name in names}
    schemas["Everything"] = obj(**(typed | refs))
    schemas[names[0]] = obj(all={"$ref": "#/components/schemas/Everything"})
    parameters = [
        {"name": name, "in": "query", "schema": schema}
        for name, schema in (typed | dict.fromkeys(filter(None, names), STRING)).items()
    ]
    paths = {}
    for index, name in enumerate(names):
        body = content(refs[name])
        operation = {
            "operationId": name,
            "parameters": parameters[:4] if index else parameters,
            "requestBody": body,
            "responses": {"200": {"description": "", **body}},
        }
        paths[f"/p{index}"] = {
            "put": operation | {"tags": ["all"]},
            "get": {"tags": [name], "responses": {}},
        }
    return {"paths": paths, "components": {"schemas": schemas}}
