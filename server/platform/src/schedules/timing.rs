//! When a schedule is due: a cron expression, read in a time zone.

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use chrono_tz::{TZ_VARIANTS, Tz};
use croner::{
    Cron,
    parser::{CronParser, FixedTimeRule, Seconds, Year},
};

use crate::{Error, Result, error::try_all, input};

/// Stops one schedule from filling the scan queue.
const MIN_INTERVAL: TimeDelta = TimeDelta::minutes(15);
/// More than one day's runs at the shortest interval (96), so that every gap within a day is checked.
const RUNS_TO_CHECK: usize = 100;
/// Bounds the text that reaches the cron parser.
const MAX_LENGTH: usize = 200;

pub(crate) struct Timing {
    pub expression: String,
    pub zone: Tz,
    cron: Cron,
}

impl Timing {
    pub fn parse(cron: &str, time_zone: &str) -> Result<Self> {
        let expression = input::trim(cron).split_whitespace().collect::<Vec<_>>().join(" ");
        let cron = parse_cron(&expression);
        let zone =
            TZ_VARIANTS.iter().copied().find(|zone| zone.name().eq_ignore_ascii_case(input::trim(time_zone)));
        let zone = zone.ok_or_else(|| {
            Error::invalid("time_zone", "expected an IANA name, such as Europe/Berlin or UTC.")
        });
        try_all!(cron, zone);
        Ok(Self { expression, zone, cron })
    }

    pub fn next_after(&self, time: DateTime<Utc>) -> Option<DateTime<Utc>> {
        self.next_in(self.zone, time)
    }

    /// Returns the first run of a schedule that is being saved. Fails if it runs too often or never.
    pub fn first_after(&self, time: DateTime<Utc>) -> Result<DateTime<Utc>> {
        // Check the gaps in UTC, where no daylight-saving change can bring two runs closer together.
        let runs = std::iter::successors(self.next_in(Tz::UTC, time), |last| self.next_in(Tz::UTC, *last));
        let runs: Vec<_> = runs.take(RUNS_TO_CHECK).collect();
        if runs.windows(2).any(|pair| pair[1] - pair[0] < MIN_INTERVAL) {
            let minutes = MIN_INTERVAL.num_minutes();
            return Err(Error::invalid("cron", format!("runs must be at least {minutes} minutes apart.")));
        }
        self.next_after(time).ok_or_else(|| Error::invalid("cron", "no date ever matches it."))
    }

    fn next_in(&self, zone: Tz, time: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let next = self.cron.find_next_occurrence(&time.trunc_subsecs(0).with_timezone(&zone), false);
        next.ok().map(|next| next.to_utc())
    }
}

const FIELDS: [&str; 5] = [
    "minute, which is from 0 to 59",
    "hour, which is from 0 to 23",
    "day, which is from 1 to 31",
    "month, which is from 1 to 12 or JAN to DEC",
    "weekday, which is from 0 to 7 or SUN to SAT",
];

fn parse_cron(expression: &str) -> Result<Cron> {
    let expected = "expected five fields (minute, hour, day, month, weekday), such as 0 3 * * 1-5.";
    if expression.len() > MAX_LENGTH
        || !(expression.starts_with('@') || expression.split(' ').count() == 5)
        || !expression.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic())
    {
        return Err(Error::invalid("cron", expected));
    }
    // A time of day that a daylight-saving change skips or repeats runs once, as in Vixie cron.
    let parser = CronParser::builder()
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        .fixed_time_rule(FixedTimeRule::NoWildcard);
    let parser = parser.build();
    parser.parse(expression).map_err(|_| {
        // The parser does not say which field is wrong, so each is tried alone.
        let is_wrong = |&(place, typed): &(usize, &str)| {
            let mut alone = ["*"; 5];
            alone[place] = typed;
            !typed.starts_with('@') && parser.parse(&alone.join(" ")).is_err()
        };
        match expression.split(' ').take(FIELDS.len()).enumerate().find(is_wrong) {
            Some((place, typed)) => {
                Error::invalid("cron", format!("\"{typed}\" is not valid for the {}.", FIELDS[place]))
            }
            None => Error::invalid("cron", expected),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(cron: &str, after: &str) -> Vec<String> {
        let timing = Timing::parse(cron, " europe/berlin").unwrap();
        let first = timing.first_after(after.parse().unwrap()).ok();
        let runs = std::iter::successors(first, |last| timing.next_after(*last));
        runs.take(3).map(|run| run.format("%d %H:%M").to_string()).collect()
    }

    #[test]
    fn a_time_that_the_clocks_skip_or_repeat_is_run_once() {
        assert_eq!(runs("30 2 * * *", "2030-03-30T00:00:00.5Z"), ["30 01:30", "31 01:00", "01 00:30"]);
        assert_eq!(runs("30 2 * * *", "2030-10-26T00:00:00Z"), ["26 00:30", "27 00:30", "28 01:30"]);
        assert_eq!(runs("@daily", "2030-06-01T00:00:00Z"), ["01 22:00", "02 22:00", "03 22:00"]);
    }

    #[test]
    fn the_wrong_field_is_named() {
        for (cron, why) in [
            ("0 99 * * *", "\"99\" is not valid for the hour"),
            ("0 3 * * FOO", "\"FOO\" is not valid for the weekday"),
            ("@often", "expected five fields"),
            ("@a b c d e f g", "is not valid for the hour"),
        ] {
            let refusal = Timing::parse(cron, "UTC").err().unwrap().to_string();
            assert!(refusal.contains(why), "{cron}: {refusal}");
        }
    }

    #[test]
    fn what_is_too_frequent_never_due_or_no_cron_is_refused() {
        for cron in ["* * * * *", "0,50 * * * *", "0 0 30 2 *", "0 0 3 * * *", "61 * * * *", "", "0 3 * * \0"]
        {
            let first =
                Timing::parse(cron, "UTC").and_then(|timing| timing.first_after(DateTime::UNIX_EPOCH));
            assert_eq!(first.unwrap_err().field(), Some("cron"), "{cron}");
        }
    }
}
