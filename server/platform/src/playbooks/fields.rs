//! A playbook's fields as a request or a file gives them, and their validation.

use parapet_scanner::{AuthFields, CHECKS, CustomCheck, Depth, Expectations, MAX_CUSTOM_CHECKS, Writes};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Definition;
use crate::{
    Error, Result,
    error::{all_valid, collect_valid, try_all},
    input,
    judgement::FailOn,
    scan_records::ScanSettings,
    targets::checked_expectations,
};

const MAX_RPS: u32 = 10_000;
const MAX_MINUTES: u32 = 24 * 60;

/// All of a playbook's settings. A YAML file has the same fields.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PlaybookFields {
    /// Its name, which is unique in the organisation, ignoring case.
    pub name: String,
    /// What it is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The URL to scan, unless a run gives another.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(example = "https://staging.example.com/")]
    pub target: Option<String>,
    /// The URL of an API description, which is fetched again on each run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spec_url: Option<String>,
    /// How far its scans go. Defaults to `standard`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<Depth>,
    /// The lowest severity that fails a build. Defaults to `high`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fail_on: Option<FailOn>,
    /// The ids of the only checks to run, in addition to `custom_checks`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checks: Option<Vec<String>>,
    /// What its scans may write. Defaults to the target's setting, then to `create`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writes: Option<Writes>,
    /// Up to 100 patterns that limit what is scanned. They replace the target's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub include: Option<Vec<String>>,
    /// Up to 100 patterns for what must never be requested or probed, in addition to the target's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exclude: Option<Vec<String>>,
    /// Up to 100 values for API parameters, such as `owner=alice`. They override the target's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<Vec<String>>,
    /// The maximum requests per second. It can only lower the operator's limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1, maximum = 10000)]
    pub max_rps: Option<u32>,
    /// The minutes after which a scan ends as incomplete. Defaults to 30.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1, maximum = 1440)]
    pub time_budget_minutes: Option<u32>,
    /// Also use links, forms and operations that change or delete things.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow_destructive: Option<bool>,
    /// Up to 50 custom checks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom_checks: Option<Vec<CustomCheck>>,
    /// What its scans must achieve. Replaces the target's expectations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Expectations>,
    /// Credentials, which require `target`. If omitted, the saved ones are kept. `{}` removes them and the other users.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auth: Option<AuthFields>,
    /// Up to four other users. If omitted, the saved users are kept. `[]` removes them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_users: Option<Vec<AuthFields>>,
}

impl PlaybookFields {
    /// Validates every field except the credentials.
    pub fn definition(&self) -> Result<Definition> {
        let parse_url = |field, typed: &Option<String>| {
            let typed = input::non_blank(typed.clone());
            typed.map(|typed| input::parse_target_url(field, &typed).map(|url| url.to_string())).transpose()
        };
        let patterns = |typed: &Option<Vec<String>>| input::patterns(typed.as_deref().unwrap_or_default());
        let name = input::name("name", &self.name);
        let description = input::prose("description", self.description.as_deref().unwrap_or_default());
        let target = parse_url("target", &self.target);
        let spec_url = parse_url("spec_url", &self.spec_url);
        let checks = self.checks.as_deref().map(|typed| self.check_ids(typed)).transpose();
        let max_rps = within("max_rps", self.max_rps, MAX_RPS);
        let time_budget_minutes = within("time_budget_minutes", self.time_budget_minutes, MAX_MINUTES);
        let custom_checks = custom_checks(self.custom_checks.as_deref().unwrap_or_default());
        let expect = self.expect.as_ref().map(checked_expectations).transpose();
        let limits = ScanSettings {
            writes: self.writes,
            include: patterns(&self.include),
            exclude: patterns(&self.exclude),
            values: patterns(&self.values),
            allow_destructive: self.allow_destructive.unwrap_or_default(),
            ..ScanSettings::default()
        };
        let limits = limits.check().map(|()| limits);
        try_all!(
            name,
            description,
            target,
            spec_url,
            checks,
            max_rps,
            time_budget_minutes,
            custom_checks,
            expect,
            limits
        );
        Ok(Definition {
            name,
            description,
            target,
            spec_url,
            depth: self.depth.unwrap_or_default(),
            fail_on: self.fail_on.unwrap_or_default(),
            settings: ScanSettings { checks, max_rps, time_budget_minutes, custom_checks, expect, ..limits },
        })
    }

    fn check_ids(&self, typed: &[String]) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        let depth = self.depth.unwrap_or_default();
        let mut tests_something = self.custom_checks.as_ref().is_some_and(|own| !own.is_empty());
        for (index, typed) in typed.iter().enumerate() {
            let check = CHECKS.iter().find(|check| check.id.eq_ignore_ascii_case(input::trim(typed)));
            let check = check.ok_or_else(|| {
                // Truncated, because the error message quotes it.
                let typed: String = typed.chars().take(60).collect();
                Error::invalid(format!("checks[{index}]"), format!("{typed:?} is not the id of a check."))
            })?;
            tests_something |= check.depth <= depth;
            if !ids.iter().any(|id| id == check.id) {
                ids.push(check.id.to_owned());
            }
        }
        // A scan that tests nothing would pass every gate.
        if !tests_something {
            return Err(Error::invalid(
                "checks",
                format!("names no check that runs at depth {depth}. Leave it out to run all checks."),
            ));
        }
        Ok(ids)
    }
}

fn within(field: &str, number: Option<u32>, max: u32) -> Result<Option<u32>> {
    match number {
        Some(number) if !(1..=max).contains(&number) => {
            Err(Error::invalid(field, format!("must be from 1 to {max}.")))
        }
        number => Ok(number),
    }
}

fn custom_checks(checks: &[CustomCheck]) -> Result<Vec<CustomCheck>> {
    if checks.len() > MAX_CUSTOM_CHECKS {
        return Err(Error::invalid("custom_checks", format!("give at most {MAX_CUSTOM_CHECKS}.")));
    }
    collect_valid(checks.iter().enumerate().map(|(index, check)| {
        let refuse = |field, problem| Error::invalid(format!("custom_checks[{index}].{field}"), problem);
        let is_repeated = checks[..index].iter().any(|earlier| earlier.name.trim() == check.name.trim());
        let repeated = is_repeated.then(|| refuse("name", "An earlier check has the same name."));
        let problems = check.problems().into_iter().map(|error| refuse(error.field, error.message));
        all_valid(problems.chain(repeated).map(Err)).map(|()| check.clone())
    }))
}
