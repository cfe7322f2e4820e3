//! Parses, validates and evaluates the conditions of triggers, which are written in CEL.

mod types;

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock},
};

use cel::{Context, Env, IdedExpr, Value, common::ast::SourceInfo};
use parapet_scanner::text;
use serde_json::Value as Json;

use super::{EventKind, Objects};
use crate::{Error, Result, input};

const MAX_CHARS: usize = 1000;
const MAX_DEPTH: u16 = 12;
/// Limits nesting before parsing. The parser needs a lot of stack for each opening bracket or `?`, and detects
/// excessive depth too late.
const MAX_OPENINGS: usize = 60;
/// The parser runs on its own thread, because it can need far more stack than a runtime thread has.
const PARSER_STACK_BYTES: usize = 32 * 1024 * 1024;

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));

pub(crate) struct Condition {
    expression: IdedExpr,
    source: SourceInfo,
}

/// Validates a condition for this kind of event, and returns the text to store. `None` for a blank condition.
pub(crate) fn checked(typed: &str, event: EventKind) -> Result<Option<String>> {
    let refusal = |why| Error::invalid("condition", why);
    let Some(source) = input::prose("condition", typed)? else { return Ok(None) };
    if source.chars().count() > MAX_CHARS {
        return Err(refusal(format!("must be at most {MAX_CHARS} characters.")));
    }
    let condition = Condition::parse(&source).map_err(refusal)?;
    let objects = serde_json::to_value(Objects::blank(event)).map_err(Error::internal)?;
    types::check(&condition.expression, &objects)
        .map_err(|(id, why)| refusal(format!("{}: {why}", condition.position_of(id))))?;
    Ok(Some(source))
}

impl Condition {
    pub fn parse(source: &str) -> Result<Self, String> {
        if source.matches(['(', '[', '{', '?']).count() > MAX_OPENINGS {
            return Err(format!("must hold at most {MAX_OPENINGS} opening brackets and question marks."));
        }
        std::thread::scope(|scope| {
            let parser = std::thread::Builder::new().stack_size(PARSER_STACK_BYTES);
            let parsing =
                parser.spawn_scoped(scope, || Self::parse_here(source)).map_err(|error| error.to_string())?;
            parsing.join().unwrap_or_else(|_| Err("it cannot be read.".into()))
        })
    }

    fn parse_here(source: &str) -> Result<Self, String> {
        match ENV.parser().max_recursion_depth(MAX_DEPTH).parse_with_source_info(source) {
            Ok((expression, source)) => Ok(Self { expression, source }),
            Err(errors) => {
                let first = errors.errors.first();
                let (line, column) = first.map_or((1, 1), |error| error.pos);
                let why = first.map(|error| simplify_message(&error.msg)).unwrap_or_default();
                Err(format!("line {}, column {}: {why}.", line.max(1), column.max(1)))
            }
        }
    }

    pub fn holds(&self, objects: &Objects) -> Result<bool, String> {
        let mut context = Context::with_env(ENV.clone());
        if let Json::Object(objects) = serde_json::to_value(objects).map_err(|error| error.to_string())? {
            objects
                .into_iter()
                .for_each(|(name, object)| context.add_variable_from_value(name, value(object)));
        }
        match context.resolve(&self.expression) {
            Ok(Value::Bool(holds)) => Ok(holds),
            Ok(_) => Err("it is neither true nor false.".into()),
            Err(error) => Err(format!("{}.", text::line(&error.to_string(), 200))),
        }
    }

    fn position_of(&self, id: u64) -> String {
        let text = &self.source.source;
        let offset = self.source.offset_for(id).map_or(0, |(start, _)| start as usize);
        let before = &text[..text.floor_char_boundary(offset)];
        let line = before.matches('\n').count() + 1;
        let start = before.rsplit('\n').next().unwrap_or_default();
        format!("line {line}, column {}", start.chars().count() + 1)
    }
}

/// The parser names its grammar's tokens. This names only what it found, which it puts in the first pair of quotes.
fn simplify_message(message: &str) -> String {
    let Some(message) = message.strip_prefix("Syntax error: ") else { return text::line(message, 200) };
    let (fault, rest) = message.split_once(" '").unwrap_or((message, ""));
    let found =
        rest.split_once("' expecting ").map_or(rest.strip_suffix('\'').unwrap_or(rest), |(found, _)| found);
    match (fault, found) {
        ("missing", _) => {
            format!("{} is missing", found.split_once("' at '").map_or(found, |(missing, _)| missing))
        }
        _ if found.ends_with("<EOF>") => "it ends too early".into(),
        ("token recognition error at:", _) if found.starts_with('=') => "compare with ==, not =".into(),
        ("token recognition error at:", _) if found.starts_with(['\'', '"']) => {
            "this text has no closing quote, or a wrong escape".into()
        }
        _ if found.eq_ignore_ascii_case("and") || found.starts_with("& ") => "join conditions with &&".into(),
        _ if found.eq_ignore_ascii_case("or") || found.starts_with("| ") => "join conditions with ||".into(),
        _ if fault.starts_with("missing") || (fault.starts_with("no viable") && found.starts_with('.')) => {
            "a name is missing".into()
        }
        _ => format!("{} is not expected here", text::line(found, 60)),
    }
}

