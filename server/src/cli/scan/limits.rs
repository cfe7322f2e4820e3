//! The flags that say what the scan may change, where it may go within its scope, and for how long.

use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use parapet_platform::{Error, scan_records::ScanSettings};
use parapet_scanner::Writes;

const MAX_TIME_BUDGET: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(clap::Args)]
pub struct LimitFlags {
    /// none (reads only), create (also adds records of its own, and removes them where it can) or edit (also
    /// changes existing ones, and puts them back) [default: create, or none at --depth quick]
    #[arg(long)]
    pub writes: Option<Writes>,
    /// Also use links, forms and operations that delete things or change a password
    #[arg(long)]
    pub allow_destructive: bool,
    /// Scan only this: a path with all below it, such as /api. It can be repeated
    #[arg(long, value_name = "PATTERN")]
    pub include: Vec<String>,
    /// Never request or probe this, such as /admin, "POST /checkout" or param:email. It can be repeated
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<String>,
    /// A value for a parameter of the operations, such as owner=alice. It can be repeated
    #[arg(long = "value", value_name = "NAME=VALUE")]
    pub values: Vec<String>,
    /// End as incomplete after this long: minutes, or such as 90s, 10m or 1h [default: 30m]
    #[arg(long, value_name = "TIME", value_parser = time_budget)]
    pub time_budget: Option<Duration>,
}

impl LimitFlags {
    /// Lays all but the time budget over a playbook's settings, which count in whole minutes.
    pub fn overlay(&self, settings: &mut ScanSettings) -> anyhow::Result<()> {
        settings.allow_destructive |= self.allow_destructive;
        settings.overlay(self.writes, Some(self.include.clone()), Some(self.exclude.clone()));
        settings.add_values(Some(self.values.clone()));
        settings.check().map_err(|error| match error {
            Error::InvalidField { field, problem } if field == "values" => anyhow!("--value: {problem}"),
            Error::InvalidField { field, problem } => anyhow!("--{field}: {problem}"),
            error => error.into(),
        })
    }
}

/// A bare number is minutes, as in a playbook.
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
