//! Input that is reflected in a page as code.
//!
//! The marker shows in which HTML contexts the input appears, and only payloads for those contexts are tried. The
//! response is then parsed again: a finding requires the probe's call to be where a browser would run it.

use std::{collections::VecDeque, sync::Arc};

use super::{Check, Family, InputCheckTrait, Method, Verdict, stored_xss};
use crate::{
    checks::experiment::{
        Experiment,
        breakout::{Attempt, context, payloads_for, shows_markdown},
        html_context::{HtmlContext, html_contexts},
    },
    client::{Draft, Untested},
    model::{
        Depth,
        ExchangeRole::{Baseline, Control, Probe, Repeat},
        InputPlace, Response, Severity, Value,
        document::Format,
    },
};

pub(super) const CHECK: Check = Check {
    id: "reflected-xss",
    name: "Reflected cross-site scripting",
    family: Family::Scripting,
    severity: Severity::High,
    cwe: 79,
    description: "Input is written into the page without being encoded for its context, so a crafted link runs \
                  an attacker's script with the rights of whoever opens it.",
    impact: "An attacker can act as any user who opens a crafted link or form.",
    remediation: "Encode the value where it is written, for that context: use the template engine's \
                  automatic HTML escaping and quote every attribute; pass data to scripts as JSON with `<` \
                  escaped, or in a data attribute; allow only http and https in URLs. Do not rely on \
                  filtering the input.",
    example: &["<p>Results for {{ query }}</p>", "<script>const query = {{ query | tojson }};</script>"],
    depth: Depth::Standard,
    budget: 16,
    method: Method::Input(
        &[InputCheckTrait::FollowsEcho, InputCheckTrait::Screened, InputCheckTrait::PassesFilters],
        |_, _| true,
        |experiment| Box::pin(examine(experiment)),
    ),
};

const WELL_FORMED: &str = r#"<svg onload="CALL"/>"#;

pub(super) const NEEDS_FOOTHOLD: &str =
    "An attacker who finds a way to set the value in a user's browser can act as that user.";
pub(super) const WITHOUT_SCRIPT: &str =
    "An attacker can disguise the page or take what is typed into it, but runs no script.";

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let Experiment { marked, original, .. } = experiment;
    if experiment.has_finding(stored_xss::CHECK.id) {
        return Err(Untested::skipped("What it stores already runs as a script."));
    }
    if experiment.is_echoed() {
        return break_out(experiment, marked, original).await;
    }
    // The value may only be echoed in a validation error, which the quotes can trigger.
    match experiment.quoted_ignoring_errors().await {
        Ok(refusal) => break_out(experiment, &refusal, &format!("{original}'")).await,
        Err(_) => Ok(None),
    }
}

/// Tries the payloads for each context. `marked` is a response that shows the marker, which was sent after `start`.
async fn break_out(experiment: &Experiment<'_>, marked: &Arc<Response>, start: &str) -> Verdict {
    let input = experiment.input;
    if !marked.is_rendered() {
        return Ok(None);
    }
    // If the XML is echoed with its tags, more tags can be injected, as long as the document stays well formed.
    let element = input.full_name().rsplit('/').next().map(|name| format!("{}</{name}>", experiment.marker));
    let is_markup = experiment.endpoint.format_around(input) == Some(Format::Xml)
        && element.is_some_and(|it| marked.text.contains(&it));
    let send = async |value: &str| {
        experiment.send_value(if is_markup { Value::Markup(value) } else { Value::Text(value) }).await
    };
    let mut tried = Vec::new();
    let mut failure = None;
    // An echo in capitals is still markup.
    let mut found = html_contexts(&marked.text.to_ascii_lowercase(), &experiment.marker);
    // The value may be a whole URL, in which case the marker only ended up in that URL's query.
    if start.contains('?') && found.contains(&HtmlContext::Attribute) {
        found.extend([HtmlContext::NavigationUrl, HtmlContext::FormAction]);
    }
    for landing in found {
        if !is_markup
            && !shows_markdown(experiment)
            && landing.is_plain_text()
            && experiment.is_only_text().await
        {
            continue;
        }
        let mut templates = VecDeque::from(if is_markup {
            vec![WELL_FORMED.into()]
        } else {
            payloads_for(experiment, &landing)
        });
        while let Some(template) = templates.pop_front() {
            // A cookie cannot contain a space, and a slash works just as well in a tag.
            let template =
                if input.place == InputPlace::Cookie { template.replace("<svg ", "<svg/") } else { template };
            if tried.contains(&template) {
                continue;
            }
            let first = Attempt::new(&template, start);
            let second = Attempt::new(&template, start);
            let without_space = template.replace("<svg ", "<svg/");
            tried.push(template);
            let probe = match send(&first.value).await {
                Ok(probe) if first.ran_in(&probe) => probe,
                Ok(probe) => {
                    // The tag came back, so the payload may have failed only because of its space.
                    let cut = first
                        .value
                        .split_once("<svg ")
                        .map(|(before, _)| format!("{}<svg", before.strip_prefix(start).unwrap_or(before)));
                    templates.extend(cut.filter(|cut| probe.text.contains(cut)).map(|_| without_space));
                    continue;
                }
                Err(untested) => {
                    failure = Some(untested);
                    break;
                }
            };
            let repeat = send(&second.value).await?;
            if !second.ran_in(&repeat) {
                continue;
            }
            // A link or a form cannot set a victim's headers or cookies.
            let (severity, impact) = match input.place {
                InputPlace::Header | InputPlace::HeaderName | InputPlace::Cookie => {
                    (Severity::Low, NEEDS_FOOTHOLD)
                }
                _ if first.is_scriptless() => (Severity::Medium, WITHOUT_SCRIPT),
                _ => (Severity::High, CHECK.impact),
            };
            let code = first.what();
            let summary = format!(
                "The value of {} is written into {}. Twice, {code} with a fresh random name came back where a \
                 browser acts on it; the control, a plain word, did not.",
                input.phrase(),
                context(&landing),
            );
            let draft = Draft::new(severity, format!("Cross-site scripting in {}", input.phrase()), summary);
            let draft = draft
                .impact(impact)
                .step(Baseline, &experiment.baseline)
                .step(Probe, &probe)
                .highlight(first.highlight(&probe));
            let draft = draft.step(Control, marked).highlight(&experiment.marker);
            return Ok(Some(draft.step(Repeat, &repeat).highlight(second.highlight(&repeat))));
        }
    }
    failure.map_or(Ok(None), Err)
}
