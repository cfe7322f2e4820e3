//! A plain-text e-mail, through the operator's SMTP server.

use std::time::Duration;

use lettre::message::header::ContentType;
use parapet_scanner::text;

use super::{DeliveryError, Draft, Input, Job, Outcome, Spec};
use crate::{
    Error, Result, mail,
    mail::{NO_SERVER, SendError},
};

pub(super) const SPEC: Spec = Spec {
    label: "E-mail",
    inputs: &[Input::new("to", "To", "Up to ten addresses, separated by commas.")],
    secret: None,
    pause: Duration::from_secs(1),
    supports_event: |_| true,
    check: |draft| Box::pin(async { check(draft) }),
    perform: |job| Box::pin(perform(job)),
};

fn check(draft: &mut Draft<'_>) -> Result<()> {
    draft.platform.mailer.as_ref().ok_or_else(|| Error::invalid("type", NO_SERVER))?;
    let typed = draft.fields.to.take().unwrap_or_default();
    let to = mail::recipients("to", &typed)?;
    draft.fields.summary = Some(format!("E-mail to {}", to.join(", ")));
    draft.fields.to = Some(to);
    Ok(())
}

async fn perform(job: &Job<'_>) -> Outcome {
    let mailer = job.platform.mailer.as_ref().ok_or_else(|| DeliveryError::retryable(NO_SERVER))?;
    let to = job.action.to.as_deref().unwrap_or_default();
    let draft = mailer
        .notification(job.delivery_id, to, &job.payload.headline(), job.platform.now())?
        .header(ContentType::TEXT_PLAIN);
    match mailer.send(&draft.body(body(job)).map_err(Error::internal)?).await {
        Ok(refused) if refused.is_empty() => Ok("The mail server accepted it.".into()),
        Ok(refused) => Ok(format!("The mail server accepted it, except for {}.", refused.join(", "))),
        Err(SendError::Refused(why)) => {
            Err(DeliveryError::Final(format!("The mail server refused it: {why}.")))
        }
        Err(SendError::Unavailable(why)) => {
            Err(DeliveryError::retryable(format!("The mail server did not accept it: {why}.")))
        }
    }
}

fn body(job: &Job<'_>) -> String {
    // Mail clients turn URLs into links, and a finding's URL may contain an attack payload.
    let unlinked = |raw: &str, limit| text::line(raw, limit).replace("://", ":\u{200b}//");
    let payload = job.payload;
    let scan = &job.payload.first.data.scan.link;
    let mut parts = vec![format!("{}.", payload.headline())];
    parts.extend(payload.lines().iter().map(|line| unlinked(line, 600)));
    parts.extend(payload.findings().map(|finding| {
        format!(
            "[{}] {}\n  {}\n  {}",
            finding.severity,
            unlinked(&finding.title, 300),
            unlinked(&finding.method_and_url(), 200),
            finding.link
        )
    }));
    parts.extend((payload.unlisted() > 0).then(|| format!("And {} more.", payload.unlisted())));
    parts.extend((!scan.is_empty()).then(|| format!("The scan: {scan}")));
    parts.push(format!(
        "Sent by the rule \"{}\": {}\n",
        job.rule.name,
        job.platform.link("triggers", job.rule.id)
    ));
    parts.join("\n\n")
}
