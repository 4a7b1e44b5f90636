openapi: 3.1.0
info:
  title: Bookshop
  version: "1.0"
  description: The catalogue of a small bookshop.
servers:
  - url: http://127.0.0.1:8321/v1
    description: The sample server
security:
  - token: []
tags:
  - name: products
    description: What the shop sells.
  - name: covers
    description: Pictures of products.

paths:
  /products:
    get:
      operationId: listProducts
      tags: [products]
      summary: List the products, oldest first.
      parameters:
        - name: kind
          in: query
          description: Only products of this kind.
          schema: {type: string, enum: [book, audiobook]}
        - name: cursor
          in: query
          description: The `nextCursor` of the page before.
          schema: {type: string}
        - name: limit
          in: query
          description: The most products on one page.
          schema: {type: integer, minimum: 1, maximum: 100, default: 2}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ProductPage"}
        4XX: {$ref: "#/components/responses/Problem"}
    post:
      operationId: createProduct
      tags: [products]
      summary: Add a product to the catalogue.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Product"}
      responses:
        "201": {$ref: "#/components/responses/Product"}
        4XX: {$ref: "#/components/responses/Problem"}

  /products/{productId}:
    parameters:
      - $ref: "#/components/parameters/ProductId"
    get:
      operationId: getProduct
      tags: [products]
      summary: Find a product by its ID.
      responses:
        "200": {$ref: "#/components/responses/Product"}
        4XX: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: updateProduct
      tags: [products]
      summary: Change some fields of a product.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ProductPatch"}
      responses:
        "200": {$ref: "#/components/responses/Product"}
        4XX: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteProduct
      tags: [products]
      summary: Take a product out of the catalogue.
      responses:
        "204": {description: It is gone.}
        4XX: {$ref: "#/components/responses/Problem"}

  /products/{productId}/cover:
    put:
      operationId: uploadCover
      tags: [covers]
      summary: Set a product's cover picture.
      parameters:
        - $ref: "#/components/parameters/ProductId"
      requestBody:
        required: true
        content:
          image/png:
            schema: {type: string, format: binary}
      responses:
        "200":
          description: What was stored.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Cover"}
        4XX: {$ref: "#/components/responses/Problem"}

webhooks:
  product.added:
    post:
      summary: A product has joined the catalogue.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ProductAdded"}
            example:
              type: product.added
              data:
                id: 4
                kind: book
                title: Persuasion
                priceCents: 799
                pages: 249
                addedAt: "2024-01-31T12:00:00Z"
      responses:
        2XX: {description: The event was received.}
  price.changed:
    post:
      summary: A product has a new price.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/PriceChanged"}
      responses:
        2XX: {description: The event was received.}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}

  parameters:
    ProductId:
      name: productId
      in: path
      required: true
      description: The product's ID.
      schema: {type: integer}

  responses:
    Product:
      description: The product.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Product"}
    Problem:
      description: The request was refused.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}

  schemas:
    Listing:
      description: What every product has.
      type: object
      required: [id, title, priceCents, addedAt]
      properties:
        id: {type: integer, readOnly: true}
        title: {type: string}
        priceCents: {type: integer, minimum: 0}
        publishedOn: {type: string, format: date}
        addedAt: {type: string, format: date-time, readOnly: true}
        note:
          type: [string, "null"]
          description: A bookseller's recommendation.
    Book:
      description: A printed book.
      allOf:
        - $ref: "#/components/schemas/Listing"
        - type: object
          required: [kind, pages]
          properties:
            kind: {type: string, const: book}
            pages: {type: integer}
    Audiobook:
      description: A book read aloud.
      allOf:
        - $ref: "#/components/schemas/Listing"
        - type: object
          required: [kind, minutes]
          properties:
            kind: {type: string, const: audiobook}
            minutes: {type: integer}
    Product:
      oneOf:
        - $ref: "#/components/schemas/Book"
        - $ref: "#/components/schemas/Audiobook"
      discriminator:
        propertyName: kind
        mapping:
          book: "#/components/schemas/Book"
          audiobook: "#/components/schemas/Audiobook"
    ProductPatch:
      description: A field that is left out keeps its value.
      type: object
      properties:
        priceCents: {type: integer, minimum: 0}
        note:
          type: [string, "null"]
          description: Null removes the note.
    ProductPage:
      type: object
      required: [items, nextCursor]
      properties:
        items:
          type: array
          items: {$ref: "#/components/schemas/Product"}
        nextCursor:
          type: [string, "null"]
          description: Null on the last page.
    Cover:
      type: object
      required: [size]
      properties:
        size: {type: integer, description: In bytes.}
    ProductAdded:
      type: object
      required: [type, data]
      properties:
        type: {type: string, const: product.added}
        data: {$ref: "#/components/schemas/Product"}
    PriceChanged:
      type: object
      required: [type, data]
      properties:
        type: {type: string, const: price.changed}
        data:
          type: object
          required: [productId, priceCents]
          properties:
            productId: {type: integer, examples: [1]}
            priceCents: {type: integer, examples: [999]}
    Problem:
      description: Why a request was refused.
      type: object
      required: [code, detail]
      properties:
        code: {type: string, enum: [unauthorized, not_found]}
        detail: {type: string}
