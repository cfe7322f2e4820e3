//! Input that is kept, and comes back as code in a page that anyone may open later.
//!
//! What stays on the target is a call to a function that does not exist.

use url::Url;

use super::{
    Check, Family, Method, Trait, Verdict, dom_xss,
    in_page::{shown, twice},
    reflected_xss::WITHOUT_SCRIPT,
};
use crate::{
    checks::experiment::{
        Experiment,
        breakout::{Attempt, context, payloads},
        landing::landings,
    },
    client::{Draft, Untested},
    discovery::browser::{self, Browser, Sink},
    model::{
        Class, Depth,
        ExchangeRole::{Control, Probe, Repeat},
        FRESH, Place, Severity,
    },
};

pub(super) const CHECK: Check = Check {
    id: "stored-xss",
    name: "Stored cross-site scripting",
    family: Family::Scripting,
    cwe: 79,
    owasp: &["A05:2025"],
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
        &[Trait::ReadsStoredValues, Trait::FollowsEcho, Trait::Screened],
        |_, input| input.shown_at.is_some() || matches!(input.place, Place::Form | Place::Json | Place::Xml),
        |experiment| Box::pin(examine(experiment)),
    ),
};

/// Each leaves a record.
const MAX_PAYLOADS_FOR_SCRIPTS: usize = 4;

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    match &experiment.input.shown_at {
        Some(page) => in_markup(experiment, page).await,
        None => Box::pin(drawn_by_scripts(experiment)).await,
    }
}

/// For a value that no page of the server's has, since a script fetches and writes it.
async fn drawn_by_scripts(experiment: &Experiment<'_>) -> Verdict {
    let Experiment { session, endpoint, original, marker, .. } = experiment;
    let is_worth_it = session.plan.browser.is_some() && (experiment.is_full() || endpoint.is_call_of_page());
    let is_new_text =
        endpoint.class == Some(Class::Create) && original.contains(FRESH) && endpoint.operation.is_none();
    let Some(page) = endpoint.page.as_ref().filter(|_| is_worth_it && is_new_text) else { return Ok(None) };
    if !experiment.read(page).await?.page().has_script() {
        return Ok(None);
    }
    let (browser, notifications) = Browser::start(session).await?;
    let open = async |watched| {
        browser.probe(&browser::Probe { address: page.clone(), given: None, watched, clicks: false }).await
    };
    let work = async {
        browser
            .join_session()
            .await
            .map_err(|error| Untested::failed(format!("It was not tested, because {error}.")))?;
        let marked = open(marker).await?;
        // The marker was stored without signs, so all of them are taken to arrive.
        let sinks: Vec<_> =
            marked.sinks.iter().map(|sink| Sink { after: "'\"<".into(), ..sink.clone() }).collect();
        for payload in dom_xss::payloads(&sinks).iter().take(MAX_PAYLOADS_FOR_SCRIPTS) {
            let store = || async {
                let (number, call) = dom_xss::call();
                let sent = experiment.send(&format!("{original}{}", payload.replace("CALL", &call))).await?;
                let loaded = open("").await?;
                Ok(loaded
                    .signals
                    .contains(&number)
                    .then(|| (sent, shown(&loaded, &format!("ran {call}")), call)))
            };
            let Some([(sent, later, first), (_, again, second)]) = twice(store).await? else { continue };
            let input = experiment.input.phrase();
            let summary = format!(
                "The value of {input} is kept, and a script writes it into the page at {}. In Chromium, a call with a fresh \
                 number in it twice ran there; the control, a plain word, did not.",
                page.path()
            );
            let draft =
                Draft::new(Severity::High, format!("Stored cross-site scripting in {input}"), summary)
                    .deep(true);
            let draft = draft
                .step(Probe, &sent)
                .step(Probe, &later)
                .highlight(first)
                .step(Control, &shown(&marked, "ran nothing of it"));
            return Ok(Some(draft.step(Repeat, &again).highlight(second)));
        }
        Ok(None)
    };
    browser.serving(notifications, work).await
}

async fn in_markup(experiment: &Experiment<'_>, page: &Url) -> Verdict {
    let shown = experiment.read(page).await?;
    let mut found = landings(&shown.text.to_ascii_lowercase(), &experiment.marker);
    if found.is_empty() {
        return Err(Untested::skipped("The page that showed an earlier value does not show this one."));
    }
    found.truncate(3);
    let store = async |attempt: &Attempt| {
        let sent = experiment.send(&attempt.value).await?;
        let later = experiment.read(page).await?;
        Ok::<_, Untested>(attempt.ran_in(&later).then_some((sent, later)))
    };
    for landing in found {
        for template in payloads(&landing) {
            let [first, second] = [(); 2].map(|()| Attempt::new(&template, &experiment.original));
            let Some((sent, later)) = store(&first).await? else { continue };
            let Some((_, again)) = store(&second).await? else { continue };
            // A notice that is shown once is not stored.
            if !second.ran_in(&*experiment.read(page).await?) {
                return Ok(None);
            }
            let input = experiment.input.phrase();
            let summary = format!(
                "The value of {input} is kept, and written into {} at {}. Twice, {} with a fresh random name stood \
                 there afterwards where a browser acts on it; the control, a plain word, did not.",
                context(&landing),
                page.path(),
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
