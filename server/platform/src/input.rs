//! Validates and normalises the values that users type.

use std::{fmt, str::FromStr};

use async_graphql::MaybeUndefined;
use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, TimeDelta, Utc};
use parapet_scanner::{AuthFields, GivenValues, PathRules, Plan, Target, collect_entries};
use serde::{Deserialize, Deserializer};
use unicode_normalization::UnicodeNormalization;
use uuid::Uuid;

use crate::{Error, Result, error::all_valid};

/// The longest address that SMTP can carry (RFC 5321).
const MAX_EMAIL_BYTES: usize = 254;
const MAX_NAME_CHARS: usize = 100;
pub(crate) const MAX_TAGS: usize = 20;
const MAX_PROSE_CHARS: usize = 10_000;

/// An e-mail address in its stored form: trimmed, NFC-normalised and in lower case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Email(String);

impl Email {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Email {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let address = trim(typed).nfc().collect::<String>().to_lowercase();
        let plain = |part: &str| {
            !part.is_empty()
                && !part.chars().any(|c| c.is_control() || c.is_whitespace() || "@<>,;".contains(c))
        };
        match address.split_once('@') {
            Some((local, domain)) if plain(local) && plain(domain) && address.len() <= MAX_EMAIL_BYTES => {
                Ok(Self(address))
            }
            _ => Err(Error::invalid("email", "expected an e-mail address such as name@example.com.")),
        }
    }
}

