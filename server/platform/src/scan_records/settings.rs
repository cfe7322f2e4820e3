//! What narrows or widens a scan, beyond its target and depth.

use std::time::Duration;

use parapet_scanner::{CustomCheck, Expectations, PathRules, Plan, Writes};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, Result, input, targets::given_values};

/// What narrows or widens a scan.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ScanSettings {
    /// The ids of the only checks to run. Null for all that the depth has.
    pub checks: Option<Vec<String>>,
    /// What a scan may write. Null for the target's setting, or else `create`.
    pub writes: Option<Writes>,
    /// Patterns of all that is scanned. Empty for the target's, or else everything.
    pub include: Vec<String>,
    /// Patterns of what is never requested or probed, besides the target's.
    pub exclude: Vec<String>,
    /// Values for the parameters of operations, such as `owner=alice`, over the target's.
    #[serde(default)]
    #[schema(required)]
    pub values: Vec<String>,
    /// The most requests a second. Null for the operator's ceiling, which it can only lower.
    pub max_rps: Option<u32>,
    /// The minutes after which a scan ends as incomplete. Null for 30.
    pub time_budget_minutes: Option<u32>,
    /// Whether links, forms and operations that change or delete things are used too.
    pub allow_destructive: bool,
    /// The playbook's own checks.
    pub custom_checks: Vec<CustomCheck>,
    /// What a scan must achieve. Null for what its target expects.
    #[serde(default)]
    #[schema(required)]
    pub expect: Option<Expectations>,
}

impl ScanSettings {
    pub fn apply(&self, plan: &mut Plan) -> Result<()> {
        self.check()?;
        plan.paths = PathRules::new(&self.include, &self.exclude)?;
        plan.values = given_values(&self.values)?;
        plan.writes = self.writes.unwrap_or_default();
        plan.checks.clone_from(&self.checks);
        plan.max_rps = self.max_rps;
        plan.allow_destructive = self.allow_destructive;
        plan.custom_checks.clone_from(&self.custom_checks);
        plan.expect = self.expect.clone().unwrap_or_default();
        if let Some(minutes) = self.time_budget_minutes {
            plan.limits.duration = Duration::from_secs(60 * u64::from(minutes));
        }
        Ok(())
    }

    /// Lays a request's own settings over a playbook's. Exclusions add up, since each keeps something from harm.
    pub fn overlay(
        &mut self,
        writes: Option<Writes>,
        include: Option<Vec<String>>,
        exclude: Option<Vec<String>>,
    ) {
        self.writes = writes.or(self.writes);
        if let Some(include) = include.filter(|patterns| !patterns.is_empty()) {
            self.include = input::patterns(&include);
        }
        self.exclude.extend(input::patterns(&exclude.unwrap_or_default()));
    }

    pub fn check(&self) -> Result<()> {
        if self.writes == Some(Writes::None) && self.allow_destructive {
            return Err(Error::invalid(
                "writes",
                "none contradicts allow_destructive. Leave one of them out.",
            ));
        }
        PathRules::new(&self.include, &self.exclude)?;
        given_values(&self.values).map(drop)
    }

    /// A request's own values count before a playbook's.
    pub fn add_values(&mut self, values: Option<Vec<String>>) {
        self.values.extend(input::patterns(&values.unwrap_or_default()));
    }
}
