openapi: 3.1.0
info: {title: Orders, version: "2"}
servers: [{url: "https://orders.example.com"}]
paths:
  /orders:
    get:
      operationId: orderSearchV2
      tags: [orders]
      summary: Search the orders.
      parameters:
        - {name: from, in: query, schema: {type: string}}
      responses:
        "200":
          description: Some orders.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OrderPage"}
  /reindex:
    post:
      operationId: reindex
      tags: [internal]
      responses:
        "202":
          description: Started.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Task"}
components:
  schemas:
    Order:
      type: object
      required: [id, parcel]
      properties:
        id: {type: integer}
        parcel: {type: string, description: The tracking number.}
        placedAt: {type: string}
    OrderPage:
      type: object
      required: [orders]
      properties:
        orders: {type: array, items: {$ref: "#/components/schemas/Order"}}
        resume: {type: string}
    Task:
      type: object
      properties:
        id: {type: string}
