openapi: 3.0.3
info: { title: Notes, version: "1" }
servers: [{ url: "https://notes.example/api" }]
security: [{ bearer: [] }]
paths:
  /health:
    get: {}
  /me:
    get: {}
  /folders:
    get: {}
  /articles:
    get: { security: [] }
  /articles/{id}:
    get: { security: [] }
  /teams:
    get: {}
  /teams/{teamId}:
    get: {}
    delete: {}
  /reports:
    get: {}
  /admin/stats:
    get: {}
  /reindex:
    get: { summary: Resets the index }
  /notes:
    get:
      parameters:
        - { name: cursor, in: query, schema: { type: string } }
        - { name: text, in: query, schema: { type: string } }
    post:
      requestBody: { $ref: "#/components/requestBodies/Note" }
  /notes/{noteId}:
    get: {}
    put:
      requestBody: { $ref: "#/components/requestBodies/Note" }
    delete: {}
components:
  securitySchemes:
    bearer: { type: http, scheme: bearer }
  requestBodies:
    Note:
      content:
        application/json:
          schema:
            required: [title, kind, code, due, folder_id]
            properties:
              id: { type: integer, example: 500 }
              title: { type: string, example: Groceries }
              kind: { type: string, enum: [memo, list] }
              code: { type: string, pattern: "^[A-Z]{3}-[0-9]{4}$" }
              due: { type: string, format: date }
              folder_id: { type: integer }
              text: { type: string }
