//! Input that the application runs as code of its own language.

use super::{
    Check, Family, Method, Trait, Verdict,
    sums::{evaluates, multiply},
};
use crate::{
    checks::experiment::Experiment,
    model::{Depth, Place},
};

pub(super) const CHECK: Check = Check {
    id: "code-injection",
    name: "Code evaluation",
    family: Family::Injection,
    cwe: 94,
    owasp: &["A05:2025"],
    description: "Input reaches `eval` or its like, so an attacker can run any code with the application's \
                  rights.",
    remediation: "Parse the value instead of running it: as a number, as JSON, or with a parser for just the \
                  expressions that are wanted. Where it chooses a function, look that up in a table.",
    example: &[
        r#"quantity = int(request.args["quantity"])"#,
        r#"action = {"sum": total, "mean": average}[name]"#,
    ],
    depth: Depth::Standard,
    budget: 10,
    method: Method::Input(
        &[Trait::Screened],
        |_, input| Place::DATA.contains(&input.place),
        |experiment| Box::pin(examine(experiment)),
    ),
};

/// A calculator multiplies too, so each of these calls something that only its language has.
const EXPRESSIONS: [(&str, &str); 4] = [
    ("PHP", "intval({A})*{B}"),
    ("Python", "({A}).__mul__({B})"),
    ("JavaScript", "Math.imul({A},{B})"),
    ("Ruby", "{A}.to_i*{B}"),
];
/// `Q` is the quote of the string that the value stands in.
const IN_STRINGS: [(&str, &str); 3] = [
    ("PHP", "{V}Q.(intval({A})*{B}).Q"),
    ("Python", "{V}Q+str({A}*{B})+Q"),
    ("JavaScript", "{V}Q+Math.imul({A},{B})+Q"),
];
/// For PHP that runs the value as a statement, and shows only what that prints.
const STATEMENT: &str = "print(intval({A})*{B});";

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let mut templates = Vec::new();
    if experiment.reacts() && multiply(experiment, "{A}*{B}").await?.1.is_some() {
        templates.extend(EXPRESSIONS.map(|(language, template)| (language, template.to_owned())));
    }
    if experiment.reacts_to_quotes().await? {
        for quote in ["'", "\""] {
            templates.extend(IN_STRINGS.map(|(language, template)| (language, template.replace('Q', quote))));
        }
    }
    templates.extend(experiment.is_full().then(|| ("PHP", STATEMENT.to_owned())));
    for (language, template) in templates {
        if let Some(draft) = evaluates(experiment, &template, "Code evaluation", language).await? {
            return Ok(Some(draft.deep(template == STATEMENT)));
        }
    }
    Ok(None)
}