/// Every number becomes a CEL `int`. Serde would make some `uint`, with which `scan.risk_score + 1` is an error.
fn value(json: Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(it) => Value::Bool(it),
        Json::Number(it) => it.as_i64().map_or(Value::Null, Value::Int),
        Json::String(it) => it.into(),
        Json::Array(items) => items.into_iter().map(value).collect::<Vec<_>>().into(),
        Json::Object(fields) => {
            fields.into_iter().map(|(name, it)| (name, value(it))).collect::<HashMap<_, _>>().into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{super::objects::FindingObject, *};

    fn refusal(source: &str) -> String {
        checked(source, EventKind::FindingNew).unwrap_err().to_string()
    }

    #[test]
    fn valid_conditions_are_evaluated() {
        let mut objects = Objects::blank(EventKind::FindingNew);
        objects.finding = Some(FindingObject {
            severity: "high".into(),
            severity_rank: 3,
            cwe: 79,
            url: "https://shop.example/admin/users".into(),
            ..FindingObject::default()
        });
        objects.scan.risk_score = 71;
        objects.target.tags = vec!["prod".into(), "pci".into()];
        for (source, expected) in [
            ("scan.risk_score > 70", true),
            ("scan.risk_score + 1 > 72", false),
            ("scan.risk_score > 70.5", true),
            ("finding.severity in ['high', 'critical'] && finding.cwe == 79", true),
            ("finding.severity_rank >= 4 || scan.severity_counts.critical > 0", false),
            ("'prod' in target.tags && !('eu' in target.tags)", true),
            ("target.tags.exists(tag, tag.startsWith('pc')) && size(target.tags) == 2", true),
            ("target.tags.all(tag, tag.size() == 3)", false),
            ("finding.url.matches('(?i)/ADMIN/\\\\w+$') ? finding.url.contains('shop') : false", true),
            ("has(finding.assignee) && finding.assignee == '' && finding['cwe'] != 89", true),
            ("!(!(!(!(!(!(!(!(!(!(scan.severity_counts.high + 1 + 1 + 1 + 1 == 4))))))))))", true),
            ("target.tags[0] == 'prod' && string(finding.cwe).endsWith('9')", true),
        ] {
            let stored = checked(source, EventKind::FindingNew).unwrap().unwrap();
            assert_eq!(Condition::parse(&stored).unwrap().holds(&objects), Ok(expected), "{source}");
        }
        assert!(Condition::parse("1 / scan.total_findings > 0").unwrap().holds(&objects).is_err());
    }

    #[test]
    fn a_condition_that_could_never_work_is_refused_with_its_position() {
        for (source, place, why) in [
            ("scan.risk_score >", "line 1, column 18", "ends too early"),
            ("finding.cwe = 79", "line 1, column 13", "compare with =="),
            ("finding.cwe == 79 and true", "line 1, column 19", "join conditions with &&."),
            ("finding.cwe == 79 | true", "line 1, column 19", "join conditions with ||."),
            ("finding.title == 'x", "line 1, column 18", "no closing quote"),
            ("(finding.cwe == 79", "line 1, column 19", ": ) is missing."),
            ("finding.cwe == 79)", "line 1, column 18", ": ) is not expected here."),
            ("finding.cwe == == 79", "line 1, column 16", ": == is not expected here."),
            ("finding.cwe == 79 #", "line 1, column 19", ": # is not expected here."),
            ("finding.", "line 1, column 9", "a name is missing"),
            ("true &&\n  finding.sevrity == 'high'", "line 2, column 10", "finding has no sevrity"),
            ("'é' == 'é' && asset.name == ''", "line 1, column 15", "there is no asset"),
            ("finding.severity == 'HIGH'", "line 1, column 21", "one of: info, low"),
            ("finding.severity in ['high', 'severe']", "line 1, column 30", "one of: info, low"),
            ("finding.severity >= 'high'", "line 1, column 18", "severity_rank"),
            ("scan.risk_score > '70'", "line 1, column 17", "a number and a text"),
            ("finding.title", "line 1, column 8", "true or false"),
            ("finding.title.lower() == 'x'", "line 1, column 20", "lower"),
            ("finding.url.matches('(')", "line 1, column 21", "regular expression"),
            ("finding.url.matches('(\\\\w{99}){99}')", "line 1, column 21", "regular expression"),
            ("finding.url.matches(finding.title)", "line 1, column 28", "in quotes"),
        ] {
            let refusal = refusal(source);
            assert!(refusal.contains(place) && refusal.contains(why), "{source}: {refusal}");
        }
        let refusal = checked("finding.cwe == 79", EventKind::ScanFinished).unwrap_err().to_string();
        assert!(refusal.contains("there is no finding") && refusal.contains("scan, target"), "{refusal}");
    }

    #[test]
    fn no_condition_can_take_long_or_exhaust_the_stack() {
        for source in [
            "[1,2].all(a, [1,2].all(b, a != b))".to_owned(),
            "size([1,2].map(a, [a, a]).map(a, [a, a])) > 0".to_owned(),
            format!("{}true{}", "(".repeat(490), ")".repeat(490)),
            format!("{}1{} == 1", "[".repeat(60), "]".repeat(60)),
            format!("{}true", "(".repeat(60)),
            format!("{}1", "!-".repeat(490)),
            format!("{} > 0", ["1"; 490].join("+")),
            format!("scan{} == 1", ".a".repeat(490)),
            format!("{}true", "true?true:".repeat(60)),
            "true || ".repeat(200) + "true",
        ] {
            assert!(refusal(&source).starts_with("condition: "), "{source}");
        }
    }
}
