openapi: 3.1.0
info:
  title: Reports
  version: "1.0"
  description: Yearly reports, which the server makes in long jobs.
servers:
  - url: http://127.0.0.1:8322
    description: The sample server, reports_server.py

paths:
  /reports:
    post:
      operationId: createReport
      summary: Start the job that makes a report.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [year]
              properties:
                year: {type: integer}
      responses:
        "202": {$ref: "#/components/responses/Report"}

  /reports/{reportId}:
    get:
      operationId: getReport
      summary: Find the state of a report's job.
      parameters:
        - $ref: "#/components/parameters/ReportId"
      responses:
        "200": {$ref: "#/components/responses/Report"}
        "404": {description: There is no such report.}

  /reports/{reportId}/rows:
    get:
      operationId: listReportRows
      summary: List the rows of a complete report.
      parameters:
        - $ref: "#/components/parameters/ReportId"
      responses:
        "200":
          description: One row for each month.
          content:
            application/json:
              schema:
                type: array
                items: {$ref: "#/components/schemas/Row"}
        "404": {description: "There is no such report, or it is not complete."}

components:
  parameters:
    ReportId:
      name: reportId
      in: path
      required: true
      schema: {type: string}

  responses:
    Report:
      description: The job.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Report"}

  schemas:
    Report:
      type: object
      required: [id, state]
      properties:
        id: {type: string}
        state: {type: string, enum: [running, complete, failed]}
        error: {type: string, description: Why the job has failed.}
    Row:
      type: object
      required: [month, totalCents]
      properties:
        month: {type: string, examples: [2025-01]}
        totalCents: {type: integer}
