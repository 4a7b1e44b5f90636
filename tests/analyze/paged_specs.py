"""Small specs with one operation, for the tests of pagination."""

import json
import re

from tests.support.clients import cli, write_spec

S, N, B = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}


def obj(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


ROWS = {"type": "array", "items": obj(["id"], id=N)}


def spec(
    query,
    result,
    method="get",
    name="listRows",
    body=None,
    headers=(),
    path="/rows",
    **more,
):
    response = {"description": "", "content": {"application/json": {"schema": result}}}
    operation = {
        "operationId": name,
        "parameters": [
            {"name": key, "in": "query", "schema": schema}
            for key, schema in query.items()
        ],
        "responses": {
            "200": response | {"headers": {key: {"schema": S} for key in headers}}
        },
        **{key.replace("_", "-"): value for key, value in more.items()},
    }
    if body:
        operation["requestBody"] = {"content": {"application/json": {"schema": body}}}
    operation["parameters"] += [
        {"name": key, "in": "path", "required": True, "schema": S}
        for key in re.findall(r"\{(\w+)\}", path)
    ]
    return {"paths": {path: {method: operation}}}


def said(schema, description):
    return schema | {"description": description}


def operation_of(document):
    return next(iter(next(iter(document["paths"].values())).values()))


def inspected(folder, document):
    """Return what `inspect --json` has on the first operation, and the warnings."""
    result = cli("inspect", write_spec(folder, document), "--json")
    assert result.exit_code == 0, result.output
    operations = json.loads(result.stdout)["operations"]
    path, item = next(iter(document["paths"].items()))
    key = f"{next(iter(item)).upper()} {path}"
    return next(o for o in operations if o["operation"] == key), result.stderr
