"""One small spec, and the reports on its later versions."""

import copy
import json

import yaml

from tests.support.clients import cli, write_spec

FIRST = yaml.safe_load("""
servers: [{url: "https://pets.example.com/v1"}]
security: [{key: []}]
paths:
  /pets:
    get:
      tags: [pets]
      operationId: listPets
      x-clientsmith-pagination: {style: page, param: page, items: $, first: 1}
      parameters:
        - {name: page, in: query, schema: {type: integer}}
        - {name: size, in: query, schema: {type: string, enum: [s, m]}}
      responses:
        "200":
          description: Pets
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Pet"}}
    post:
      tags: [pets]
      operationId: createPet
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/NewPet"}}
      responses: {"204": {description: Done}}
  /shops/{shop}/pets/{id}:
    get:
      tags: [pets]
      operationId: getPet
      parameters:
        - {name: shop, in: path, required: true, schema: {type: string}}
        - {name: id, in: path, required: true, schema: {type: integer}}
      responses:
        "200":
          description: A pet
          content:
            application/json: {schema: {$ref: "#/components/schemas/Pet"}}
        "404":
          description: None
          content:
            application/json: {schema: {$ref: "#/components/schemas/Problem"}}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
  schemas:
    Pet: &pet
      type: object
      required: [name, age, nick]
      properties:
        name: {type: string, maxLength: 9}
        age: {type: integer}
        nick: {type: [string, "null"]}
        tag: {type: string}
        mood: {type: string, enum: [calm, wild]}
        code: {oneOf: [{type: string}, {type: integer}]}
        toys: {type: array, items: {type: string}}
        extra: {}
        status: {$ref: "#/components/schemas/Status"}
        home: {$ref: "#/components/schemas/Home"}
    NewPet: *pet
    Status: {type: string, enum: [free, sold]}
    Home:
      type: object
      required: [city]
      properties: {city: {type: string}, next: {$ref: "#/components/schemas/Home"}}
    Problem: {type: object, properties: {detail: {type: string}}}
""")
SCHEMAS = "components schemas"
LIST, CREATE = "paths /pets get", "paths /pets post"
GET = "paths /shops/{shop}/pets/{id} get"
GONE = object()


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def version(edits, base=FIRST):
    """`edits` are values by their keys, with spaces between; "+" appends to a list."""
    spec = json.loads(json.dumps(base))
    for path, value in edits.items():
        *parents, last = path.split()
        holder = spec
        for key in parents:
            holder = holder[int(key) if isinstance(holder, list) else key]
        if last == "+":
            holder.append(value)
        elif value is GONE:
            del holder[int(last) if isinstance(holder, list) else last]
        else:
            holder[last] = copy.deepcopy(value)
    return spec


def generated(folder, spec, *flags):
    out, shared = folder / "pets", ["--runtime", "clientsmith_runtime"]
    result = cli("generate", write_spec(folder, spec), "--out", out, *shared, *flags)
    assert result.exit_code == 0, result.output
    return out


def report(client, folder, spec, *flags):
    """The report's lines, with "!" before the breaking ones."""
    result = cli("diff", client, write_spec(folder, spec), *flags)
    assert result.exit_code == int(result.stdout.startswith("Breaking")), result.output
    lines, mark = [], ""
    for line in result.stdout.splitlines():
        if line.startswith(" "):
            lines.append(mark + line.strip())
        else:
            mark = "!" * line.startswith("Breaking")
    return lines
