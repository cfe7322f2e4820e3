//! A user-defined check: a request, and what its response must or must not contain.

use std::collections::BTreeMap;

use reqwest::header::{HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::auth::FRAMING_HEADERS;
use crate::model::Severity;

pub const MAX_CUSTOM_CHECKS: usize = 50;
const METHODS: [&str; 4] = ["GET", "HEAD", "OPTIONS", "POST"];
const MAX_LENGTH: usize = 16 * 1024;

/// A request, and what its response must or must not contain. A rule that is broken twice produces a finding.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CustomCheck {
    /// The title of its finding.
    pub name: String,
    /// `medium` unless given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// `GET` unless given; or `HEAD`, `OPTIONS` or `POST`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// The path and query to request, relative to the target.
    pub path: String,
    /// Headers to send. They are shown in findings, so do not put secrets in them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// The body of a POST.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// Sends the request without the scan's credentials.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub signed_out: bool,
    /// The response's status must be one of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub status: Vec<u16>,
    /// Texts that must all appear in the response's headers or body, ignoring case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub must_contain: Vec<String>,
    /// Texts that must not appear in the response's headers or body.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub must_not_contain: Vec<String>,
    /// How to fix it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remediation: Option<String>,
}

/// What is wrong with one field of a [`CustomCheck`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct CustomCheckError {
    pub field: &'static str,
    pub message: &'static str,
}

impl CustomCheck {
    pub(crate) fn verb(&self) -> String {
        self.method.as_deref().unwrap_or("GET").trim().to_ascii_uppercase()
    }

    pub(crate) fn url(&self, target: &super::Target) -> Option<url::Url> {
        target.url().join(self.path.trim()).ok()
    }

    /// Clears fields that hold their default, so that checks compare equal whether or not a form filled those in.
    pub(crate) fn without_defaults(&self) -> Self {
        Self {
            severity: self.severity.filter(|severity| *severity != Severity::Medium),
            method: Some(self.verb()).filter(|method| method != "GET"),
            ..self.clone()
        }
    }

    /// Empty if the check is valid.
    pub fn problems(&self) -> Vec<CustomCheckError> {
        let is_line = |text: &str, max_length: usize| {
            !text.trim().is_empty() && text.len() <= max_length && !text.contains(char::is_control)
        };
        let are_texts = |texts: &[String]| {
            texts.len() <= 20 && texts.iter().all(|text| !text.trim().is_empty() && text.len() <= 1000)
        };
        let is_header = |(name, value): (&String, &String)| {
            HeaderName::try_from(name.trim()).is_ok_and(|name| !FRAMING_HEADERS.contains(&name.as_str()))
                && HeaderValue::try_from(value.trim()).is_ok_and(|value| value.len() <= MAX_LENGTH)
        };
        let path = self.path.trim();
        let is_path = is_line(path, 2000)
            && url::Url::parse(path).is_err()
            && !path.replace('\\', "/").starts_with("//");
        let has_rule = self.status.len() + self.must_contain.len() + self.must_not_contain.len() > 0;
        let texts = "It can have up to 20 texts, each of 1 to 1,000 characters.";
        let rules = [
            ("name", is_line(&self.name, 200), "It must be one line of at most 200 characters."),
            ("method", METHODS.contains(&self.verb().as_str()), "It must be GET, HEAD, OPTIONS or POST."),
            ("path", is_path, "It must be a path on the target, such as /admin, with no host."),
            (
                "headers",
                self.headers.len() <= 20 && self.headers.iter().all(is_header),
                "There can be up to 20, each a valid HTTP header. Framing headers such as Host are not allowed.",
            ),
            (
                "body",
                self.body.as_ref().is_none_or(|body| self.verb() == "POST" && body.len() <= MAX_LENGTH),
                "Only a POST can have a body, of at most 16 KiB.",
            ),
            (
                "status",
                self.status.iter().all(|code| (100..600).contains(code)),
                "Each must be from 100 to 599.",
            ),
            ("must_contain", are_texts(&self.must_contain), texts),
            ("must_not_contain", are_texts(&self.must_not_contain), texts),
            (
                "must_contain",
                has_rule,
                "Give this, must_not_contain or status, or the check could never fail.",
            ),
            (
                "remediation",
                self.remediation.as_ref().is_none_or(|text| text.len() <= 2000),
                "It is longer than 2,000 characters.",
            ),
        ];
        rules
            .into_iter()
            .filter(|(_, holds, _)| !holds)
            .map(|(field, _, message)| CustomCheckError { field, message })
            .collect()
    }
}