impl fmt::Display for Email {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Strips the whitespace, byte-order marks and zero-width spaces that pasting leaves around a value.
pub(crate) fn trim(typed: &str) -> &str {
    typed.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}

/// Treats a blank optional string as missing, since empty form fields and unset variables arrive blank.
pub(crate) fn non_blank(typed: Option<String>) -> Option<String> {
    typed.filter(|typed| !trim(typed).is_empty())
}

pub(crate) fn parse_target_url(field: &str, typed: &str) -> Result<Target> {
    Target::parse(trim(typed)).map_err(|error| Error::invalid(field, error))
}

/// Validates credentials. They are read against a target, so a stand-in is used if that is missing or invalid.
pub(crate) fn check_users(
    target: Option<&str>,
    auth: Option<&AuthFields>,
    other_users: &[AuthFields],
) -> Result<()> {
    let Some(auth) = auth else { return Ok(()) };
    let target = parse_target_url("target", target.unwrap_or_default())
        .or_else(|_| parse_target_url("target", "target.invalid"))?;
    Ok(Plan::new(target, DateTime::UNIX_EPOCH).act_as(auth.clone(), other_users.to_vec())?)
}

/// A one-line label, such as the name of an organisation or a key.
pub(crate) fn name(field: &str, typed: &str) -> Result<String> {
    let name: String = trim(typed).nfc().collect();
    if name.is_empty() {
        Err(Error::invalid(field, "must not be empty."))
    } else if name.chars().count() > MAX_NAME_CHARS {
        Err(Error::invalid(field, format!("must be at most {MAX_NAME_CHARS} characters.")))
    } else if name.chars().any(char::is_control) {
        Err(Error::invalid(field, "must not hold line breaks or control characters."))
    } else {
        Ok(name)
    }
}

/// Parses a tag. Characters that JSON would escape are rejected, so that [`crate::store::listing`] can match the tag in
/// stored JSON.
pub(crate) fn tag(field: &str, typed: &str) -> Result<String> {
    let tag = name(field, typed)?.to_lowercase();
    if tag.contains([',', '"', '\\']) {
        return Err(Error::invalid(field, "a tag cannot hold a comma, a double quote or a backslash."));
    }
    Ok(tag)
}

pub(crate) fn tags(field: &str, typed: &[String]) -> Result<Vec<String>> {
    distinct(field, MAX_TAGS, typed, |typed| tag(field, typed))
}

/// Include or exclude patterns, in the order given. `PathRules` checks them.
pub(crate) fn patterns(typed: &[String]) -> Vec<String> {
    typed.iter().map(|pattern| trim(pattern).to_owned()).collect()
}

/// Checks the patterns and the parameter values of a target, a playbook or a scan.
pub(crate) fn check_patterns(include: &[String], exclude: &[String], values: &[String]) -> Result<()> {
    let results = [PathRules::new(include, exclude).map(drop), GivenValues::parse(values).map(drop)];
    all_valid(results.map(|result| result.map_err(Error::from)))
}

/// Parses a list of at most `max` values, and returns them sorted and without duplicates.
pub(crate) fn distinct(
    field: &str,
    max: usize,
    typed: &[String],
    read: impl Fn(&str) -> Result<String>,
) -> Result<Vec<String>> {
    check_count(field, max, typed)?;
    let mut values = entries(field, typed.iter().map(|typed| read(typed)).collect())?;
    values.sort();
    values.dedup();
    Ok(values)
}

pub(crate) fn check_count(field: &str, max: usize, typed: &[String]) -> Result<()> {
    if typed.len() > max { Err(Error::invalid(field, format!("give at most {max}."))) } else { Ok(()) }
}

/// Collects the entries of a list, or fails with the number and the problem of each entry that is invalid.
pub(crate) fn entries<T>(field: &str, results: Vec<Result<T>>) -> Result<Vec<T>> {
    let is_single = results.len() == 1;
    let numbered = (1..).zip(results).map(|(number, result)| match result {
        Ok(entry) => Ok(Ok(entry)),
        Err(Error::InvalidField { problem, .. }) if is_single => Ok(Err(problem)),
        Err(Error::InvalidField { problem, .. }) => Ok(Err(format!("Entry {number}: {problem}"))),
        Err(error) => Err(error),
    });
    Ok(collect_entries(field, numbered.collect::<Result<Vec<_>>>()?)?)
}

/// Free text of several lines, such as a comment. `None` when it is blank.
pub(crate) fn prose(field: &str, typed: &str) -> Result<Option<String>> {
    let text = trim(typed).replace("\r\n", "\n").replace('\r', "\n");
    if text.chars().count() > MAX_PROSE_CHARS {
        Err(Error::invalid(field, format!("must be at most {MAX_PROSE_CHARS} characters.")))
    } else if text.chars().any(|c| c.is_control() && !matches!(c, '\n' | '\t')) {
        Err(Error::invalid(field, "must not hold control characters."))
    } else {
        Ok(Some(text).filter(|text| !text.is_empty()))
    }
}

/// Parses the start of a period: an RFC 3339 time, or a date, which means the start of that day in UTC.
pub(crate) fn start(field: &str, typed: &str) -> Result<DateTime<Utc>> {
    moment(field, typed, TimeDelta::zero())
}

/// Parses the end of a period: an RFC 3339 time, or a date, which means the end of that day in UTC.
pub(crate) fn end(field: &str, typed: &str) -> Result<DateTime<Utc>> {
    moment(field, typed, TimeDelta::days(1))
}

fn moment(field: &str, typed: &str, into_the_day: TimeDelta) -> Result<DateTime<Utc>> {
    let typed = trim(typed);
    let of_date = || {
        let day: NaiveDate = typed.parse().ok()?;
        day.and_time(NaiveTime::MIN).and_utc().checked_add_signed(into_the_day)
    };
    let time = DateTime::parse_from_rfc3339(typed).map(|time| time.to_utc()).ok().or_else(of_date);
    // The databases compare times correctly only with four-digit years, so later times are clamped.
    let last = NaiveDate::from_ymd_opt(9999, 12, 31).and_then(|day| day.and_hms_opt(23, 59, 59));
    let time = time.filter(|time| time.year() > 0).zip(last).map(|(time, last)| time.min(last.and_utc()));
    time.ok_or_else(|| {
        Error::invalid(field, "expected a date such as 2030-06-30, or a time such as 2030-06-30T12:00:00Z.")
    })
}

/// Parses an id. Ids are opaque to clients, so a malformed id is reported as not found.
pub(crate) fn id(of: &'static str, typed: &str) -> Result<Uuid> {
    trim(typed).parse().map_err(|_| Error::NotFound(of))
}

/// Distinguishes a null from a field that is left out.
pub(crate) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    reader: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(reader).map(Some)
}

/// Parses an optional bound of a period with [`start`] or [`end`].
pub(crate) fn bound(
    field: &str,
    typed: &Option<String>,
    parse: fn(&str, &str) -> Result<DateTime<Utc>>,
) -> Result<Option<DateTime<Utc>>> {
    non_blank(typed.clone()).map(|typed| parse(field, &typed)).transpose()
}

/// Like [`present`], for an input that GraphQL shares.
pub(crate) fn maybe_undefined<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    reader: D,
) -> Result<MaybeUndefined<T>, D::Error> {
    Ok(Some(Option::deserialize(reader)?).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_email_address_is_the_same_however_it_was_typed() {
        for typed in [" Caf\u{e9}@Example.COM\r\n", "\u{feff}cafe\u{301}@example.com\u{a0}"] {
            assert_eq!(typed.parse::<Email>().unwrap().as_str(), "caf\u{e9}@example.com");
        }
    }

    #[test]
    fn anything_but_a_single_email_address_is_rejected() {
        for typed in ["", "admin", "@example.com", "a@", "a@b@c", "a b@c", "a\0@b", "a@b, c@d", "A <a@b>"] {
            assert!(typed.parse::<Email>().is_err(), "{typed:?}");
        }
    }
}
