//! A playbook's own checks.

use async_graphql::{InputObject, SimpleObject};

use super::{
    Severity,
    headers::{Header, HeaderInput, by_name},
};

/// A request, and what its answer must or must not hold.
#[derive(SimpleObject)]
pub struct CustomCheck {
    name: String,
    severity: Option<Severity>,
    method: Option<String>,
    path: String,
    headers: Vec<Header>,
    body: Option<String>,
    signed_out: bool,
    status: Vec<u16>,
    must_contain: Vec<String>,
    must_not_contain: Vec<String>,
    remediation: Option<String>,
}

impl From<parapet_scanner::CustomCheck> for CustomCheck {
    fn from(it: parapet_scanner::CustomCheck) -> Self {
        Self {
            name: it.name,
            severity: it.severity.map(Into::into),
            method: it.method,
            path: it.path,
            headers: it.headers.into_iter().map(|(name, value)| Header { name, value }).collect(),
            body: it.body,
            signed_out: it.signed_out,
            status: it.status,
            must_contain: it.must_contain,
            must_not_contain: it.must_not_contain,
            remediation: it.remediation,
        }
    }
}

/// A request, and what its answer must or must not hold.
#[derive(InputObject)]
pub struct CustomCheckInput {
    /// The title of its finding.
    name: String,
    /// `MEDIUM` unless given.
    severity: Option<Severity>,
    /// `GET` unless given; or `HEAD`, `OPTIONS` or `POST`.
    method: Option<String>,
    path: String,
    headers: Option<Vec<HeaderInput>>,
    body: Option<String>,
    signed_out: Option<bool>,
    /// The answer's status must be one of these.
    status: Option<Vec<u16>>,
    must_contain: Option<Vec<String>>,
    must_not_contain: Option<Vec<String>>,
    remediation: Option<String>,
}

impl From<CustomCheckInput> for parapet_scanner::CustomCheck {
    fn from(input: CustomCheckInput) -> Self {
        Self {
            name: input.name,
            severity: input.severity.map(Into::into),
            method: input.method,
            path: input.path,
            headers: by_name(input.headers.unwrap_or_default()),
            body: input.body,
            signed_out: input.signed_out.unwrap_or_default(),
            status: input.status.unwrap_or_default(),
            must_contain: input.must_contain.unwrap_or_default(),
            must_not_contain: input.must_not_contain.unwrap_or_default(),
            remediation: input.remediation,
        }
    }
}
