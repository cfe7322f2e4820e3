//! Makes the event's asset a target and scans it. Wildcards and hosts without a website are skipped.

use std::time::Duration;

use super::{DeliveryError, Draft, Input, Job, Outcome, Spec, playbook};
use crate::{
    Result,
    asm::{self, AssetScanRequest},
    events::EventKind,
    input, playbooks,
};

pub(super) const SPEC: Spec = Spec {
    label: "Scan the asset",
    inputs: &[
        Input::new("tags", "Tags", "Optional, for the new target. Separated by commas."),
        Input::new("playbook", "Playbook", "Its name or id. Empty for a standard scan."),
    ],
    secret: None,
    pause: Duration::ZERO,
    supports_event: EventKind::has_asset,
    check: |draft| Box::pin(check(draft)),
    perform: |job| Box::pin(perform(job)),
};

async fn check(draft: &mut Draft<'_>) -> Result<()> {
    let fields = &mut draft.fields;
    fields.tags =
        Some(input::tags("tags", &fields.tags.take().unwrap_or_default())?).filter(|tags| !tags.is_empty());
    let mut summary = "Make the asset a target, and scan it".to_owned();
    if let Some(typed) = input::non_blank(fields.playbook.take()) {
        let playbook = playbooks::named(draft.platform, draft.actor, &typed).await?;
        summary += &format!(" with the playbook {}", playbook.definition.name);
        fields.playbook = Some(playbook.id);
    }
    fields.summary = Some(summary);
    Ok(())
}

async fn perform(job: &Job<'_>) -> Outcome {
    let asset = job
        .payload
        .first
        .data
        .asset
        .as_ref()
        .ok_or_else(|| DeliveryError::Final("The event has no asset.".into()))?;
    let request = AssetScanRequest {
        tags: job.action.tags.clone(),
        playbook: job.action.playbook.clone(),
        ..AssetScanRequest::default()
    };
    let actor = job.actor().await?;
    let adopted =
        Box::pin(asm::adopt(job.platform, &actor, &asset.id, request, || playbook::purpose(job))).await?;
    Ok(playbook::started(job.platform, adopted.scan.id))
}
