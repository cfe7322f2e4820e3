//! Runs a playbook, once per scan however many of that scan's events match the rule.

use std::time::Duration;

use chrono::{DateTime, Utc};
use futures::future::BoxFuture;
use parapet_entity::{
    Within,
    delivery::{Column, Entity},
    scan,
};
use sea_orm::{ColumnTrait, DatabaseTransaction, QueryFilter};
use uuid::Uuid;

use super::{Draft, Input, Job, Outcome, Spec, required};
use crate::{
    Error, Platform, Result,
    error::try_all,
    events::DeliveryStatus,
    input,
    playbooks::{self, RunRequest},
    scan_records::Provenance,
    scans::{self, Purpose, Requester},
};

pub(super) const SPEC: Spec = Spec {
    label: "Run a playbook",
    inputs: &[
        Input::new(
            "playbook",
            "Playbook",
            "Its name or id. A scan that a rule started never starts another scan.",
        ),
        Input::new("target", "Target", "If empty, the playbook's target is scanned, or else the event's."),
    ],
    secret: None,
    pause: Duration::ZERO,
    supports_event: |_| true,
    check: |draft| Box::pin(check(draft)),
    perform: |job| Box::pin(perform(job)),
};

/// The delivery that a scan is started for.
struct ScanDelivery {
    trigger_id: Uuid,
    delivery_id: Uuid,
}

impl Requester for ScanDelivery {
    fn provenance(&self) -> Provenance {
        Provenance { trigger_id: Some(self.trigger_id), ..Provenance::default() }
    }

    fn record<'a>(
        self: Box<Self>,
        platform: &'a Platform,
        txn: &'a DatabaseTransaction,
        scan: &'a scan::Model,
    ) -> BoxFuture<'a, Result<()>> {
        // The delivery is completed in the scan's own transaction, so that a retry cannot start a second scan.
        let done = Entity::update_many(Within(scan.org_id))
            .col_expr(Column::Status, DeliveryStatus::Delivered.into())
            .col_expr(Column::Outcome, started(platform, scan.id).into())
            .col_expr(Column::NextAttemptAt, None::<DateTime<Utc>>.into())
            .col_expr(Column::FinishedAt, platform.now().into())
            .filter(Column::Id.eq(self.delivery_id))
            .filter(Column::NextAttemptAt.is_not_null());
        Box::pin(async move {
            match done.exec(txn).await?.rows_affected {
                0 => Err(Error::NotFound("pending delivery")),
                _ => Ok(()),
            }
        })
    }
}

pub(super) fn started(platform: &Platform, scan_id: Uuid) -> String {
    format!("Started {}", platform.link("scans", scan_id))
}

async fn check(draft: &mut Draft<'_>) -> Result<()> {
    let fields = &mut draft.fields;
    let playbook = match required("playbook", fields.playbook.take()) {
        Ok(typed) => playbooks::named(draft.platform, draft.actor, &typed).await,
        Err(missing) => Err(missing),
    };
    let target = input::non_blank(fields.target.take())
        .map(|typed| input::parse_target_url("target", &typed))
        .transpose();
    try_all!(playbook, target);
    if let Some(target) = target.as_ref().filter(|_| playbook.has_credentials) {
        playbook.definition.check_credentials_origin(target.as_str())?;
    }
    let on = target.as_ref().map(|target| format!(" on {target}")).unwrap_or_default();
    fields.summary = Some(format!("Run the playbook {}{on}", playbook.definition.name));
    fields.playbook = Some(playbook.id);
    fields.target = target.map(|target| target.to_string());
    Ok(())
}

async fn perform(job: &Job<'_>) -> Outcome {
    let platform = job.platform;
    let actor = job.actor().await?;
    let id = job.action.playbook.as_deref().unwrap_or_default();
    let request = RunRequest { target: job.action.target.clone(), ..RunRequest::default() };
    let (mut order, spec_url) = playbooks::draft_scan_request(platform, &actor, id, request).await?;
    if spec_url.is_none() {
        order.target = order.target.or(input::non_blank(Some(job.payload.first.data.target.url.clone())));
    }
    let order = order.with_description_url(platform, &actor, spec_url).await?;
    Ok(started(platform, scans::submit(platform, &actor, order, purpose(job)).await?.id))
}

pub(super) fn purpose(job: &Job<'_>) -> Purpose {
    Purpose::For(Box::new(ScanDelivery { trigger_id: job.rule.id, delivery_id: job.delivery_id }))
}
