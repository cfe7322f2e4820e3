//! Schedules that run playbooks, and the outcome of each run.

use cynic::Id;

use super::{
    DateTime, IdVariablesFields, PageInfo, PageVariablesFields, PagedVariablesFields,
    account::Permissions,
    coverage::TestedInputs,
    playbooks::{Playbook, PlaybookRef},
    scans::ScanStatus,
    schema,
};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PagedVariables")]
pub struct ScheduledPlaybookQuery {
    pub me: Permissions,
    #[arguments(id: $id)]
    pub playbook: Playbook,
    #[arguments(first: 25, after: $after, playbookId: $id)]
    pub schedules: ScheduleConnection,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PagedVariables")]
pub struct ScheduleQuery {
    pub me: Permissions,
    #[arguments(id: $id)]
    pub schedule: Schedule,
    #[arguments(id: $id, first: 25, after: $after)]
    pub schedule_firings: FiringConnection,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct ScheduleListQuery {
    pub me: Permissions,
    #[arguments(first: 50, after: $after)]
    pub schedules: ScheduleConnection,
}

#[derive(cynic::QueryFragment)]
pub struct ScheduleConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<Schedule>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Schedule {
    pub id: Id,
    pub playbook: PlaybookRef,
    pub target: Option<String>,
    pub cron: String,
    pub time_zone: String,
    pub paused: bool,
    pub next_run_at: Option<DateTime>,
    pub last_firing: Option<Firing>,
    pub version: String,
}

impl Schedule {
    /// Why its last run did not start, if it did not.
    pub fn refusal(&self) -> Option<&str> {
        self.last_firing.as_ref()?.reason.as_deref()
    }
}

#[derive(cynic::QueryFragment)]
pub struct FiringConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<Firing>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Firing {
    pub due_at: DateTime,
    pub scan_id: Option<Id>,
    pub scan_status: Option<ScanStatus>,
    pub scan_reason: Option<String>,
    pub coverage: Option<TestedInputs>,
    pub reason: Option<String>,
}

#[derive(cynic::QueryVariables)]
pub struct CreateScheduleVariables {
    pub input: CreateScheduleInput,
}

#[derive(cynic::InputObject)]
pub struct CreateScheduleInput {
    pub playbook_id: Id,
    pub target: Option<String>,
    pub cron: String,
    pub time_zone: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "CreateScheduleVariables")]
pub struct CreateSchedule {
    #[arguments(input: $input)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub create_schedule: Schedule,
}

#[derive(cynic::QueryVariables)]
pub struct UpdateScheduleVariables {
    pub id: Id,
    pub input: UpdateScheduleInput,
    pub if_version: Option<String>,
}

#[derive(cynic::InputObject, Default)]
pub struct UpdateScheduleInput {
    #[cynic(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    pub cron: Option<String>,
    pub time_zone: Option<String>,
    pub paused: Option<bool>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "UpdateScheduleVariables")]
pub struct UpdateSchedule {
    #[arguments(id: $id, input: $input, ifVersion: $if_version)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub update_schedule: Schedule,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct DeleteSchedule {
    #[arguments(id: $id)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub delete_schedule: Id,
}
