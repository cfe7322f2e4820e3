//! A POST for each event, signed as Standard Webhooks specifies.

use std::time::Duration;

use base64::{Engine, engine::general_purpose::STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use http::StatusCode;
use sha2::Sha256;

use super::{
    DeliveryError, Draft, Input, Job, Outcome, Secret, Spec,
    http::{allowed_url, call, describe_response, post, requested_retry_delay},
};
use crate::{Error, Result, error::try_all, input, store};

const PREFIX: &str = "whsec_";

pub(super) const SPEC: Spec = Spec {
    label: "Webhook",
    inputs: &[
        Input::new("url", "URL", "Each event is sent to this URL as JSON. Every member can see the URL."),
        Input::new(
            "secret",
            "Signing secret",
            "Leave it empty to have one generated. Once it is saved, that keeps it.",
        ),
    ],
    secret: Some(Secret { field: "secret", generate: Some(new_secret) }),
    pause: Duration::ZERO,
    supports_event: |_| true,
    check: |draft| Box::pin(check(draft)),
    perform: |job| Box::pin(perform(job)),
};

fn new_secret() -> String {
    format!("{PREFIX}{}", STANDARD.encode(rand::random::<[u8; 32]>()))
}

fn key_of(secret: &str) -> Result<Vec<u8>> {
    let key = STANDARD
        .decode(secret.strip_prefix(PREFIX).unwrap_or(secret))
        .ok()
        // The key lengths that Standard Webhooks specifies.
        .filter(|key| (24..=64).contains(&key.len()));
    key.ok_or_else(|| {
        Error::invalid(
            "secret",
            "expected whsec_ and 24 to 64 bytes in Base64. Leave it out to have one generated.",
        )
    })
}

async fn check(draft: &mut Draft<'_>) -> Result<()> {
    let url = allowed_url(draft).await;
    let secret = input::non_blank(draft.fields.secret.take()).map(|typed| input::trim(&typed).to_owned());
    let secret = secret.as_deref().map(key_of).transpose().map(|_| secret.clone());
    try_all!(url, secret);
    draft.secret = secret;
    draft.fields.summary = Some(format!("Webhook to {}{}", url.origin().ascii_serialization(), url.path()));
    draft.fields.url = Some(url.into());
    Ok(())
}

async fn perform(job: &Job<'_>) -> Outcome {
    let body = store::to_json(&job.payload.first)?;
    let id = job.delivery_id.to_string();
    let timestamp = job.platform.now().timestamp();
    let mut mac = Hmac::<Sha256>::new_from_slice(&key_of(&job.secret)?).map_err(Error::internal)?;
    mac.update(format!("{id}.{timestamp}.{body}").as_bytes());
    let request = post(job.action.url.as_deref().unwrap_or_default())
        .header("webhook-id", id)
        .header("webhook-timestamp", timestamp)
        .header("webhook-signature", format!("v1,{}", STANDARD.encode(mac.finalize().into_bytes())));
    let response = call(job, request, body).await?;
    // The body is never shown, so that a rule cannot be used to read the responses of arbitrary URLs.
    let why = describe_response(&response, "");
    match response.status() {
        status if status.is_success() => Ok(why),
        StatusCode::GONE => Err(DeliveryError::Final(why)),
        _ => Err(DeliveryError::Retryable { why, wait: requested_retry_delay(job, &response) }),
    }
}
