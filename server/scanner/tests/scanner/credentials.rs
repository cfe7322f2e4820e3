//! Reading credentials from the fields that a client sends.

use parapet_scanner::{Auth, InvalidFields};
use serde_json::json;

fn read(fields: serde_json::Value) -> Result<Option<Auth>, InvalidFields> {
    Auth::from_fields(serde_json::from_value(fields).unwrap(), &"http://shop:81/app/".parse().unwrap())
}

#[test]
fn only_absent_fields_are_no_credentials() {
    assert!(read(json!({})).unwrap().is_none());
    assert!(read(json!({"token": "a", "password": ""})).unwrap().is_some());
    assert_eq!(read(json!({"token": " ", "password": ""})).unwrap_err().field, "token");
}

#[test]
fn a_pasted_bearer_prefix_is_not_doubled_and_debug_hides_the_token() {
    let auth = read(json!({"token": "bearer  s3cret"})).unwrap().unwrap();
    assert!(matches!(&auth, Auth::Header { value, .. } if value == "Bearer s3cret"));
    assert!(!format!("{auth:?}").contains("s3cret"));
}

#[test]
fn a_login_url_is_resolved_against_the_target() {
    for (typed, meant) in [("in", "/app/in"), ("/in", "/in"), ("shop:81/in", "/in")] {
        let auth = read(json!({"login_url": typed, "username": "a", "password": "b"})).unwrap();
        let Some(Auth::Form(login)) = auth else { panic!("not a form login") };
        assert_eq!(login.url.as_str(), format!("http://shop:81{meant}"));
    }
}

#[test]
fn a_refusal_names_the_field() {
    for (fields, field) in [
        (json!({"token": "a", "username": "b"}), "token"),
        (json!({"token": "a\nb"}), "token"),
        (json!({"header_name": "X-Key"}), "header_value"),
        (json!({"header_name": "X Key", "header_value": "a"}), "header_name"),
        (json!({"header_name": "Host", "header_value": "a"}), "header_name"),
        (json!({"login_url": "/in", "username": "a"}), "password"),
        (json!({"login_url": "ftp://a/", "username": "a", "password": "b"}), "login_url"),
    ] {
        assert_eq!(read(fields).unwrap_err().field, field);
    }
}

#[test]
fn an_empty_field_is_refused_by_name_and_the_message_does_not_repeat_it() {
    for (fields, field) in [
        (json!({"token": ""}), "token"),
        (json!({"token": "Bearer "}), "token"),
        (json!({"password": ""}), "password"),
        (json!({"header_name": "X-Key", "header_value": ""}), "header_value"),
        (json!({"login_url": "/in", "username": " ", "password": "b"}), "username"),
    ] {
        let error = read(fields).unwrap_err();
        assert_eq!(error.field, field);
        assert!(error.message.contains("empty") && !error.message.contains(field), "{error}");
    }
}

#[test]
fn a_login_url_may_have_a_port_but_no_other_scheme() {
    let login = |url: &str| read(json!({"login_url": url, "username": "a", "password": "b"}));
    for refused in ["javascript:1", "JavaScript:1/a", "data:80", "tel:555", "file:///in"] {
        assert_eq!(login(refused).unwrap_err().field, "login_url");
    }
    for accepted in ["localhost:3000/login", "sso.shop.test:8443/login", "http://sso:81/"] {
        assert!(login(accepted).is_ok(), "{accepted}");
    }
}
