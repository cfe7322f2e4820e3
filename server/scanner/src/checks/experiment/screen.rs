//! One probe that combines those of several checks, for a form that adds a record with every submission.
//!
//! It contains both kinds of quote, a tag, and multiplications for a shell and for template engines. If the application
//! handles it like a harmless value and displays it only as text, the checks' own probes would find nothing either.

use std::sync::Arc;

use rand::RngExt;

use super::{
    TO_SHELL_OUTPUT,
    baseline::submit,
    compare::{WriteOutcome, distance_beyond_records, words},
    goes_by_outcome,
    html_context::{HtmlContext, html_contexts},
    original_value,
};
use crate::{
    client::{Session, Untested},
    model::{Endpoint, FRESH_MARKER, Input, InputPlace, Request, Response, Value, document::Format, marker},
};

/// How many words may differ when the probe is in a file name. Servers truncate such names, strip their punctuation and
/// make them unique. An error message changes more words than that.
const MAX_RENAMED_FILE_WORDS: usize = 3;

/// An input on which the combined probe had no effect.
#[derive(Clone)]
pub(crate) struct Screened {
    pub marker: String,
    pub response: Arc<Response>,
}

/// Sends the combined probe in all of these inputs at once. Returns `None` if it had any effect.
pub(crate) async fn screen(
    session: &Session,
    endpoint: &Endpoint,
    inputs: &[&Input],
    baseline: &Arc<Response>,
) -> Result<Option<Vec<Screened>>, Untested> {
    // In XML that is nested in a field, the probe would be escaped as text, and so would prove nothing.
    if inputs.iter().any(|it| it.inner.is_some() && endpoint.format_around(it) == Some(Format::Xml)) {
        return Ok(None);
    }
    // In this range, the product always has nine digits, so a page will not contain it by chance.
    let [a, b]: [u32; 2] = [(); 2].map(|()| rand::rng().random_range(10_007..31_607));
    let markers: Vec<_> = inputs.iter().map(|_| marker()).collect();
    let probe = |input: &Input, marker: &str| {
        let original = original_value(session, endpoint, input).unwrap_or_default();
        format!(
            "{original}{marker}'{marker}\"{marker} {marker}<svg onload={marker}><details ontoggle={marker}><b onclick={marker}></b>$(({a}*{b})){{{{{a}*{b}}}}}${{{a}*{b}}}<%={a}*{b}%>"
        )
    };
    let values: Vec<_> = inputs.iter().zip(&markers).map(|(input, marker)| probe(input, marker)).collect();
    let changes: Vec<_> =
        inputs.iter().zip(&values).map(|(input, value)| (*input, Value::Text(value))).collect();
    let response = session.follow_redirects(submit(session, endpoint, &changes).await?).await?;
    Untested::unless_available(&response)?;

    let in_header = |marker: &String| {
        response
            .handled()
            .headers
            .values()
            .any(|value| String::from_utf8_lossy(value.as_bytes()).contains(marker))
    };
    let has_same_words = || {
        let sent = format!("{} {}", values.join(" "), session.client.journal.sent_words(&endpoint.kind()));
        let is_renamed = inputs.iter().any(|input| input.place == InputPlace::FileName);
        distance_beyond_records(&words(&response), &words(baseline), &sent)
            <= if is_renamed { MAX_RENAMED_FILE_WORDS } else { 0 }
    };
    let is_handled_alike = WriteOutcome::of(&response) == WriteOutcome::of(baseline)
        && (goes_by_outcome(session, endpoint, baseline) || has_same_words());
    if !is_handled_alike || markers.iter().any(in_header) {
        return Ok(None);
    }
    let mut pages = vec![response.clone()];
    for (input, marker) in inputs.iter().zip(&markers) {
        let Some(url) = &input.shown_at else { continue };
        let known = pages[1..].iter().find(|page| page.url() == url).cloned();
        let page = match known {
            Some(page) => page,
            None => session.fetch(&Request::probe(url.clone())).await?,
        };
        // If the value is missing, it may have been lost to an error that the application hides.
        if !page.text.contains(marker) {
            return Ok(None);
        }
        pages.push(page);
    }
    let product = (a * b).to_string();
    let is_inert = pages
        .iter()
        .all(|page| !page.text.contains(&product) && markers.iter().all(|marker| is_only_text(page, marker)));
    if !is_inert || Box::pin(runs_in_silent_shell(session, endpoint, inputs, &response, [a, b])).await? {
        return Ok(None);
    }
    Ok(Some(markers.into_iter().map(|marker| Screened { marker, response: response.clone() }).collect()))
}

/// The combined probe's quotes make a command fail. So does a made-up value, and a page that shows only the command's
/// output is then the same for both. Such a form gets one more probe, without quotes.
async fn runs_in_silent_shell(
    session: &Session,
    endpoint: &Endpoint,
    inputs: &[&Input],
    response: &Arc<Response>,
    [a, b]: [u32; 2],
) -> Result<bool, Untested> {
    let shows_record = response.first().redirect().is_some() || inputs.iter().any(|it| it.shown_at.is_some());
    let added = TO_SHELL_OUTPUT.replace("{A}", &a.to_string()).replace("{B}", &b.to_string());
    let probe = |input: &Input| Some(endpoint.value(input).filter(|it| it.contains(FRESH_MARKER))? + &added);
    let values: Vec<_> = inputs.iter().filter_map(|input| Some((*input, probe(input)?))).collect();
    if shows_record || values.is_empty() {
        return Ok(false);
    }
    let changes: Vec<_> = values.iter().map(|(input, value)| (*input, Value::Text(value))).collect();
    Ok(submit(session, endpoint, &changes).await?.text.contains(&(a * b).to_string()))
}

fn is_only_text(page: &Response, marker: &str) -> bool {
    let text = page.text.to_ascii_lowercase();
    let has_raw_tag = text.contains(&format!("{marker}<svg"));
    !page.is_rendered()
        || (!has_raw_tag && html_contexts(&text, marker).iter().all(HtmlContext::is_plain_text))
}
