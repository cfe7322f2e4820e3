//! The gate's defaults for fields that a request omits: for the whole organisation, and for individual targets.

use std::collections::HashMap;

use async_graphql::{InputObject, SimpleObject};
use parapet_entity::{
    Tenant,
    gate_policy::{Column, Entity, Model},
};
use parapet_scanner::{Depth, mask_tokens};
use sea_orm::{ConnectionTrait, EntityTrait, IntoActiveModel, sea_query::OnConflict};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Actor, Error, IfMatch, Platform, Result, Versioned, actor::Action, application_map::ApplicationMap,
    audit, error::all_valid, hidden_urls::HiddenUrls, input, judgement::FailOn,
    orgs::members::lock_organisation, playbooks, scans::description, store, targets, version,
};

/// The longest wait for a deployment to start, so that a deployment that never starts cannot hold a scan for long.
pub const MAX_READY_SECONDS: u32 = 900;
/// The policy is stored as one JSON value, which every call to the gate reads whole.
const MAX_TARGETS: usize = 500;

/// The organisation's defaults for the CI gate.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, SimpleObject, InputObject)]
#[serde(default, deny_unknown_fields)]
#[graphql(input_name = "GatePolicyInput")]
#[graphql(complex)]
pub struct GatePolicy {
    /// The lowest severity that fails a build. Defaults to `high`.
    #[graphql(default_with = "FailOn::High")]
    pub fail_on: FailOn,
    /// The scan depth. Null means the playbook's depth, or `standard` without a playbook.
    pub depth: Option<Depth>,
    /// Only findings that were not known before fail a build.
    #[graphql(default)]
    pub new_only: bool,
    /// Lets a scan pass if it is incomplete only because it ran out of its time budget.
    #[graphql(default)]
    pub allow_out_of_time: bool,
    /// The seconds to wait for a deployment that is still starting.
    #[schema(maximum = 900)]
    #[graphql(default)]
    pub ready_timeout: u32,
    /// A playbook's id or name. It is stored as the id.
    pub playbook: Option<String>,
    /// An API description's URL, or its path on the deployment, such as `/openapi.json`.
    pub spec_url: Option<String>,
    /// Overrides for particular URLs. If several entries match, the one with the longest URL is used.
    #[graphql(default)]
    pub targets: Vec<TargetPolicy>,
}

version::by_content!(GatePolicy, |it| it);

/// Overrides for one URL, the URLs under it and its previews. A null field uses the organisation's default.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, SimpleObject, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(input_name = "TargetPolicyInput")]
pub struct TargetPolicy {
    /// The URL that this entry applies to.
    #[schema(example = "https://staging.example.com/")]
    pub target: String,
    /// The lowest severity that fails a build.
    pub fail_on: Option<FailOn>,
    /// How far the gate's scans go.
    pub depth: Option<Depth>,
    /// Whether only findings that were not known before fail a build.
    pub new_only: Option<bool>,
    /// Whether a scan can pass if it is incomplete only because it ran out of its time budget.
    pub allow_out_of_time: Option<bool>,
    /// The seconds to wait for a deployment that is still starting, up to 900.
    pub ready_timeout: Option<u32>,
    /// The id or name of the playbook to use. It is stored as the id.
    pub playbook: Option<String>,
    /// An API description's URL, or its path on the deployment, such as `/openapi.json`.
    pub spec_url: Option<String>,
}

impl GatePolicy {
    /// The policy with its URLs masked, and the whole URLs.
    async fn of(platform: &Platform, db: &impl ConnectionTrait, org: Tenant) -> Result<(Self, HiddenUrls)> {
        let Some(row) = Entity::find_by_id(org).one(db).await? else { return Ok(Default::default()) };
        let hidden = HiddenUrls::open(platform, &policy_associated_data(org), row.sealed_urls.as_deref());
        Ok((store::from_json(&row.policy)?, hidden))
    }

