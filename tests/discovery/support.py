"""Small specs, and the streams that a project has once their proposal is appended."""

from clientsmith import project
from clientsmith.discovery import discover
from tests.support.clients import write_project

TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
TIME = {"type": "string", "format": "date-time"}


def record(**fields):
    return {"type": "object", "properties": fields}


def array(item):
    return {"type": "array", "items": item}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def query(name, schema=TEXT, description="", **more):
    return {
        "name": name,
        "in": "query",
        "schema": schema,
        "description": description,
    } | more


def in_path(name, schema=TEXT, description=""):
    return query(name, schema, description, required=True) | {"in": "path"}


def as_json(schema):
    return {"content": {"application/json": {"schema": schema}}}


def operation(schema, *parameters, links=None, **more):
    reply = {"description": "OK", **as_json(schema), "links": links or {}}
    return {"parameters": list(parameters), "responses": {"200": reply}} | more


def get(schema, *parameters, **more):
    return {"get": operation(schema, *parameters, **more)}


def listing(*parameters, **fields):
    """A path whose GET gives an array of records, which by default have only an id."""
    return get(array(record(**fields or {"id": NUMBER})), *parameters)


class Proposed(dict):
    """The streams by name, with the proposal's `text`."""

    def __init__(self, folder, paths, schemas=None, **settings):
        spec = {"paths": paths, "components": {"schemas": schemas or {}}}
        file = write_project(folder, spec, "shop", settings)
        self.text = discover(project.read(file).job("shop"))
        with file.open("a", encoding="utf-8") as end:
            end.write(self.text)
        super().__init__({each.name: each for each in project.read(file).streams})

    @property
    def operations(self):
        return {stream.operation for stream in self.values()}

    @property
    def checks(self):
        return "\n".join(line for line in self.text.split("\n") if "# CHECK:" in line)
