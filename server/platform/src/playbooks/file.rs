//! A playbook as a YAML file.

use parapet_scanner::{read_yaml, write_yaml};

use super::{Definition, PlaybookFields};
use crate::{Error, FieldError, Result};

/// Parses and validates a playbook file. An error is reported on the field `yaml`, with the line number.
pub fn read_file(text: &str) -> Result<PlaybookFields> {
    let fields: PlaybookFields =
        read_yaml(text).map_err(|error| Error::invalid("yaml", format!("{error}.")))?;
    fields.definition().map_err(|error| with_line_number(text, error))?;
    Ok(fields)
}

impl Definition {
    /// Renders these settings as a playbook file, without credentials.
    pub fn to_yaml(&self) -> Result<String> {
        fn any<T>(items: Vec<T>) -> Option<Vec<T>> {
            Some(items).filter(|items| !items.is_empty())
        }
        let Self { name, description, target, spec_url, depth, fail_on, settings } = self.clone();
        let fields = PlaybookFields {
            name,
            description,
            target,
            spec_url,
            depth: Some(depth),
            fail_on: Some(fail_on),
            checks: settings.checks,
            writes: settings.writes,
            include: any(settings.include),
            exclude: any(settings.exclude),
            values: any(settings.values),
            max_rps: settings.max_rps,
            time_budget_minutes: settings.time_budget_minutes,
            allow_destructive: settings.allow_destructive.then_some(true),
            custom_checks: any(settings.custom_checks),
            expect: settings.expect,
            auth: None,
            other_users: None,
        };
        write_yaml(&fields).map_err(Error::internal)
    }
}

/// Converts an error about fields into an error about the file, with each field's line number.
pub(super) fn with_line_number(text: &str, error: Error) -> Error {
    let Error::InvalidField { field, problem, others } = error else { return error };
    let describe = |FieldError { field, problem }| match line_of(text, &field) {
        Some(line) => format!("line {line}, {field}: {problem}"),
        None => format!("{field}: {problem}"),
    };
    let at = if line_of(text, &field).is_some() { "at " } else { "" };
    let problems: Vec<_> = [FieldError { field, problem }].into_iter().chain(others).map(describe).collect();
    Error::invalid("yaml", format!("{at}{}", problems.join(" Also ")))
}

/// Finds the line of a field such as `custom_checks[1].path`, or of its nearest parent that has its own line.
fn line_of(text: &str, field: &str) -> Option<usize> {
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    let mut block: Vec<_> =
        lines.filter(|(_, line)| !line.trim().is_empty() && !line.trim().starts_with('#')).collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_item = |line: &str| line.trim_start().starts_with('-');
    let mut found = None;
    for step in field.split(['.', '[']) {
        let places = (0..block.len()).filter(|place| match step.ends_with(']') {
            true => {
                is_item(block[*place].1)
                    && block.get(1).is_some_and(|first| indent(first.1) == indent(block[*place].1))
            }
            false => {
                let key = block[*place].1.trim_start_matches([' ', '-', '"', '\'']);
                key.strip_prefix(step).is_some_and(|rest| rest.starts_with([':', '"', '\'']))
            }
        });
        let place = match step.strip_suffix(']') {
            Some(index) => { places }.nth(index.parse().ok()?),
            None => places.min_by_key(|place| indent(block[*place].1)),
        };
        let Some(place) = place else { break };
        let (number, head) = block[place];
        // YAML allows a list's items to have the same indentation as its key.
        let is_within = |line: &str| {
            indent(line) > indent(head) || (is_item(line) && !is_item(head) && indent(line) == indent(head))
        };
        let length = block[place + 1..].iter().take_while(|(_, line)| is_within(line)).count();
        found = Some(number);
        block = block[place..=place + length].to_vec();
    }
    found
}
