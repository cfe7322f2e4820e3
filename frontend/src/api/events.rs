//! The subscription to a scan's events.

use cynic::Id;

use super::{findings::FindingRow, schema};

#[derive(cynic::QueryVariables)]
pub struct EventVariables {
    pub scan_id: Id,
    pub after: Option<Id>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Subscription", variables = "EventVariables")]
pub struct ScanEvents {
    #[arguments(scanId: $scan_id, after: $after)]
    pub scan_events: ScanEvent,
}

#[derive(cynic::InlineFragments)]
pub enum ScanEvent {
    Started(ScanStarted),
    Tool(ToolStatus),
    Findings(FindingsFound),
    Completed(ScanCompleted),
    /// A kind that a newer server has added.
    #[cynic(fallback)]
    Other(OtherEvent),
}

impl ScanEvent {
    /// The event's position in the log, from which a new subscription can resume.
    pub fn id(&self) -> &Id {
        match self {
            Self::Started(ScanStarted { id, .. })
            | Self::Tool(ToolStatus { id, .. })
            | Self::Findings(FindingsFound { id, .. })
            | Self::Completed(ScanCompleted { id })
            | Self::Other(OtherEvent { id }) => id,
        }
    }
}

#[derive(cynic::QueryFragment)]
pub struct ScanStarted {
    pub id: Id,
    pub phases: Vec<String>,
}

#[derive(cynic::QueryFragment)]
pub struct ToolStatus {
    pub id: Id,
    pub tool: String,
    pub status: ToolState,
    pub progress: f64,
    pub message: String,
    pub scan_progress: Option<f64>,
    pub seconds_left: Option<i32>,
}

#[derive(cynic::QueryFragment)]
pub struct FindingsFound {
    pub id: Id,
    pub findings: Vec<FindingRow>,
}

#[derive(cynic::QueryFragment)]
pub struct ScanCompleted {
    pub id: Id,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "ScanEvent")]
pub struct OtherEvent {
    pub id: Id,
}

#[derive(cynic::Enum, Clone, Copy, Debug, PartialEq)]
pub enum ToolState {
    Running,
    Completed,
    Skipped,
    Failed,
}
