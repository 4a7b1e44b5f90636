"""The small API behind the `shop` and `connect` fixtures."""

SHOP_SPEC = """
paths:
  /pets/{id}:
    get:
      operationId: getPet
      tags: [pets]
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer}}
        - {name: X-Tenant, in: header, schema: {type: string}}
        - {name: visit, in: cookie, schema: {type: string}}
      responses:
        200:
          description: ok
          content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
        404:
          description: none
          content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}
  /orders:
    post:
      operationId: createOrder
      tags: [orders]
      parameters: [{name: X-Shop-Idempotency-Key, in: header, schema: {type: string}}]
      responses: {204: {description: ok}}
components:
  schemas:
    Pet: {type: object, properties: {name: {type: string}}}
    Problem: {type: object, properties: {reason: {type: string}}}
"""
