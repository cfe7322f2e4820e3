//! Who is acting, for which organisation, and what they may do.

use std::{fmt, hash::Hash};

use async_graphql::Enum;
use parapet_entity::{ApplicationScope, Tenant};
use parapet_values::word_enum;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Error, Result, plans::Plan};

pub use parapet_entity::user::Role;

// An `OrgId` may come from the caller, so it grants no access. Queries are scoped by a `Tenant`.
/// An organisation's number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(transparent)]
pub struct OrgId(pub i64);

impl From<Tenant> for OrgId {
    fn from(tenant: Tenant) -> Self {
        Self(tenant.number())
    }
}

impl fmt::Display for OrgId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

word_enum! {
    /// What an API key may do.
    #[derive(Enum)]
    pub enum Scope {
        /// Start scans, and read the verdicts of the scans that this key started.
        ScanRun = "scan:run",
        /// Read scans and findings.
        ScanRead = "scan:read",
        /// Triage, import and enter findings.
        FindingsWrite = "findings:write",
        /// Read reports.
        ReportsRead = "reports:read",
        /// Read the overview, applications, targets, the attack surface, intelligence, compliance and schedules.
        PostureRead = "posture:read",
    }
}

/// Proof that a credential was checked. Only [`crate::auth`] makes one.
#[derive(Debug, Clone)]
pub struct Actor {
    pub(crate) org: Tenant,
    pub(crate) plan: Plan,
    /// The id of the user, API key, schedule or trigger.
    pub(crate) id: Uuid,
    pub(crate) principal: Principal,
    /// The applications that it can see and act on.
    pub(crate) scope: ApplicationScope,
}

#[derive(Debug, Clone)]
pub(crate) enum Principal {
    User {
        email: String,
        role: Role,
        access_jti: Uuid,
        login_id: Uuid,
    },
    Key {
        name: String,
        scopes: Vec<Scope>,
    },
    /// It may start scans, and nothing else.
    Schedule,
    /// A trigger may start scans, triage findings and add targets.
    Trigger {
        name: String,
    },
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Action {
    ReadOrganisation,
    /// Read the overview, applications, intelligence and compliance.
    ReadPosture,
    ManageApplications,
    /// This and `ManageTargets` also cover domains and their assets.
    ReadTargets,
    ManageTargets,
    ReadPlaybooks,
    ReadSchedules,
    /// This also covers schedules.
    ManagePlaybooks,
    ReadTriggers,
    ManageTriggers,
    SetGatePolicy,
    ReadReports,
    ReadScans,
    RunScans,
    DeleteScans,
    AcceptReach,
    Triage,
    ManageTriageRules,
    ScheduleReports,
    SetTriagePolicy,
    ManageKeys,
    ManageMembers,
    /// Read the audit log and the export.
    ReadAuditData,
}

impl Action {
    /// The lowest role that allows the action, and the scope that allows it (`None` if no API key may perform it).
    fn requirements(self) -> (Role, Option<Scope>) {
        match self {
            Self::ReadOrganisation => (Role::Viewer, None),
            Self::ReadReports => (Role::Viewer, Some(Scope::ReportsRead)),
            Self::ReadPosture | Self::ReadTargets | Self::ReadSchedules => {
                (Role::Viewer, Some(Scope::PostureRead))
            }
            Self::ReadPlaybooks | Self::ReadTriggers => (Role::Viewer, None),
            Self::ManageApplications
            | Self::ManageTriageRules
            | Self::ScheduleReports
            | Self::ManageTargets
            | Self::ManagePlaybooks
            | Self::ManageTriggers => (Role::Analyst, None),
            Self::ReadScans => (Role::Viewer, Some(Scope::ScanRead)),
            Self::RunScans => (Role::Analyst, Some(Scope::ScanRun)),
            Self::DeleteScans => (Role::Analyst, None),
            // Not open to API keys, because a pipeline could then make its own failed build pass.
            Self::AcceptReach => (Role::Analyst, None),
            Self::Triage => (Role::Analyst, Some(Scope::FindingsWrite)),
            Self::ManageKeys
            | Self::ManageMembers
            | Self::ReadAuditData
            | Self::SetTriagePolicy
            | Self::SetGatePolicy => (Role::Admin, None),
        }
    }
}

impl Actor {
    pub fn org(&self) -> OrgId {
        self.org.into()
    }

    /// The actor's name in the audit log and in a finding's history.
    pub(crate) fn name(&self) -> String {
        match &self.principal {
            Principal::User { email, .. } => email.clone(),
            Principal::Key { name, .. } => format!("API key {name}"),
            Principal::Schedule => "Schedule".to_owned(),
            Principal::Trigger { name } => format!("Trigger {name}"),
        }
    }

    pub(crate) fn require(&self, action: Action) -> Result<()> {
        match (&self.principal, action.requirements()) {
            (Principal::User { role, .. }, (min_role, _)) if *role >= min_role => Ok(()),
            (Principal::User { .. }, (min_role, _)) => Err(Error::RoleNeeded(min_role)),
            (Principal::Key { scopes, .. }, (_, Some(scope))) if scopes.contains(&scope) => Ok(()),
            (Principal::Key { .. }, (_, Some(scope))) => Err(Error::ScopeNeeded(scope)),
            (Principal::Schedule, _) if matches!(action, Action::RunScans) => Ok(()),
            (Principal::Trigger { .. }, _)
                if matches!(action, Action::RunScans | Action::Triage | Action::ManageTargets) =>
            {
                Ok(())
            }
            (Principal::Key { .. }, (_, None)) | (Principal::Schedule | Principal::Trigger { .. }, _) => {
                Err(Error::UserNeeded)
            }
        }
    }

    /// For what concerns the whole organisation, or would widen an application.
    pub(crate) fn require_all_applications(&self) -> Result<()> {
        if self.scope.is_limited() { Err(Error::AllApplicationsNeeded) } else { Ok(()) }
    }

    /// Like [`Self::require`], for a request that names an organisation. Any organisation other than the actor's is
    /// reported as not found.
    pub(crate) fn require_in(&self, org: OrgId, action: Action) -> Result<Tenant> {
        if org != self.org() {
            return Err(Error::NotFound("organisation"));
        }
        self.require(action)?;
        Ok(self.org)
    }
}