    /// The policy as JSON, with the names of its playbooks in place of their ids.
    fn audit_detail(&self, names: &HashMap<String, String>) -> Result<String> {
        let mut shown = self.clone();
        for playbook in shown.targets.iter_mut().map(|own| &mut own.playbook).chain([&mut shown.playbook]) {
            *playbook = playbook.as_ref().and_then(|id| names.get(id)).cloned();
        }
        store::to_json(&shown)
    }

    /// Each `spec_url`, with the URL of its entry. The default's is empty.
    fn spec_urls_mut(&mut self) -> impl Iterator<Item = (&str, &mut String)> {
        let own = self.targets.iter_mut().map(|own| (own.target.as_str(), &mut own.spec_url));
        [("", &mut self.spec_url)].into_iter().chain(own).filter_map(|(key, url)| Some((key, url.as_mut()?)))
    }

    /// Masks the tokens in the policy, and returns its row. A masked URL keeps the token that it has in `earlier`.
    pub(crate) fn hide_urls(
        &mut self,
        platform: &Platform,
        org: Tenant,
        earlier: &HiddenUrls,
    ) -> Result<Model> {
        let mut hidden = HiddenUrls::default();
        // An entry's own URL is only compared, so its tokens are not needed.
        self.targets.iter_mut().for_each(|own| own.target = mask_tokens(&own.target).into_owned());
        self.spec_urls_mut().try_for_each(|(key, url)| hidden.save(earlier, key, "spec_url", url))?;
        let sealed_urls = hidden.seal(platform, &policy_associated_data(org))?;
        Ok(Model { org_id: org, policy: store::to_json(self)?, sealed_urls })
    }

    /// Returns the policy with the overrides of the first of `urls` that has a matching entry. If several entries match
    /// that URL, the longest is used.
    pub(crate) async fn for_target(
        platform: &Platform,
        actor: &Actor,
        urls: [Option<&str>; 2],
    ) -> Result<Self> {
        let (mut general, hidden) = Self::of(platform, platform.db.read(), actor.org).await?;
        general.spec_urls_mut().for_each(|(key, url)| hidden.reveal(key, url));
        let covering = |url: &str| {
            general
                .targets
                .iter()
                .filter(|it| targets::covers(&it.target, &mask_tokens(url)))
                .max_by_key(|it| it.target.len())
        };
        let own = urls.into_iter().flatten().find_map(covering).cloned().unwrap_or_default();
        Ok(Self {
            fail_on: own.fail_on.unwrap_or(general.fail_on),
            depth: own.depth.or(general.depth),
            new_only: own.new_only.unwrap_or(general.new_only),
            allow_out_of_time: own.allow_out_of_time.unwrap_or(general.allow_out_of_time),
            ready_timeout: own.ready_timeout.unwrap_or(general.ready_timeout),
            playbook: own.playbook.or(general.playbook),
            spec_url: own.spec_url.or(general.spec_url),
            targets: Vec::new(),
        })
    }
}

pub async fn policy(platform: &Platform, actor: &Actor) -> Result<GatePolicy> {
    actor.require(Action::ReadOrganisation)?;
    let (mut policy, _) = GatePolicy::of(platform, platform.db.read(), actor.org).await?;
    let map = ApplicationMap::of(platform.db.read(), actor.org).await?;
    policy.targets.retain(|own| actor.scope.includes(map.of_url(&own.target)));
    Ok(policy)
}

pub(crate) fn policy_associated_data(org: Tenant) -> Vec<u8> {
    format!("gate policy {org}").into_bytes()
}

