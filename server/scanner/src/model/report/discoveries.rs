//! What a scan came across that matters beyond it: other hosts, and the calls that an application really takes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// Endpoints are written as a method and a URL, whose variable parts are in braces.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Discoveries {
    /// Hosts that pages point to. None was contacted.
    pub hosts: BTreeSet<String>,
    /// Endpoints that answer with JSON, that a script calls, or that a recording holds.
    pub calls: BTreeSet<String>,
    /// The title of the OpenAPI description that the scan had or found.
    pub description: String,
    /// Its operations.
    pub described: BTreeSet<String>,
}
