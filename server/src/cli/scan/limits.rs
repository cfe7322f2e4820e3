//! The flags that limit what the scan may change, which paths it may request, and how long it may take.

use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use parapet_platform::{Error, scan_records::ScanSettings};
use parapet_scanner::Writes;

const MAX_TIME_BUDGET: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(clap::Args)]
pub struct LimitFlags {
    /// What the scan may change on the target: none (only reads), create (also adds its own records, and removes them
    /// where it can) or edit (also changes existing records, and restores them)
    /// [default: create, or none at --depth quick]
    #[arg(long)]
    pub writes: Option<Writes>,
    /// Also use links, forms and operations that delete data or change a password. Not allowed with --writes none
    #[arg(long)]
    pub allow_destructive: bool,
    /// Test only what matches this pattern, such as /api (that path and everything below it). The syntax is that of
    /// --exclude. Replaces a playbook's list. Can be repeated, up to 100 times
    #[arg(long, value_name = "PATTERN")]
    pub include: Vec<String>,
    /// Never request or probe what matches this pattern: methods, a path and a parameter, each optional, as in /admin,
    /// "POST /checkout" or param:email. A path covers everything below it, and * matches any text. Adds to a playbook's
    /// list, and wins over --include. Can be repeated, up to 100 times
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<String>,
    /// A value for a parameter of the API description's operations, such as owner=alice. Up to 500 characters. Can be
    /// repeated, up to 100 times
    #[arg(long = "value", value_name = "NAME=VALUE")]
    pub values: Vec<String>,
    /// Stop after this long, and report the scan as incomplete. A number of minutes, or a number with a unit, such as
    /// 90s, 10m or 1h. From 1s to 24h [default: 30m]
    #[arg(long, value_name = "TIME", value_parser = time_budget)]
    pub time_budget: Option<Duration>,
}

impl LimitFlags {
    /// Applies these flags on top of a playbook's settings. The time budget is applied separately, because a playbook
    /// can only express whole minutes.
    pub fn overlay(&self, settings: &mut ScanSettings) -> anyhow::Result<()> {
        settings.allow_destructive |= self.allow_destructive;
        settings.overlay(self.writes, Some(self.include.clone()), Some(self.exclude.clone()));
        settings.add_values(Some(self.values.clone()));
        settings.check().map_err(|error| match error {
            Error::InvalidField { field, problem, .. } if field == "values" => anyhow!("--value: {problem}"),
            Error::InvalidField { field, problem, .. } => anyhow!("--{field}: {problem}"),
            error => error.into(),
        })
    }
}

/// Parses `--time-budget`. A number without a unit means minutes, as in a playbook.
fn time_budget(typed: &str) -> anyhow::Result<Duration> {
    const EXPECTED: &str = "expected minutes, or a whole number with s, m or h, as in 90s, 10m or 1h";
    let typed = typed.trim().to_ascii_lowercase();
    let (number, unit) = typed.split_at(typed.find(|c: char| !c.is_ascii_digit()).unwrap_or(typed.len()));
    let unit_seconds = match unit.trim_start() {
        "s" => 1,
        "" | "m" | "min" => 60,
        "h" => 60 * 60,
        _ => return Err(anyhow!(EXPECTED)),
    };
    let number: u64 = number.parse().ok().context(EXPECTED)?;
    let budget = Duration::from_secs(number.saturating_mul(unit_seconds));
    ensure!(!budget.is_zero() && budget <= MAX_TIME_BUDGET, "it must be from 1s to 24h");
    Ok(budget)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_budget_is_minutes_unless_it_has_a_unit() {
        let seconds = ["90", "90s", "10m", " 1 H "].map(|typed| time_budget(typed).unwrap().as_secs());
        assert_eq!(seconds, [5400, 90, 600, 3600]);
        for typed in ["", "0", "25h", "1.5h", "1h30m", "-1", "m", "10d", "18446744073709551615h"] {
            assert!(time_budget(typed).is_err(), "{typed}");
        }
    }
}
