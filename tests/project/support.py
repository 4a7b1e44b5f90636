"""Small specs, and a folder in which a client lives through their versions."""

import json
from pathlib import Path

from tests.cli.folders import contents
from tests.support.clients import cli, write_spec

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def obj(*names, **typed):
    return {"type": "object", "properties": dict.fromkeys(names, TEXT) | typed}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def parameter(name, location="query", schema=TEXT):
    return {
        "name": name,
        "in": location,
        "required": location == "path",
        "schema": schema,
    }


def get(operation_id, result=TEXT, **fields):
    reply = {"description": "", "content": {"application/json": {"schema": result}}}
    return {"get": {"operationId": operation_id, "responses": {"200": reply}, **fields}}


def api(paths=None, /, **schemas):
    return {"paths": paths or {}, "components": {"schemas": schemas}}


class Home:
    """Its methods expect the folder to be the working directory."""

    out = Path("pets")

    def run(self, *arguments, exit_code=0):
        result = cli(*arguments)
        assert result.exit_code == exit_code, result.output
        return result

    def generate(self, spec=None, *flags, exit_code=0):
        if spec is not None:
            write_spec(Path(), spec)
        arguments = ["spec.yaml", "--out", self.out, "--runtime", "clientsmith_runtime"]
        return self.run("generate", *arguments, *flags, exit_code=exit_code)

    def manifest(self, folder=out):
        return json.loads(Path(folder, "clientsmith.json").read_bytes())

    def operations(self, folder=out):
        return {k: e["name"] for k, e in self.manifest(folder)["operations"].items()}

    def models(self):
        """The wire names of each model's fields."""
        entries = self.manifest()["models"]
        return {
            entry["name"]: set(
                entries.get(entry.get("same_as"), entry).get("fields", ())
            )
            for entry in entries.values()
        }

    def files(self):
        return contents(self.out)
