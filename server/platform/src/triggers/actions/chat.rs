//! Sends a message to an incoming webhook of Slack or of a compatible chat service, such as Mattermost.

use std::time::Duration;

use parapet_scanner::text;
use serde_json::json;

use super::{
    Draft, Input, Job, Outcome, Secret, Spec,
    http::{allowed_url, call, delivery_error, describe_response, post},
};
use crate::{Result, events::DeliveryPayload, input};

/// Slack's recommended maximum for a message's text.
const MAX_CHARS: usize = 4000;

pub(super) const SPEC: Spec = Spec {
    label: "Chat message",
    inputs: &[Input::new(
        "url",
        "Incoming webhook",
        "A Slack or Mattermost URL. It is never shown. Once it is saved, leave this empty to keep it.",
    )],
    secret: Some(Secret { field: "url", generate: None }),
    // Slack accepts one message per second from a webhook.
    pause: Duration::from_secs(1),
    supports_event: |_| true,
    check: |draft| Box::pin(check(draft, "Chat message")),
    perform: |job| Box::pin(perform(job)),
};

/// Keeps the webhook's URL as the action's secret.
pub(super) async fn check(draft: &mut Draft<'_>, label: &str) -> Result<()> {
    draft.fields.url = input::non_blank(draft.fields.url.take());
    draft.fields.summary = None;
    if draft.fields.url.is_some() {
        let url = allowed_url(draft).await?;
        draft.fields.summary = Some(format!("{label} through {}", url.host_str().unwrap_or_default()));
        draft.secret = Some(url.into());
    }
    Ok(())
}

async fn perform(job: &Job<'_>) -> Outcome {
    let text = message(job.payload, &job.platform.link("triggers", job.rule.id));
    let body = json!({"text": text, "unfurl_links": false, "unfurl_media": false});
    let response = call(job, post(&job.secret), body.to_string()).await?;
    // Slack's errors are single words, such as `channel_is_archived`. Any other body is not shown.
    let is_word =
        |body: &&str| body.len() <= 60 && body.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    let word = str::from_utf8(response.body()).ok().filter(is_word).unwrap_or_default();
    if response.status().is_success() {
        Ok(describe_response(&response, ""))
    } else {
        Err(delivery_error(job, &response, word))
    }
}

fn message(payload: &DeliveryPayload, rule_link: &str) -> String {
    let mut lines = vec![format!("*{}*", escape_markup(&payload.headline()))];
    lines.extend(payload.lines().iter().map(|line| escape_markup(line)));
    // Reserve space for the headline and the closing links.
    let mut room = MAX_CHARS - 1000;
    let mut unlisted = payload.unlisted();
    for finding in payload.findings() {
        let title = escape_markup(&text::line(&finding.title, 120));
        let place = escape_markup(&text::line(&finding.method_and_url(), 120));
        let line = format!("• <{}|{}> {title} {place}", finding.link, finding.severity);
        match room.checked_sub(line.chars().count()) {
            Some(left) => {
                room = left;
                lines.push(line);
            }
            None => unlisted += 1,
        }
    }
    lines.extend((unlisted > 0).then(|| format!("And {unlisted} more.")));
    let scan = &payload.first.data.scan.link;
    lines.push(if scan.is_empty() {
        format!("<{rule_link}|The rule>")
    } else {
        format!("<{scan}|The scan> · <{rule_link}|The rule>")
    });
    lines.join("\n")
}

/// Escapes text so that no chat service treats it as a mention, a link or code. A zero-width space is enough to stop a
/// mention or link from being recognised.
fn escape_markup(raw: &str) -> String {
    let escaped = text::line(raw, 1000).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let breaks = [
        ("@", "@\u{200b}"),
        ("://", ":\u{200b}//"),
        ("www.", "www\u{200b}."),
        ("](", "]\u{200b}("),
        ("`", "'"),
        ("*", "∗"),
    ];
    breaks.into_iter().fold(escaped, |raw, (live, dead)| raw.replace(live, dead))
}
