//! Input that is stored, and later appears as code in a page that anyone may open.
//!
//! The payload that stays on the target only calls a function that does not exist.

mod in_scripts;

use url::Url;

use super::{Check, Family, InputCheckTrait, Method, Verdict, reflected_xss::WITHOUT_SCRIPT};
use crate::{
    checks::experiment::{
        Experiment,
        breakout::{Attempt, context, payloads_for},
        html_context::html_contexts,
    },
    client::{Draft, Untested},
    model::{
        Depth,
        ExchangeRole::{Control, Probe, Repeat},
        InputPlace, Response, Severity,
    },
};

pub(super) const CHECK: Check = Check {
    id: "stored-xss",
    name: "Stored cross-site scripting",
    family: Family::Scripting,
    severity: Severity::High,
    cwe: 79,
    description: "Input is saved and later written into a page without being encoded, so an attacker's script \
                  runs for everyone who opens that page.",
    impact: "An attacker can act as any user who opens the page that shows the value.",
    remediation: "Encode the value where it is written, with the template engine's automatic escaping. Where \
                  users may write HTML, clean it with a sanitiser that allows a fixed list of elements. Then \
                  look through what is already stored.",
    example: &["<p>{{ comment.text }}</p>", "article.innerHTML = DOMPurify.sanitize(html);"],
    depth: Depth::Standard,
    budget: 24,
    method: Method::Input(
        &[InputCheckTrait::ReadsStoredValues, InputCheckTrait::FollowsEcho, InputCheckTrait::Screened],
        |_, input| {
            input.shown_at.is_some()
                || matches!(input.place, InputPlace::Form | InputPlace::Json | InputPlace::Xml)
        },
        |experiment| Box::pin(examine(experiment)),
    ),
};

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let Experiment { endpoint, input, .. } = experiment;
    if let Some(page) = &input.shown_at
        && let Some(draft) = in_markup(experiment, Some(page)).await?
    {
        return Ok(Some(draft));
    }
    let is_on_own_page =
        endpoint.record_list.is_some() && experiment.marked.hops.len() > 1 && experiment.is_echoed();
    if is_on_own_page && let Some(draft) = in_markup(experiment, None).await? {
        return Ok(Some(draft));
    }
    let is_worth_it = experiment.is_full() || (input.shown_at.is_none() && endpoint.is_call_of_page());
    match input.shown_at.as_ref().or(endpoint.page.as_ref()) {
        Some(page) if is_worth_it => Box::pin(in_scripts::examine(experiment, page)).await,
        _ => Ok(None),
    }
}

/// Tests the server-rendered markup of `page`. If `page` is `None`, tests each record's own page, where the response to
/// its form ends.
async fn in_markup(experiment: &Experiment<'_>, page: Option<&Url>) -> Verdict {
    let read_after = async |sent: &Response| experiment.read(page.unwrap_or(sent.final_url())).await;
    let shown = read_after(&experiment.marked).await?;
    let mut found = html_contexts(&shown.text.to_ascii_lowercase(), &experiment.marker);
    if found.is_empty() {
        return Err(Untested::skipped("The page that showed an earlier value does not show this one."));
    }
    // Every payload leaves a record on the target, so only the first few contexts are tried.
    found.truncate(3);
    let store = async |attempt: &Attempt| {
        let sent = experiment.send(&attempt.value).await?;
        let later = read_after(&sent).await?;
        Ok::<_, Untested>(attempt.ran_in(&later).then_some((sent, later)))
    };
    for landing in found {
        for template in payloads_for(experiment, &landing) {
            let [first, second] = [(); 2].map(|()| Attempt::new(&template, &experiment.original));
            let Some((sent, later)) = store(&first).await? else { continue };
            let Some((sent_again, again)) = store(&second).await? else { continue };
            // Read the page again, because a flash message that is shown once is not stored XSS.
            if !second.ran_in(&*read_after(&sent_again).await?) {
                return Ok(None);
            }
            let input = experiment.input.phrase();
            let summary = format!(
                "The value of {input} is stored, and written into {} at {}. Twice, {} with a fresh random \
                 name appeared there afterwards where a browser acts on it; the control, a plain word, did \
                 not.",
                context(&landing),
                later.url().path(),
                first.what(),
            );
            let (severity, impact) = if first.is_scriptless() {
                (Severity::Medium, WITHOUT_SCRIPT)
            } else {
                (Severity::High, CHECK.impact)
            };
            let draft = Draft::new(severity, format!("Stored cross-site scripting in {input}"), summary)
                .impact(impact)
                .comparison();
            let draft = draft.step(Probe, &sent).step(Probe, &later).highlight(first.highlight(&later));
            return Ok(Some(
                draft
                    .step(Control, &shown)
                    .highlight(&experiment.marker)
                    .step(Repeat, &again)
                    .highlight(second.highlight(&again)),
            ));
        }
    }
    Ok(None)
}
