//! Input that a template engine reads as part of the template.

use super::{Check, Family, InputCheckTrait, Method, Verdict, multiplication::evaluates};
use crate::{
    checks::experiment::{Experiment, TEMPLATE_PRODUCTS},
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "template-injection",
    name: "Template injection",
    family: Family::Injection,
    severity: Severity::Critical,
    cwe: 1336,
    description: "Input is made part of a template before that is rendered. Most engines then let an attacker \
                  run code on the server.",
    impact: "An attacker can read the application's secrets, and with most engines run code on the server.",
    remediation: "Keep templates fixed, and hand input to them as data. Where users must write templates, use \
                  an engine without logic, such as Mustache.",
    example: &[r#"render_template_string("Hello {{ name }}", name=name)"#],
    depth: Depth::Standard,
    budget: 5,
    method: Method::Input(
        &[InputCheckTrait::Screened, InputCheckTrait::PassesFilters],
        |_, _| true,
        |experiment| Box::pin(examine(experiment)),
    ),
};

/// One notation each: for an engine that the combined probe breaks, and for notations that would break other engines.
const SINGLE: [&str; 4] = ["{V}{{{A}*{B}}}", "{V}${{A}*{B}}", "{V}{{A}*{B}}", "{V}#set($pq={A}*{B})$pq"];

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    if !experiment.is_echoed() || experiment.is_only_text().await {
        return Ok(None);
    }
    let further = &SINGLE[..if experiment.is_full() { SINGLE.len() } else { 0 }];
    let common = format!("{{V}}{TEMPLATE_PRODUCTS}");
    for &template in [common.as_str()].iter().chain(further) {
        if let Some(draft) =
            evaluates(experiment, template, "Template injection", "a template engine").await?
        {
            return Ok(Some(draft.deep(template != common)));
        }
    }
    Ok(None)
}
