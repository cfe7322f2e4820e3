//! The inputs for changing and filtering findings.

use async_graphql::{ID, InputObject, MaybeUndefined};
use parapet_platform::findings;
use parapet_scanner::Severity;

/// Changes to a finding. Omitted fields are unchanged.
#[derive(InputObject)]
pub struct FindingChangeInput {
    /// The new status. For a finding from a scan, `FIXED` needs a reason, and a later scan that sees it reopens it.
    status: Option<findings::FindingStatus>,
    /// Required to accept a finding, to close a finding from a scan as fixed, or to change a finding's severity.
    reason: Option<String>,
    /// With `ACCEPTED`: when the finding reopens. An RFC 3339 time, or a date, which means the end of that day (UTC).
    /// If omitted, an earlier end stays. An empty string means no end.
    accepted_until: Option<String>,
    /// Overrides the scanner's severity. Null removes the override.
    severity: MaybeUndefined<Severity>,
    /// A member's e-mail address. Null unassigns the finding.
    assignee: MaybeUndefined<String>,
    /// Replaces the finding's tags.
    tags: Option<Vec<String>>,
    /// Tags to add to the finding.
    add_tags: Option<Vec<String>>,
    /// Tags to remove from the finding.
    remove_tags: Option<Vec<String>>,
    /// Moves it to the application with this id or name. Null takes it out of its application.
    application: MaybeUndefined<String>,
    /// Corrects a finding that was imported or entered. Later imports then leave its details alone.
    details: Option<findings::FindingDetails>,
}

impl From<FindingChangeInput> for findings::FindingChange {
    fn from(input: FindingChangeInput) -> Self {
        Self {
            status: input.status,
            reason: input.reason,
            accepted_until: input.accepted_until,
            severity: input.severity.map_value(parapet_scanner::Severity::from).into(),
            assignee: input.assignee.into(),
            tags: input.tags,
            add_tags: input.add_tags,
            remove_tags: input.remove_tags,
            application: input.application.into(),
            details: input.details,
        }
    }
}

/// Narrows a list of findings.
#[derive(InputObject, Default)]
pub struct FindingFilterInput {
    /// Only findings with this status.
    status: Option<findings::FindingStatus>,
    /// Words that must each appear in the title, the URL, the parameter, the check's id or a CVE id.
    search: Option<String>,
    /// A check's id.
    check: Option<String>,
    /// Only findings on the origin of this URL.
    origin: Option<String>,
    /// Only findings on this host, on any port and with any scheme.
    host: Option<String>,
    /// An e-mail address, `me` or `none`.
    assignee: Option<String>,
    /// Only open findings that are past their due date.
    overdue: Option<bool>,
    /// Only findings from this source. Findings of previews are listed only when this field or `scanId` selects them.
    source: Option<findings::Source>,
    /// Only findings with this tag.
    tag: Option<String>,
    /// Only those of the application with this id or name. `none` selects those in no application.
    application: Option<String>,
    /// Only findings on the saved targets that have this tag.
    target_tag: Option<String>,
    /// Only findings that count against this compliance control, such as `pci-dss/6.2.4`.
    control: Option<String>,
    /// Only findings with this signature, which identifies one vulnerability across hosts.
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
            severity,
            status: self.status,
            search: self.search,
            check: self.check,
            origin: self.origin,
            host: self.host,
            assignee: self.assignee,
            overdue: self.overdue.unwrap_or_default(),
            source: self.source,
            tag: self.tag,
            application: self.application,
            target_tag: self.target_tag,
            control: self.control,
            signature: self.signature,
            found_since: self.found_since,
            found_until: self.found_until,
            fixed_since: self.fixed_since,
            fixed_until: self.fixed_until,
        }
    }
}
