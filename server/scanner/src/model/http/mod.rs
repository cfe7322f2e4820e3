//! Requests and responses, and their analysis. Nothing here sends a request.

pub(crate) mod cookies;
pub(crate) mod decoded;
pub(crate) mod json;
mod request;
mod response;
pub(crate) mod retry_after;
mod scope;
mod secrets;
pub(crate) mod url_tokens;

pub(crate) use request::{
    ACCEPT_JSON, Identity, Purpose, Request, WebSocketSetup, as_requested, overriding_method,
};
pub use response::CertificateFault;
pub(crate) use response::{Response, SentCredentials, Truncation};
pub(crate) use scope::Scope;
pub(crate) use secrets::{MASK, Secrets};
