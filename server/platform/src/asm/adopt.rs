//! Makes an asset a target, and scans it.

use parapet_entity::target;
use parapet_scanner::{Depth, Writes};
use parapet_surface::is_under;
use sea_orm::{ColumnTrait, QueryFilter};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::assets;
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    input,
    playbooks::{self, RunRequest},
    scan_records::{self, Scan},
    scans::{self, PreparedRequest, Purpose},
    targets::{self, NewTarget, proven_domains},
};

/// How to scan an asset.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AssetScanRequest {
    /// The depth of the scan. Defaults to the playbook's depth, or else `standard`.
    pub depth: Option<Depth>,
    /// A playbook's id or name.
    pub playbook: Option<String>,
    /// Tags for the target, used only if the target is new.
    pub tags: Option<Vec<String>>,
    /// What the scan may write. Defaults to the playbook's setting, then the target's, then `create`.
    pub writes: Option<Writes>,
    /// Up to 100 patterns that limit what is scanned. They replace those of the playbook and the target.
    pub include: Option<Vec<String>>,
    /// Patterns of what is never requested or probed, added to those of the playbook and the target.
    pub exclude: Option<Vec<String>>,
}

/// An asset's target, and the scan that has just been started.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct AssetScan {
    /// The id of the asset's saved target, whether it was just created or already existed.
    pub target_id: Uuid,
    /// The scan that was queued.
    pub scan: Scan,
}

/// Scans an asset, and saves it as a target if it is not one. If the scan is refused, no target is saved.
pub async fn scan_asset(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    request: AssetScanRequest,
) -> Result<AssetScan> {
    Box::pin(adopt(platform, actor, id, request, || Purpose::Scan)).await
}

/// [`scan_asset`], for a caller that records the scan.
pub(crate) async fn adopt(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    request: AssetScanRequest,
    purpose: impl Fn() -> Purpose,
) -> Result<AssetScan> {
    let asset = assets::row(platform, actor, Action::ManageTargets, id).await?;
    let url = asset.url.ok_or_else(|| Error::NothingToScan(asset.name.clone()))?;
    let mut order = PreparedRequest { target: Some(url.clone()), ..PreparedRequest::default() };
    if let Some(playbook) = input::non_blank(request.playbook) {
        order = playbooks::build_scan_request(
            platform,
            actor,
            &playbook,
            RunRequest { target: order.target, ..RunRequest::default() },
        )
        .await?;
    }
    order.depth = request.depth.unwrap_or(order.depth);
    order.settings.overlay(request.writes, request.include, request.exclude);
    order.settings.check()?;

    let new = NewTarget { url: url.clone(), tags: request.tags, ..NewTarget::default() };
    let draft = targets::draft(platform, actor, new)?;
    let saved = target::Entity::find(actor.org).filter(target::Column::Url.eq(url));
    if saved.clone().one(platform.db.read()).await?.is_none() {
        let target_id = draft.id;
        match scans::submit(
            platform,
            actor,
            PreparedRequest { new_target: Some(draft), ..order.clone() },
            purpose(),
        )
        .await
        {
            // A simultaneous request has saved it.
            Err(Error::TargetExists(_)) => {}
            started => {
                let scan = scan_records::view(started?)?;
                // The TXT record that proves the domain also proves the new target. The scan has started, so a failure
                // here only leaves the target to be verified later.
                if proven_domains(platform, actor.org)
                    .await?
                    .iter()
                    .any(|domain| is_under(&asset.name, domain))
                {
                    Box::pin(targets::verify(platform, actor, &target_id.to_string())).await.ok();
                }
                return Ok(AssetScan { target_id, scan });
            }
        }
    }
    let target_id = saved.one(platform.db.read()).await?.ok_or(Error::NotFound("target"))?.id;
    Ok(AssetScan {
        target_id,
        scan: scan_records::view(scans::submit(platform, actor, order, purpose()).await?)?,
    })
}
