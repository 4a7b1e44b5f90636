openapi: 3.1.0
info: {title: Parcels, version: "1"}
servers: [{url: "https://parcels.example.com"}]
paths:
  /parcels/{number}:
    get:
      operationId: track
      summary: Find a parcel.
      parameters:
        - {name: number, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The parcel.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Parcel"}
        "404": {description: No such parcel.}
components:
  schemas:
    Parcel:
      type: object
      required: [state]
      properties:
        state: {type: string, enum: [underway, delivered]}
