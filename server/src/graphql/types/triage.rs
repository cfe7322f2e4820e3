//! Decisions on findings, their history, retests, and the difference between two scans.

use async_graphql::{Enum, ID, InputObject, MaybeUndefined, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_platform::{findings, scans};

use super::{Finding, FindingSource, FindingStatus, Severity, each};

/// What to change. A field that is left out stays as it is.
#[derive(InputObject)]
pub struct FindingChangeInput {
    /// `FIXED` needs a reason for a scan's own finding, which opens again if a scan sees it.
    status: Option<FindingStatus>,
    /// Needed to accept a finding, to close a scan's own as fixed, or to change its severity.
    reason: Option<String>,
    /// With `ACCEPTED`: when it is open again. An RFC 3339 time, or a date that holds to its end (UTC).
    accepted_until: Option<String>,
    /// Overrides the scanner's severity. Null gives it back.
    severity: MaybeUndefined<Severity>,
    /// A member's e-mail address. Null assigns it to nobody.
    assignee: MaybeUndefined<String>,
    /// In place of the tags that it has.
    tags: Option<Vec<String>>,
    /// Beside the tags that it has.
    add_tags: Option<Vec<String>>,
}

impl From<FindingChangeInput> for findings::FindingChange {
    fn from(input: FindingChangeInput) -> Self {
        Self {
            status: input.status.map(Into::into),
            reason: input.reason,
            accepted_until: input.accepted_until,
            severity: input.severity.map_value(parapet_scanner::Severity::from).into(),
            assignee: input.assignee.into(),
            tags: input.tags,
            add_tags: input.add_tags,
        }
    }
}

/// Narrows a list of findings.
#[derive(InputObject, Default)]
pub struct FindingFilterInput {
    /// Only findings with this status.
    status: Option<FindingStatus>,
    /// Words that must each stand in the title, the URL, the parameter or the check's id.
    search: Option<String>,
    /// A check's id.
    check: Option<String>,
    /// A URL, of which only the origin counts.
    origin: Option<String>,
    /// An e-mail address, `me` or `none`.
    assignee: Option<String>,
    /// Only open findings that are past their due date.
    overdue: Option<bool>,
    /// The findings of previews are listed only when this or a scan asks for them.
    source: Option<FindingSource>,
    /// Only findings with this tag.
    tag: Option<String>,
    /// Only the issues of this control, such as `pci-dss/6.2.4`.
    control: Option<String>,
    /// One weakness, on whatever host.
    signature: Option<String>,
    /// Only findings first seen at or after this RFC 3339 time, or on or after this date (UTC).
    found_since: Option<String>,
    /// Only findings first seen before this time, or by the end of this date.
    found_until: Option<String>,
    /// Only fixed findings that were fixed at or after this time, or on or after this date.
    fixed_since: Option<String>,
    /// Only fixed findings that were fixed before this time, or by the end of this date.
    fixed_until: Option<String>,
}

impl FindingFilterInput {
    pub fn within(self, scan_id: Option<ID>, severity: Option<Severity>) -> findings::FindingFilter {
        findings::FindingFilter {
            scan_id: scan_id.map(String::from),
            severity: severity.map(Into::into),
            status: self.status.map(Into::into),
            search: self.search,
            check: self.check,
            origin: self.origin,
            assignee: self.assignee,
            overdue: self.overdue.unwrap_or_default(),
            source: self.source.map(Into::into),
            tag: self.tag,
            control: self.control,
            signature: self.signature,
            found_since: self.found_since,
            found_until: self.found_until,
            fixed_since: self.fixed_since,
            fixed_until: self.fixed_until,
        }
    }
}

/// What happened to a finding.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "findings::HistoryKind")]
pub enum HistoryKind {
    /// A scan saw it for the first time, or someone brought it in from the source in `value`.
    Found,
    /// A scan or a retest reached it and found it gone.
    Fixed,
    /// A scan saw it again after it was fixed.
    Reopened,
    /// Its acceptance ran out, and it is open again.
    AcceptanceExpired,
    /// Someone set its status to `value`.
    StatusChanged,
    /// Someone set its severity to `value`, or with none gave it back to the scanner.
    SeverityChanged,
    /// Someone assigned it to `value`, or with none to nobody.
    Assigned,
    /// Someone set its tags to those in `value`.
    Tagged,
    /// Someone wrote `note`.
    Commented,
}

/// One entry of a finding's history.
#[derive(SimpleObject)]
pub struct HistoryEntry {
    /// When it happened.
    at: DateTime<Utc>,
    /// What happened. It says what `value` and `note` hold.
    kind: HistoryKind,
    /// The person or key. Null for Parapet itself.
    actor: Option<String>,
    /// The scan, which may since have been deleted.
    scan_id: Option<ID>,
    /// The new status, severity, assignee or tags, or the source that it was brought in from.
    value: Option<String>,
    /// The reason, or the comment.
    note: Option<String>,
}

impl From<findings::HistoryEntry> for HistoryEntry {
    fn from(
        findings::HistoryEntry { at, kind, actor, scan_id, value, note }: findings::HistoryEntry,
    ) -> Self {
        Self { at, kind: kind.into(), actor, scan_id: scan_id.map(Into::into), value, note }
    }
}

/// What a retest showed.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "scans::RetestOutcome")]
pub enum RetestOutcome {
    /// It reached the spot, and the weakness is gone.
    Fixed,
    /// The experiment still shows it.
    StillPresent,
    /// It did not reach the spot, so nothing changes.
    Inconclusive,
}

/// The result of a retest.
#[derive(SimpleObject)]
pub struct Retest {
    /// Whether the weakness is gone, is still there, or could not be reached.
    outcome: RetestOutcome,
    /// Why it was inconclusive, or what was removed to fix it.
    reason: Option<String>,
    /// The scan that carried it out.
    scan_id: ID,
    /// How many requests the target was sent.
    requests: u32,
    /// The finding as it now stands.
    finding: Finding,
}

impl From<scans::Retest> for Retest {
    fn from(scans::Retest { outcome, reason, scan_id, requests, finding }: scans::Retest) -> Self {
        Self { outcome: outcome.into(), reason, scan_id: scan_id.into(), requests, finding: finding.into() }
    }
}

/// The days allowed for a fix, by severity, and who may accept a risk.
#[derive(SimpleObject, InputObject)]
#[graphql(input_name = "TriagePolicyInput")]
pub struct TriagePolicy {
    /// The days to fix a critical finding, from when it was first seen or last reopened.
    critical_days: i32,
    /// The days to fix a finding of high severity.
    high_days: i32,
    /// The days to fix a finding of medium severity.
    medium_days: i32,
    /// The days to fix a finding of low severity.
    low_days: i32,
    /// Whether only admins may accept a risk. It does not restrict false positives or overrides.
    only_admins_accept: bool,
}

impl From<findings::TriagePolicy> for TriagePolicy {
    fn from(policy: findings::TriagePolicy) -> Self {
        let findings::TriagePolicy { critical_days, high_days, medium_days, low_days, only_admins_accept } =
            policy;
        Self { critical_days, high_days, medium_days, low_days, only_admins_accept }
    }
}

impl From<TriagePolicy> for findings::TriagePolicy {
    fn from(
        TriagePolicy { critical_days, high_days, medium_days, low_days, only_admins_accept }: TriagePolicy,
    ) -> Self {
        Self { critical_days, high_days, medium_days, low_days, only_admins_accept }
    }
}

/// How a scan's findings differ from those of a base scan. Each list has the most severe first.
#[derive(SimpleObject)]
pub struct ScanDiff {
    /// The scan that is compared.
    scan_id: ID,
    /// The scan that it is compared with.
    base_id: ID,
    /// Only in this scan.
    #[graphql(name = "new")]
    added: Vec<Finding>,
    /// Only in the base, and this scan reached the spot.
    fixed: Vec<Finding>,
    /// In both.
    unchanged: Vec<Finding>,
    /// Only in the base, but this scan did not reach the spot.
    not_retested: Vec<Finding>,
}

impl From<scans::ScanDiff> for ScanDiff {
    fn from(diff: scans::ScanDiff) -> Self {
        Self {
            scan_id: diff.scan_id.into(),
            base_id: diff.base_id.into(),
            added: each(diff.new),
            fixed: each(diff.fixed),
            unchanged: each(diff.unchanged),
            not_retested: each(diff.not_retested),
        }
    }
}
