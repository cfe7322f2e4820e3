//! Posts an Adaptive Card to a Microsoft Teams channel, through a workflow's webhook.

use std::time::Duration;

use parapet_scanner::text;
use serde_json::{Value, json};

use super::{
    Input, Job, Outcome, Secret, Spec, chat,
    http::{call, delivery_error, describe_response, post},
};

pub(super) const SPEC: Spec = Spec {
    label: "Teams message",
    inputs: &[Input::new(
        "url",
        "Workflow webhook",
        "It is never shown. Once it is saved, leave this empty to keep it.",
    )],
    secret: Some(Secret { field: "url", generate: None }),
    // Teams throttles a webhook at four requests a second.
    pause: Duration::from_millis(500),
    supports_event: |_| true,
    check: |draft| Box::pin(chat::check(draft, "Teams message")),
    perform: |job| Box::pin(perform(job)),
};

async fn perform(job: &Job<'_>) -> Outcome {
    let attachment = json!({"contentType": "application/vnd.microsoft.card.adaptive", "content": card(job)});
    let response =
        call(job, post(&job.secret), json!({"type": "message", "attachments": [attachment]}).to_string())
            .await?;
    match response.status().is_success() {
        true => Ok(describe_response(&response, "")),
        false => Err(delivery_error(job, &response, "")),
    }
}

/// A `TextBlock` would read its text as Markdown, so the card has only text runs.
fn card(job: &Job<'_>) -> Value {
    let payload = job.payload;
    let open = |title: &str, url: &str| json!({"type": "Action.OpenUrl", "title": title, "url": url});
    // Even a text run expands `{{DATE(…)}}`, and clients turn a bare URL into a link.
    let run = |words: &str| json!({"type": "TextRun", "text": text::line(words, 300).replace("{{", "{\u{200b}{").replace("://", ":\u{200b}//")});
    let line = |runs: &[Value]| json!({"type": "RichTextBlock", "inlines": runs});
    let mut headline = run(&payload.headline());
    headline["weight"] = "Bolder".into();
    let mut body = vec![line(&[headline])];
    body.extend(payload.lines().iter().map(|words| line(&[run(words)])));
    body.extend(payload.findings().map(|finding| {
        let mut severity = run(&finding.severity);
        severity["selectAction"] = open("The finding", &finding.link);
        let place = text::line(&finding.method_and_url(), 120);
        line(&[severity, run(&format!(": {} {place}", text::line(&finding.title, 120)))])
    }));
    body.extend((payload.unlisted() > 0).then(|| line(&[run(&format!("And {} more.", payload.unlisted()))])));
    let scan = &payload.first.data.scan.link;
    let mut actions = Vec::from_iter((!scan.is_empty()).then(|| open("The scan", scan)));
    actions.push(open("The rule", &job.platform.link("triggers", job.rule.id)));
    json!({"type": "AdaptiveCard", "version": "1.4", "body": body, "actions": actions, "msteams": {"width": "Full"}})
}
