"""A client whose groups nest, with the names that are most likely to clash."""

import json

from tests.project.support import TEXT, api, get, obj, parameter, ref
from tests.support.clients import cli, write_spec

NAMES = [
    "checkout.sessions.get",
    "checkout.sessions.list",
    "checkout.sessions.dict",
    "checkout.sessions.type",
    "checkout.sessions.set",
    "checkout.sessions.items.list",
    "chat.get",
    "chat.chat.list",
    "chat.list.get",
    "api.api.get",
    "api.get",
]
ROWS = {"type": "array", "items": ref("Row")}


def path_of(name):
    return "/" + name.replace(".", "/")


def _operation(name):
    words = parameter("words", schema={"type": "array", "items": TEXT})
    if name.endswith(".list"):
        return get(name, ref("Rows"), parameters=[words, parameter("cursor")])
    return get(name, ref("Row"), parameters=[words, parameter("id", "path")])


SPEC = api(
    {path_of(n) + "/{id}" * (not n.endswith(".list")): _operation(n) for n in NAMES},
    Row=obj("title", labels={"type": "object", "additionalProperties": TEXT}),
    Rows=obj("next_cursor", data=ROWS),
)


def generate_nested(out, *flags, **renamed):
    """Generate the client with its operationIds as names, by pinning them."""
    out.parent.mkdir(parents=True, exist_ok=True)
    command = ["generate", write_spec(out.parent, SPEC), "--out", out, *flags]
    manifest = out / "clientsmith.json"
    if not manifest.exists():
        assert cli(*command).exit_code == 0
    data = json.loads(manifest.read_bytes())
    for entry in data["operations"].values():
        entry["name"] = renamed.get(entry["id"], entry["id"])
    manifest.write_text(json.dumps(data))
    return cli(*command)
