//! Input that becomes part of an XPath expression.

use super::{Check, Family, InputCheckTrait, Method, Verdict};
use crate::{
    checks::experiment::{
        Experiment,
        contrast::{Difference, Syntax, TRIALS},
    },
    client::Draft,
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "xpath-injection",
    name: "XPath injection",
    family: Family::Injection,
    severity: Severity::High,
    cwe: 643,
    description: "Input is joined into an XPath expression as text, so an attacker can read any part of the \
                  XML document.",
    impact: "An attacker can read any part of the XML document.",
    remediation: "Pass the value as an XPath variable, and never build the expression from it.",
    example: &[r#"tree.xpath("//user[name = $name]", name=name)"#],
    depth: Depth::Standard,
    budget: 12,
    method: Method::Input(
        &[InputCheckTrait::Screened, InputCheckTrait::PassesFilters],
        |_, input| input.is_data(),
        |experiment| Box::pin(examine(experiment)),
    ),
};

/// `starts-with` does not exist in SQL, so these conditions cannot mistake SQL injection for XPath injection.
const NUMERIC: &str = " and starts-with({A},{B})";
const QUOTED: [&str; 2] =
    ["' and starts-with('{A}','{B}') and 'a'='a", "\" and starts-with({A},{B}) and \"a\"=\"a"];
/// For a function's last argument, as in `contains(name, '…')`.
const IN_FUNCTION: [&str; 2] = ["') and starts-with('{A}','{B}", "\") and starts-with(\"{A}\",\"{B}"];
/// The control misspells the operator, because an unknown function only causes an error when it is called.
const SYNTAX: Syntax = Syntax {
    valid: "' and starts-with({A}, {A}) and 'a'='a",
    invalid: &["' and starts-with({A} {A},) and 'a'='a", "' nad starts-with({A}, {A}) and 'a'='a"],
};

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let reacts = experiment.reacts();
    let reacts_to_quotes = experiment.breaks_on_quotes().await?;
    let mut conditions = Vec::new();
    let is_bare_number =
        reacts && experiment.original.parse::<u64>().is_ok() && experiment.may_calculate().await;
    conditions.extend(is_bare_number.then_some(NUMERIC));
    conditions.extend(&QUOTED[..usize::from(reacts) + usize::from(reacts && reacts_to_quotes)]);
    let usual = conditions.len() + usize::from(reacts_to_quotes) * IN_FUNCTION.len();
    conditions
        .extend(IN_FUNCTION.into_iter().filter(|_| reacts && (reacts_to_quotes || experiment.is_full())));
    // An error may be hidden, and then looks like a value that matches nothing.
    conditions.extend((reacts && !reacts_to_quotes && experiment.is_full()).then_some(QUOTED[1]));
    let mut proof = None;
    let mut is_deep = false;
    for (index, condition) in conditions.into_iter().enumerate() {
        if proof.is_none() {
            proof = experiment.by_condition(condition).await?;
            is_deep = index >= usual;
        }
    }
    if proof.is_none() && reacts_to_quotes {
        proof = experiment.by_syntax(Difference::QuotedSyntax, SYNTAX).await?;
    }
    let input = experiment.input.phrase();
    let summary = format!(
        "In {TRIALS} trials, an XPath function in {input} gave the ordinary response when it was valid and \
         true, and a different one (the control) when it was not."
    );
    Ok(proof.map(|proof| {
        proof.prove(Draft::new(Severity::High, format!("XPath injection in {input}"), summary).deep(is_deep))
    }))
}
