//! Input that becomes an operator or a script in a document database's query.
//!
//! Every probe matches the original value or nothing, so none can sign in or widen what a query touches.

use super::{Check, Family, Method, Verdict};
use crate::{
    checks::experiment::{
        Experiment,
        contrast::{Difference, TRIALS, Trial},
    },
    client::Draft,
    model::{Depth, InputPlace, Severity, document::Format, marker},
};

pub(super) const CHECK: Check = Check {
    id: "nosql-injection",
    name: "NoSQL injection",
    family: Family::Injection,
    severity: Severity::High,
    cwe: 943,
    description: "A query takes an object where it expects a string, or joins input into a script, so an \
                  attacker can change what it matches, and for instance sign in without a password.",
    impact: "An attacker can read other users' documents, or sign in without a password.",
    remediation: "Check the type of each value before it reaches the query, or wrap it in `$eq`. Do not use \
                  `$where` with input.",
    example: &[
        "const name = z.string().parse(req.body.name);",
        "await users.findOne({ name: { $eq: name } });",
    ],
    depth: Depth::Standard,
    budget: 8,
    method: Method::Input(
        &[],
        |_, input| InputPlace::DATA.contains(&input.place),
        |experiment| Box::pin(examine(experiment)),
    ),
};

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let Experiment { input, endpoint, original, .. } = experiment;
    let mut proof = None;
    let takes_objects = endpoint
        .format_around(input)
        .map_or(input.place != InputPlace::Path, |format| format == Format::Json);
    if takes_objects && experiment.reacts() {
        let own = regex::escape(original);
        let either = |is_true| Trial {
            operator: Some("$regex"),
            text: format!("^({own}{}{})$", if is_true { '|' } else { '.' }, marker()),
        };
        proof = experiment.contrast(Difference::Truth, either).await?;
    } else if takes_objects && (endpoint.is_login || input.place == InputPlace::Json) {
        // Neither probe matches anything, but only a database can tell the real operator from the misspelt one.
        let named = |is_known| Trial {
            operator: Some(if is_known { "$regex" } else { "$regax" }),
            text: format!("^{}$", marker()),
        };
        proof = experiment.contrast(Difference::Syntax, named).await?;
    }
    // A script's error may be hidden, and then looks like a value that matches nothing.
    let may_be_quoted = experiment.is_full() && original.parse::<f64>().is_err();
    let mut is_deep = false;
    if proof.is_none() && experiment.reacts() && (may_be_quoted || experiment.breaks_on_quotes().await?) {
        is_deep = !experiment.breaks_on_quotes().await?;
        proof = experiment.by_condition("' && '{A}'==='{B}").await?;
    }
    let summary = format!(
        "In {TRIALS} trials, a query operator or a script in {} gave the ordinary response when it was valid \
         and true, and a different one (the control) when it was not. So the input is part of the query, not \
         a value in it.",
        input.phrase()
    );
    Ok(proof.map(|proof| {
        proof.prove(
            Draft::new(Severity::High, format!("NoSQL injection in {}", input.phrase()), summary)
                .deep(is_deep),
        )
    }))
}
