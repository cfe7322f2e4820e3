//! Dates as tools and spreadsheets write them. A time without a zone is in UTC.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

const TIMES: [&str; 6] = ["", " %H:%M", " %H:%M:%S%.f", "T%H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p"];
const UNAMBIGUOUS: [&str; 7] =
    ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %B %Y", "%d-%B-%Y", "%B %d %Y"];
/// A spreadsheet's numbers for the days from 1982 to 2119.
const SERIAL_DAYS: std::ops::Range<f64> = 30_000.0..80_000.0;

/// How a date such as `03/04/2030` is read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    DayFirst,
    MonthFirst,
}

impl Order {
    /// The order of a date that is valid in only one.
    pub fn shown_by(written: &str) -> Option<Self> {
        match (Self::DayFirst.read(written), Self::MonthFirst.read(written)) {
            (Some(_), None) => Some(Self::DayFirst),
            (None, Some(_)) => Some(Self::MonthFirst),
            _ => None,
        }
    }

    fn read(self, written: &str) -> Option<NaiveDateTime> {
        match self {
            Self::DayFirst => read(written, &["%d/%m/%Y", "%d-%m-%Y"]),
            Self::MonthFirst => read(written, &["%m/%d/%Y", "%m-%d-%Y"]),
        }
    }
}

/// `order` is what the file's other dates show. The error completes a sentence about the date.
pub(super) fn parse(written: &str, order: Option<Order>) -> Result<DateTime<Utc>, &'static str> {
    if let Ok(zoned) = written.parse() {
        return Ok(zoned);
    }
    let time = match (Order::DayFirst.read(written), Order::MonthFirst.read(written), order) {
        (Some(one), Some(other), None) if one != other => {
            return Err("could have the day or the month first. Write dates as 2030-06-30");
        }
        (_, Some(time), Some(Order::MonthFirst)) | (Some(time), ..) | (_, Some(time), _) => Some(time),
        _ => read(written, &UNAMBIGUOUS).or_else(|| serial_day(written)),
    };
    time.map(|time| time.and_utc()).ok_or("is not a date such as 2030-06-30")
}

fn read(written: &str, days: &[&str]) -> Option<NaiveDateTime> {
    let written = written.replace(',', "");
    let is_recent = |time: &NaiveDateTime| time.and_utc() >= DateTime::UNIX_EPOCH;
    // A year that comes last may have two digits.
    let short = days.iter().filter_map(|day| Some(format!("{}%y", day.strip_suffix("%Y")?)));
    days.iter().map(|day| day.to_string()).chain(short).find_map(|day| {
        let with = |time: &&str| match *time {
            "" => NaiveDate::parse_from_str(&written, &day).ok().map(|day| day.and_time(NaiveTime::MIN)),
            _ => NaiveDateTime::parse_from_str(&written, &format!("{day}{time}")).ok(),
        };
        TIMES.iter().find_map(with).filter(is_recent)
    })
}

fn serial_day(written: &str) -> Option<NaiveDateTime> {
    let days = written.replace(',', ".").parse().ok().filter(|days| SERIAL_DAYS.contains(days))?;
    let start = NaiveDate::from_ymd_opt(1899, 12, 30)?.and_time(NaiveTime::MIN);
    Some(start + TimeDelta::seconds((days * 86_400.0).round() as i64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_day_gives_that_day() {
        for written in [
            "2025-03-14",
            "2025/3/14",
            "03/14/2025",
            "14/03/2025",
            "3/14/25",
            "14.03.2025",
            "14.03.25",
            "14-03-2025",
            "14-Mar-25",
            "14 March 2025",
            "Mar 14, 2025",
            "45730",
            "2025-03-14T01:00:00+01:00",
            "3/14/2025 12:00 AM",
            "2025-03-14 00:00:00.000",
            "14.03.2025 00:00",
        ] {
            assert_eq!(
                parse(written, None).map(|it| it.to_rfc3339()),
                Ok("2025-03-14T00:00:00+00:00".into()),
                "{written}"
            );
        }
    }

    #[test]
    fn an_ambiguous_date_needs_the_files_order() {
        assert!(parse("03/04/2025", None).unwrap_err().contains("day or the month first"));
        assert_eq!(parse("03/04/2025", Some(Order::DayFirst)), parse("2025-04-03", None));
        assert_eq!(parse("03/04/2025", Some(Order::MonthFirst)), parse("2025-03-04", None));
        assert_eq!(parse("04/04/2025", None), parse("2025-04-04", None));
        assert!(parse("14/14/2025", None).is_err() && parse("2025", None).is_err());
    }
}
