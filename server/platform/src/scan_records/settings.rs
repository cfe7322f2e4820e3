//! A scan's settings other than its target and depth.

use std::time::Duration;

use parapet_scanner::{CustomCheck, Expectations, GivenValues, PathRules, Plan, Writes};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, Result, error::all_valid, input};

/// A scan's settings other than its target and depth.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ScanSettings {
    /// The ids of the checks to run. Null runs every check of the scan's depth.
    pub checks: Option<Vec<String>>,
    /// What a scan may write. Null for the target's setting, or else `create`.
    pub writes: Option<Writes>,
    /// The patterns that the scan is limited to. If empty, the target's patterns apply, or else everything is scanned.
    pub include: Vec<String>,
    /// The patterns that are never requested or probed, in addition to the target's.
    pub exclude: Vec<String>,
    /// Values for the parameters of operations, such as `owner=alice`. They override the target's values.
    #[serde(default)]
    #[schema(required)]
    pub values: Vec<String>,
    /// The maximum number of requests per second. It can only lower the operator's limit, which applies if this is
    /// null.
    pub max_rps: Option<u32>,
    /// The number of minutes after which a scan ends as incomplete. Null means 30.
    pub time_budget_minutes: Option<u32>,
    /// Whether links, forms and operations that change or delete things are used too.
    pub allow_destructive: bool,
    /// The custom checks that the playbook defines.
    pub custom_checks: Vec<CustomCheck>,
    /// What a scan must achieve. If null, the target's expectations apply.
    #[serde(default)]
    #[schema(required)]
    pub expect: Option<Expectations>,
}

impl ScanSettings {
    pub fn apply(&self, plan: &mut Plan) -> Result<()> {
        self.check()?;
        plan.paths = PathRules::new(&self.include, &self.exclude)?;
        plan.values = GivenValues::parse(&self.values)?;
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

    /// Applies a request's settings on top of a playbook's. Exclusions are combined instead of replaced, because each
    /// one protects something from the scan.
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
        let writes = match self.writes == Some(Writes::None) && self.allow_destructive {
            true => {
                Err(Error::invalid("writes", "none contradicts allow_destructive. Leave one of them out."))
            }
            false => Ok(()),
        };
        all_valid([writes, input::check_patterns(&self.include, &self.exclude, &self.values)])
    }

    /// Adds a request's parameter values, which take precedence over a playbook's.
    pub fn add_values(&mut self, values: Option<Vec<String>>) {
        self.values.extend(input::patterns(&values.unwrap_or_default()));
    }
}
