//! A finding and its proof.

use async_graphql::{Context, ID, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_platform::findings::{self, FindingFilter};

use super::{Confidence, ExchangeRole, FindingStatus, Severity, each};
use crate::graphql::{
    Result, caller,
    connection::{Connection, connect},
};

/// A weakness with its proof, as one scan saw it.
#[derive(SimpleObject)]
pub struct Finding {
    /// The same in every scan that sees this weakness.
    id: ID,
    /// The scan that this proof comes from.
    scan_id: ID,
    /// The signature together with the origin.
    fingerprint: String,
    /// Names the check, the URL's shape and the input, and so matches across deployments.
    signature: String,
    /// The id of the check that found it.
    check: String,
    title: String,
    severity: Severity,
    confidence: Confidence,
    cwe: u32,
    method: String,
    url: String,
    parameter: Option<String>,
    evidence: Evidence,
    /// How to fix it.
    remediation: String,
    status: FindingStatus,
    first_seen: DateTime<Utc>,
    last_seen: DateTime<Utc>,
}

/// The exchanges that a finding stands on, with secrets masked.
#[derive(SimpleObject)]
pub struct Evidence {
    /// Why they prove it.
    summary: String,
    exchanges: Vec<Exchange>,
    /// A command that repeats the decisive request.
    curl: String,
}

/// One request and its answer.
#[derive(SimpleObject)]
pub struct Exchange {
    role: ExchangeRole,
    request: String,
    response: String,
    /// The decisive part of `response`.
    highlight: Option<String>,
}

impl From<findings::Finding> for Finding {
    fn from(
        findings::Finding { id, scan_id, weakness, status, first_seen, last_seen }: findings::Finding,
    ) -> Self {
        let parapet_scanner::Evidence { summary, exchanges, curl } = weakness.evidence;
        Self {
            id: id.into(),
            scan_id: scan_id.into(),
            fingerprint: weakness.fingerprint,
            signature: weakness.signature,
            check: weakness.check,
            title: weakness.title,
            severity: weakness.severity.into(),
            confidence: weakness.confidence.into(),
            cwe: weakness.cwe,
            method: weakness.method,
            url: weakness.url,
            parameter: weakness.parameter,
            evidence: Evidence { summary, exchanges: each(exchanges), curl },
            remediation: weakness.remediation,
            status: status.into(),
            first_seen,
            last_seen,
        }
    }
}

impl From<parapet_scanner::Exchange> for Exchange {
    fn from(
        parapet_scanner::Exchange { role, request, response, highlight }: parapet_scanner::Exchange,
    ) -> Self {
        Self { role: role.into(), request, response, highlight }
    }
}

pub async fn list_findings(
    context: &Context<'_>,
    first: Option<i32>,
    after: Option<String>,
    scan_id: Option<ID>,
    severity: Option<Severity>,
) -> Result<Connection<Finding>> {
    let (platform, actor) = caller(context);
    let filter = FindingFilter { scan_id: scan_id.map(String::from), severity: severity.map(Into::into) };
    connect(first, after, |page| async move { findings::list(platform, actor, &filter, &page).await }).await
}
