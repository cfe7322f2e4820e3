// Without `validatorUrl: null`, Swagger UI would send the description's address to an outside service.
window.SwaggerUIBundle({ url: "/api/openapi.json", dom_id: "#swagger-ui", validatorUrl: null, deepLinking: true });
