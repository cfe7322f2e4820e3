//! Where a scan came from.

use async_graphql::{ID, SimpleObject};
use parapet_platform::scan_records;

/// Where a scan came from.
#[derive(SimpleObject)]
pub struct Provenance {
    /// The playbook that it ran, which may since have been changed or deleted.
    playbook: Option<PlaybookRef>,
    /// The schedule that started it.
    schedule_id: Option<ID>,
    /// The rule that started it.
    trigger_id: Option<ID>,
    /// The commit that the CI gate was told of.
    commit: Option<String>,
    /// The branch that the CI gate was told of.
    branch: Option<String>,
    /// The description that it was given.
    description: Option<DescriptionSummary>,
    /// How many further users it was given, to compare their access.
    other_user_count: usize,
}

impl From<scan_records::Provenance> for Provenance {
    fn from(it: scan_records::Provenance) -> Self {
        Self {
            playbook: it.playbook.map(Into::into),
            schedule_id: it.schedule_id.map(Into::into),
            trigger_id: it.trigger_id.map(Into::into),
            commit: it.commit,
            branch: it.branch,
            other_user_count: it.other_user_count,
            description: it.description.map(Into::into),
        }
    }
}

/// Names a playbook.
#[derive(SimpleObject)]
pub struct PlaybookRef {
    /// The playbook's id. That of a built-in one is a word, such as `production`.
    id: ID,
    /// The playbook's name for people to read.
    name: String,
}

impl From<scan_records::PlaybookRef> for PlaybookRef {
    fn from(it: scan_records::PlaybookRef) -> Self {
        Self { id: it.id.into(), name: it.name }
    }
}

/// What a description is of.
#[derive(SimpleObject)]
pub struct DescriptionSummary {
    /// The name that the description gives the API.
    title: String,
    /// Such as `OpenAPI 3.1.0`, `Swagger 2.0`, `HAR` or `GraphQL`.
    format: String,
    /// How many operations it describes.
    operation_count: usize,
}

impl From<scan_records::DescriptionSummary> for DescriptionSummary {
    fn from(it: scan_records::DescriptionSummary) -> Self {
        Self { title: it.title, format: it.format, operation_count: it.operation_count }
    }
}
