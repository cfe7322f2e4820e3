//! The catalogue of checks, read from the scanner's registry. It is the same for every organisation.

use async_graphql::{ID, SimpleObject};
use parapet_reports::compliance::owasp_category;
use parapet_scanner::{CHECKS, Depth, Family};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Actor, Error, Page, PageRequest, Result, actor::Action, input};

/// A kind of vulnerability that scans look for.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Check {
    /// The check's id, as used in findings and the coverage ledger.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: String,
    /// What it looks for, in a few words.
    pub name: String,
    /// The group of checks that it is listed under.
    pub family: Family,
    /// The vulnerability's number in the Common Weakness Enumeration.
    pub cwe: u32,
    /// The category of the OWASP Top 10 that its CWE belongs to, such as `A05:2025`.
    pub owasp: Vec<String>,
    /// What the vulnerability is, and why it matters.
    pub description: String,
    /// How to fix what it finds.
    pub remediation: String,
    /// An example fix, as code or configuration.
    pub example: String,
    /// The lowest scan depth at which it runs.
    pub depth: Depth,
    /// The maximum number of requests that a full scan sends for one input, endpoint or directory that is not
    /// vulnerable.
    pub budget: u32,
}

fn describe(check: &parapet_scanner::Check) -> Check {
    Check {
        id: check.id.to_owned(),
        name: check.name.to_owned(),
        family: check.family,
        cwe: check.cwe,
        owasp: owasp_category(check.cwe).into_iter().map(String::from).collect(),
        description: check.description.to_owned(),
        remediation: check.remediation.to_owned(),
        example: check.example.join("\n"),
        depth: check.depth,
        budget: check.budget,
    }
}

/// Lists the checks in the order in which they run.
pub fn list(actor: &Actor, page: &PageRequest) -> Result<Page<Check>> {
    actor.require(Action::ReadScans)?;
    let window = page.window::<String>()?;
    let start = match window.after.as_deref() {
        Some(last) => {
            let place = CHECKS.iter().position(|check| check.id == last);
            place.ok_or_else(|| Error::invalid("cursor", "did not come from this list."))? + 1
        }
        None => 0,
    };
    window.set_total(CHECKS.len());
    let rest: Vec<Check> = CHECKS.iter().skip(start).map(describe).collect();
    window.page(rest, |check| Ok((check.id.clone(), check)))
}

pub fn get(actor: &Actor, id: &str) -> Result<Check> {
    actor.require(Action::ReadScans)?;
    let found = CHECKS.iter().find(|check| check.id.eq_ignore_ascii_case(input::trim(id)));
    found.map(describe).ok_or(Error::NotFound("check"))
}
