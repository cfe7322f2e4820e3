//! What narrows or widens a scan, beyond its target and depth.

use std::time::Duration;

use parapet_scanner::{CustomCheck, PathRules, Plan};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, Result};

/// What narrows or widens a scan.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ScanSettings {
    /// The ids of the only checks to run. Null for all that the depth has.
    pub checks: Option<Vec<String>>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub max_rps: Option<u32>,
    pub time_budget_minutes: Option<u32>,
    pub allow_destructive: bool,
    pub custom_checks: Vec<CustomCheck>,
}

impl ScanSettings {
    pub fn apply(&self, plan: &mut Plan) -> Result<()> {
        plan.paths = self.paths()?;
        plan.checks.clone_from(&self.checks);
        plan.max_rps = self.max_rps;
        plan.allow_destructive = self.allow_destructive;
        plan.custom_checks.clone_from(&self.custom_checks);
        if let Some(minutes) = self.time_budget_minutes {
            plan.limits.duration = Duration::from_secs(60 * u64::from(minutes));
        }
        Ok(())
    }

    pub(crate) fn paths(&self) -> Result<PathRules> {
        PathRules::new(&self.include, &self.exclude)
            .map_err(|error| Error::invalid(error.field, error.message))
    }
}
