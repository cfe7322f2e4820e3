//! The requests that are generated from schemas, and the operations that are skipped.

use parapet_scanner::{Description, OperationPreview, Treatment};
use serde_json::{Value, json};

fn preview(method: &str, path: &str, operation: Value) -> OperationPreview {
    let description = json!({"openapi": "3.1.0", "paths": {path: {method: operation}}});
    Description::read(description.to_string()).unwrap().preview(None).operations.remove(0)
}

fn body(media_type: &str, schema: Value) -> String {
    let request =
        preview("post", "/a", json!({"requestBody": {"content": {media_type: {"schema": schema}}}})).request;
    request.split_once("\n\n").unwrap().1.into()
}

#[test]
fn a_generated_value_conforms_to_its_schema() {
    for (schema, value) in [
        (json!({"type": "integer", "minimum": 10, "exclusiveMinimum": true, "multipleOf": 5}), json!(15)),
        (json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}), json!(0.5)),
        (json!({"type": "integer", "maximum": -3}), json!(-3)),
        (json!({"type": ["null", "string"], "minLength": 9}), json!("parapetaa")),
        (json!({"type": "string", "maxLength": 2}), json!("pa")),
        (json!({"type": "string", "example": 12345}), json!("12345")),
        (json!({"enum": [null, "b"], "example": "z"}), json!("b")),
        (json!({"anyOf": [{"type": "null"}, {"type": "string", "format": "date"}]}), json!("2020-01-02")),
        (json!({"type": "array", "minItems": 2, "items": {"const": 4}}), json!([4, 4])),
        (json!({"type": "array", "items": {"type": "object"}, "example": []}), json!([])),
        (
            json!({"allOf": [{"properties": {"a": {"default": 1}}}, {"properties": {"b": {"readOnly": true}}}]}),
            json!({"a": 1}),
        ),
    ] {
        let written = body("application/json", json!({"properties": {"v": schema}}));
        assert_eq!(serde_json::from_str::<Value>(&written).unwrap()["v"], value, "{schema}");
    }
}

#[test]
fn a_body_is_written_in_its_media_type_and_never_with_an_examples_password() {
    let schema = json!({"xml": {"name": "pet"}, "properties": {"kind": {"example": "a&b"}}});
    assert_eq!(body("application/x-www-form-urlencoded", schema.clone()), "kind=a%26b");
    assert_eq!(body("application/xml", schema.clone()), "<pet><kind>a&amp;b</kind></pet>");
    assert!(body("multipart/form-data", schema).contains("name=\"kind\"\n\na&b"));
    assert!(
        !body("application/json", json!({"example": {"user": "ann", "password": "hunter2"}}))
            .contains("hunter2")
    );
}

#[test]
fn operations_that_destroy_or_change_are_distinguished_from_similar_ones() {
    let body =
        json!({"content": {"application/json": {"schema": {"properties": {"text": {"type": "string"}}}}}});
    for (method, path, summary, treatment) in [
        ("post", "/orders", "Place an order", Treatment::Call),
        ("get", "/orders/deleted", "List deleted orders", Treatment::Call),
        ("post", "/orders/{id}/notes", "Add a note", Treatment::Call),
        ("delete", "/orders/{id}", "Delete an order", Treatment::OwnObjects),
        ("post", "/orders/{id}", "", Treatment::OwnObjects),
        ("patch", "/settings", "", Treatment::LeaveAlone),
        ("delete", "/orders", "", Treatment::LeaveAlone),
        ("post", "/orders/{id}/cancel", "", Treatment::LeaveAlone),
        ("get", "/orders/{id}/delete", "", Treatment::LeaveAlone),
        ("get", "/database", "Creates the database anew", Treatment::LeaveAlone),
        ("post", "/auth/logout", "", Treatment::LeaveAlone),
        ("post", "/auth/password", "", Treatment::LeaveAlone),
        ("post", "/users", "", Treatment::LeaveAlone),
        ("post", "/boards/{id}/hooks", "", Treatment::LeaveAlone),
        ("post", "/invoices/{id}/pay", "", Treatment::LeaveAlone),
        ("post", "/reindex", "", Treatment::LeaveAlone),
        ("get", "/agents/registration-token", "", Treatment::LeaveAlone),
        ("post", "/keys/rotate", "", Treatment::LeaveAlone),
    ] {
        assert_eq!(
            preview(method, path, json!({"summary": summary, "requestBody": body})).treatment,
            treatment,
            "{method} {path}"
        );
    }
}
