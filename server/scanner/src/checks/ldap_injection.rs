//! Input that becomes part of an LDAP filter.
//!
//! A filter reads `\61` as `a`. The probe escapes the value's first letter in that way, so it matches no further
//! entries.

use super::{Check, Family, InputCheckTrait, Method, Verdict};
use crate::{
    checks::experiment::{
        Experiment,
        contrast::{Difference, TRIALS, Trial},
    },
    client::Draft,
    model::{Confidence, Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "ldap-injection",
    name: "LDAP injection",
    family: Family::Injection,
    severity: Severity::High,
    cwe: 90,
    description: "Input is joined into a directory filter as text, so an attacker can change which entries it \
                  matches, and read attributes a character at a time.",
    impact: "An attacker can list the directory's entries and read their attributes.",
    remediation: "Escape each value with the directory library's function for filters, not its function for \
                  distinguished names.",
    example: &[r#"query = f"(uid={ldap.filter.escape_filter_chars(name)})""#],
    depth: Depth::Standard,
    budget: 2,
    method: Method::Input(
        &[InputCheckTrait::Screened],
        |_, input| input.is_data(),
        |experiment| Box::pin(examine(experiment)),
    ),
};

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let original = &experiment.original;
    let Some(first) =
        original.bytes().next().filter(|first| first.is_ascii_alphabetic() && experiment.reacts())
    else {
        return Ok(None);
    };
    // A filter ignores letter case, so the control changes more than that.
    let spelt = |is_same| Trial {
        operator: None,
        text: format!("\\{:02x}{}", if is_same { first } else { b'~' }, &original[1..]),
    };
    let input = experiment.input.phrase();
    let summary = format!(
        "In {TRIALS} trials, {input} gave the ordinary response with its first character written as an LDAP \
         escape, and a different response with the escape of another character (the control). So the value \
         reaches a filter unescaped."
    );
    let draft = Draft::new(Severity::High, format!("LDAP injection in {input}"), summary)
        .confidence(Confidence::Firm);
    Ok(experiment.contrast(Difference::Truth, spelt).await?.map(|proof| proof.prove(draft)))
}