/// Replaces the whole policy.
pub async fn set_policy(
    platform: &Platform,
    actor: &Actor,
    mut policy: GatePolicy,
    if_match: &IfMatch,
) -> Result<GatePolicy> {
    actor.require(Action::SetGatePolicy)?;
    if policy.targets.len() > MAX_TARGETS {
        return Err(Error::invalid("targets", format!("give at most {MAX_TARGETS}.")));
    }
    let mut names = HashMap::new();
    let mut results = vec![
        check(platform, actor, policy.ready_timeout, &mut policy.playbook, &mut policy.spec_url, &mut names)
            .await,
    ];
    let mut seen = std::collections::HashSet::new();
    for (place, own) in policy.targets.iter_mut().enumerate() {
        let target = input::parse_target_url("target", &own.target).and_then(|url| {
            own.target = url.masked().to_string();
            match seen.insert(own.target.trim_end_matches('/').to_owned()) {
                true => Ok(()),
                false => Err(Error::invalid("target", "is in the list twice.")),
            }
        });
        let seconds = own.ready_timeout.unwrap_or_default();
        let rest = check(platform, actor, seconds, &mut own.playbook, &mut own.spec_url, &mut names).await;
        results.push(all_valid([target, rest]).map_err(|error| error.within(&format!("targets[{place}]"))));
    }
    all_valid(results)?;
    let replace =
        OnConflict::column(Column::OrgId).update_columns([Column::Policy, Column::SealedUrls]).to_owned();
    let txn = platform.db.begin().await?;
    lock_organisation(&txn, actor.org).await?;
    let (before, hidden) = GatePolicy::of(platform, &txn, actor.org).await?;
    if_match.check("policy", &before.version())?;
    let row = policy.hide_urls(platform, actor.org, &hidden)?;
    audit::record(platform, &txn, actor, "gate_policy.changed", actor.org, policy.audit_detail(&names)?)
        .await?;
    Entity::insert(row.into_active_model()).on_conflict(replace).exec_without_returning(&txn).await?;
    txn.commit().await?;
    Ok(policy)
}

/// Validates the fields that the policy and its entries share, and normalises `playbook` and `spec_url` in place.
/// Adds the playbook's name to `names`, by its id.
async fn check(
    platform: &Platform,
    actor: &Actor,
    ready_timeout: u32,
    playbook: &mut Option<String>,
    spec_url: &mut Option<String>,
    names: &mut HashMap<String, String>,
) -> Result<()> {
    let mut results = vec![check_ready_timeout(ready_timeout).map(drop)];
    if let Some(typed) = input::non_blank(playbook.take()) {
        results.push(playbooks::named(platform, actor, &typed).await.map(|named| {
            names.insert(named.id.clone(), named.definition.name);
            *playbook = Some(named.id);
        }));
    }
    if let Some(typed) = input::non_blank(spec_url.take()) {
        results.push(description::require(platform, actor));
        // A path has no origin until a scan is requested, so it is validated against a placeholder.
        let address = resolve_spec_url(&typed, Some("http://deployment/"));
        results.push(address.map(|address| {
            *spec_url = Some(if is_path(&typed) { input::trim(&typed).to_owned() } else { address })
        }));
    }
    all_valid(results)
}

pub(super) fn check_ready_timeout(seconds: u32) -> Result<u32> {
    match seconds {
        ..=MAX_READY_SECONDS => Ok(seconds),
        _ => Err(Error::invalid("ready_timeout", format!("must be from 0 to {MAX_READY_SECONDS} seconds."))),
    }
}

fn is_path(typed: &str) -> bool {
    input::trim(typed).starts_with('/')
}

/// Returns the API description's URL. A path is resolved against the target's origin, so that one setting works for
/// every preview.
pub(super) fn resolve_spec_url(typed: &str, target: Option<&str>) -> Result<String> {
    if !is_path(typed) {
        return Ok(input::parse_target_url("spec_url", typed)?.to_string());
    }
    let target = target.ok_or_else(|| Error::invalid("target", "is required where spec_url is a path."))?;
    let origin = input::parse_target_url("target", target)?.url().origin().ascii_serialization();
    Ok(input::parse_target_url("spec_url", &format!("{origin}{}", input::trim(typed)))?.to_string())
}
