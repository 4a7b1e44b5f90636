"""An API with a long job of each kind, and the replies that such jobs give."""

import importlib

from tests.support.server import Reply, reply

SPEC = """
paths:
  /reports:
    post:
      operationId: report
      tags: [jobs]
      parameters:
        - {name: year, in: query, schema: {type: integer}}
        - {name: X-Tenant, in: header, schema: {type: string}}
        - {name: If-Match, in: header, schema: {type: string}}
        - {name: Idempotency-Key, in: header, schema: {type: string}}
      requestBody: {content: {application/json: {schema: {type: object}}}}
      responses:
        200: &rows
          description: Rows
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Row"}}
        202: {description: Started}
    get:
      operationId: statistics
      tags: [jobs]
      responses: {200: *rows, 202: {description: Not ready}}
  /disks/{name}:
    parameters: [&name {name: name, in: path, required: true, schema: {type: string}}]
    put:
      operationId: create
      tags: [jobs]
      x-ms-long-running-operation: true
      responses:
        201: &row
          description: A row
          content: {application/json: {schema: {$ref: "#/components/schemas/Row"}}}
    delete:
      operationId: remove
      tags: [jobs]
      responses: {202: {description: Started}, 204: {description: Gone}}
    post:
      operationId: scan
      tags: [jobs]
      x-ms-long-running-operation: true
      x-ms-long-running-operation-options: {final-state-via: azure-async-operation}
      responses: {200: *row, 202: {description: Started}}
  /v1/models:train:
    post:
      operationId: train
      tags: [jobs]
      responses:
        200:
          description: An operation
          content:
            application/json:
              schema:
                type: object
                properties:
                  name: {type: string}
                  done: {type: boolean}
                  error: {type: object}
                  response: {type: object}
  /teams/{team}/exports:
    parameters: [&team {name: team, in: path, required: true, schema: {type: string}}]
    post:
      operationId: export
      tags: [jobs]
      x-clientsmith-polling:
        operation: getExport
        arguments: {exportId: id}
        status: state
        done: complete
        failed: [broken]
        error: problem
        result: rows
      responses: {201: &export {$ref: "#/components/responses/Export"}}
    put:
      operationId: archive
      tags: [jobs]
      x-clientsmith-polling:
        operation: GET /teams/{team}/exports/{exportId}
        arguments: {exportId: "header:X-Job"}
        status: state
        done: complete
        interval: 7
        result: {operation: download}
      responses: {202: {description: Started}}
  /teams/{team}/exports/{exportId}:
    parameters: &export_id
      - *team
      - {name: exportId, in: path, required: true, schema: {type: integer}}
    get: {operationId: getExport, tags: [jobs], responses: {200: *export}}
  /teams/{team}/exports/{exportId}/rows:
    parameters: *export_id
    get: {operationId: download, tags: [jobs], responses: {200: *rows}}
components:
  responses:
    Export:
      description: An export
      content:
        application/json:
          schema:
            type: object
            properties:
              id: {type: integer}
              state: {type: string, enum: [running, complete, broken]}
              problem: {type: string}
              rows: {type: array, items: {$ref: "#/components/schemas/Row"}}
  schemas:
    Row:
      type: object
      required: [id]
      properties: {id: {type: integer}, price: {type: number}, status: {type: string}}
"""
ROWS = reply([{"id": 1}, {"id": 2}])


def call(api, name, *arguments, **keywords):
    module = importlib.import_module(f"{api.__name__}.api.jobs.{name}")
    return getattr(module, name)(*arguments, **keywords)


def accepted(location="/jobs/1", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(202, b"", ({"Location": location} if location else {}) | headers)


def requests_to(server):
    return [f"{seen.method} {seen.target}" for seen in server.requests]
