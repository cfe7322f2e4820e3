//! What a scan tested, and what it is expected to.

use async_graphql::{Enum, InputObject, SimpleObject};

use super::{CoverageStatus, LeftAlone, each};

/// The totals of a scan's coverage ledger, once the scan has ended.
#[derive(SimpleObject)]
pub struct CoverageSummary {
    /// Distinct methods and URL shapes found.
    endpoints: u32,
    /// Inputs found, whether or not they could be probed.
    inputs: u32,
    /// Of those, how many the application processed while every probe ran. Null where that was not counted.
    inputs_tested: Option<u32>,
    /// The other inputs by cause, the commonest first.
    untested: Vec<UntestedInputs>,
    /// Ledger entries that reached a verdict.
    tested: u32,
    /// Ledger entries that were left out.
    skipped: u32,
    /// Ledger entries without a verdict.
    failed: u32,
    /// Ledger entries that the scan never came to.
    pending: u32,
    /// How many requests the target was sent.
    requests: u32,
    /// Links, forms and operations that the write policy kept the scan from using.
    left_alone: LeftAlone,
    /// What is new since the last comparable scan. Null if there was none, or this one did not see the whole site.
    additions: Option<Additions>,
}

/// What a scan found that the last comparable one did not.
#[derive(SimpleObject)]
pub struct Additions {
    /// How many methods and routes are new.
    endpoints: u32,
    /// How many inputs are new.
    inputs: u32,
    /// Up to ten of them, inputs first, such as `GET /orders query:sort`.
    examples: Vec<String>,
    /// The same in a sentence.
    sentence: String,
}

impl From<parapet_scanner::Additions> for Additions {
    fn from(it: parapet_scanner::Additions) -> Self {
        Self { sentence: it.sentence(), endpoints: it.endpoints, inputs: it.inputs, examples: it.examples }
    }
}

impl From<parapet_scanner::CoverageSummary> for CoverageSummary {
    fn from(it: parapet_scanner::CoverageSummary) -> Self {
        Self {
            endpoints: it.endpoints,
            inputs: it.inputs,
            inputs_tested: it.inputs_tested,
            untested: each(it.untested),
            tested: it.tested,
            skipped: it.skipped,
            failed: it.failed,
            pending: it.pending,
            requests: it.requests,
            left_alone: it.left_alone.into(),
            additions: it.additions.map(Into::into),
        }
    }
}

/// The inputs that one cause kept from being tested.
#[derive(SimpleObject)]
pub struct UntestedInputs {
    /// The cause's stable name, such as `edits`.
    cause: String,
    /// How many there are.
    inputs: u32,
    /// The cause, as a sentence.
    reason: String,
    /// What would have them tested.
    advice: String,
}

impl From<parapet_scanner::UntestedInputs> for UntestedInputs {
    fn from(it: parapet_scanner::UntestedInputs) -> Self {
        Self { cause: it.cause.to_string(), inputs: it.inputs, reason: it.reason, advice: it.advice }
    }
}

/// How what a scan reached compares with what the last comparable one did.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_reports::ReachStatus")]
pub enum ReachStatus {
    /// About as much, or it is the first.
    Normal,
    /// Far less, or it may not have got into the application. That alone makes it incomplete, and can be accepted.
    Short,
    /// It was short, and someone has accepted that as the new normal.
    Accepted,
}

/// What a scan must achieve. One that does not is `INCOMPLETE`.
#[derive(SimpleObject, InputObject)]
#[graphql(input_name = "ExpectationsInput")]
pub struct Expectations {
    /// The path of a page that shows whether the login holds. It needs `signedInText`.
    signed_in_page: Option<String>,
    /// A text that this page has only for the signed-in user.
    signed_in_text: Option<String>,
    /// Up to 100 patterns, each of which must match something that was tested.
    #[graphql(default)]
    tested_paths: Vec<String>,
    /// The least percentage of the inputs that must be tested.
    min_tested_percent: Option<u32>,
}

impl From<parapet_scanner::Expectations> for Expectations {
    fn from(it: parapet_scanner::Expectations) -> Self {
        let parapet_scanner::Expectations {
            signed_in_page,
            signed_in_text,
            tested_paths,
            min_tested_percent,
        } = it;
        Self { signed_in_page, signed_in_text, tested_paths, min_tested_percent }
    }
}

impl From<Expectations> for parapet_scanner::Expectations {
    fn from(
        Expectations { signed_in_page, signed_in_text, tested_paths, min_tested_percent }: Expectations,
    ) -> Self {
        Self { signed_in_page, signed_in_text, tested_paths, min_tested_percent }
    }
}

/// One line of a scan's coverage ledger.
#[derive(SimpleObject)]
pub struct CoverageEntry {
    /// The method and the URL's shape.
    endpoint: String,
    /// The input, such as `query:q`. Null when the check concerns the whole endpoint.
    input: Option<String>,
    /// A check's id, or `crawl` for fetching the endpoint.
    check: String,
    /// Whether the check reached a verdict here.
    status: CoverageStatus,
    /// Why it was skipped, or failed.
    reason: Option<String>,
}

impl From<parapet_scanner::CoverageEntry> for CoverageEntry {
    fn from(entry: parapet_scanner::CoverageEntry) -> Self {
        let parapet_scanner::CoverageEntry { endpoint, input, check, status, reason } = entry;
        Self { endpoint, input, check, status: status.into(), reason }
    }
}
