"""A small API of pets, and readers for every format."""

import csv
import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.support.server import reply

SPEC = """
paths:
  /pets:
    get:
      operationId: listPets
      tags: [pets]
      x-clientsmith-pagination: {style: cursor, param: after, cursor: next, items: data}
      parameters:
        - {name: after, in: query, schema: {type: string}}
        - {name: ownerId, in: query, schema: {type: integer}}
        - {name: code, in: query, schema: {type: string}}
        - {name: alive, in: query, schema: {type: boolean}}
        - {name: weight, in: query, schema: {type: number}}
        - {name: since, in: query, schema: {type: string, format: date}}
        - {name: sizes, in: query, schema: {type: array, items: {type: integer}}}
        - {name: kind, in: query, schema: {enum: [cat, dog]}}
      responses:
        200:
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Pet"}}
                  next: {type: [string, "null"]}
    post:
      operationId: createPet
      tags: [pets]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
      responses: {204: {description: Made}}
  /pets/{petId}:
    get:
      operationId: getPet
      tags: [pets]
      parameters: [{name: petId, in: path, required: true, schema: {type: integer}}]
      responses:
        200:
          description: A pet
          content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
  /photos:
    post:
      operationId: addPhoto
      tags: [pets]
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              properties: {note: {type: string}, file: {type: string, format: binary}}
      responses: {204: {description: Made}}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    key: {type: apiKey, in: header, name: X-Key}
  schemas:
    Pet:
      type: object
      properties:
        photoUrls: {type: array, items: {type: string}}
        id: {type: integer}
        name: {type: [string, "null"]}
        weight: {type: number}
        alive: {type: boolean}
        born: {type: string, format: date-time}
        order: {type: string}
        owner: {type: object, properties: {name: {type: string}}}
        owner_name: {type: string}
        mother: {$ref: "#/components/schemas/Pet"}
        grid: {type: array, items: {type: array, items: {type: integer}}}
        labels: {type: object, additionalProperties: {type: string}}
        tags:
          type: array
          items:
            type: object
            properties:
              label: {type: string}
              votes: {type: array, items: {type: integer}}
"""
CURSOR = "{style: cursor, param: after, cursor: next, items: data}"
TABULAR = ["csv", "sqlite", "parquet"]
FORMATS = ["jsonl", *TABULAR]


def paged(rows, size=2):
    def answer(seen):
        start = int(seen.query.get("after", 0))
        following = str(start + size) if start + size < len(rows) else None
        return reply({"data": rows[start : start + size], "next": following})

    return answer


def lines(path):
    content = path.read_bytes()
    text = gzip.decompress(content) if path.suffix == ".gz" else content
    return [json.loads(line) for line in text.splitlines()]


def write_lines(path, records):
    path.write_text("".join(f"{json.dumps(r)}\n" for r in records), encoding="utf-8")
    return path


def tables(path):
    """The rows of each table, by its name."""
    if path.suffix == ".sqlite":
        with closing(sqlite3.connect(path)) as database:
            database.row_factory = sqlite3.Row
            names = database.execute(
                "SELECT name FROM sqlite_master WHERE type='table'"
            )
            return {
                name: list(map(dict, database.execute(f"SELECT * FROM [{name}]")))
                for (name,) in names.fetchall()
                if name != "_clientsmith_state"
            }
    files = sorted(path.parent.glob(f"[!.]*{path.suffix}"))
    return {Path(file.name.removesuffix(".gz")).stem: _rows(file) for file in files}


def _rows(file):
    if file.suffix == ".parquet":
        import pyarrow.parquet  # not for the benchmark: a child's peak memory counts ours

        return pyarrow.parquet.read_table(file).to_pylist()
    if file.suffix in (".jsonl", ".gz"):
        return lines(file)
    with file.open(encoding="utf-8", newline="") as text:
        header, *rows = csv.reader(text)
    return [dict(zip(header, row, strict=True)) for row in rows]


def column(rows, name):
    return [row[name] for row in rows]
