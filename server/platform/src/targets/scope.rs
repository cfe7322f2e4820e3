//! What targets give a scan: the hosts that are proven, further origins, saved credentials and access proxy secrets.

use parapet_entity::{Tenant, domain, target, target_proof};
use parapet_scanner::{
    Auth, AuthFields, Claim, Ownership, Plan, Refusal, Target as TargetUrl, has_masked_token,
};
use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter, QuerySelect};
use url::Url;

use super::{Challenge, access_proxy, challenge, credentials_associated_data, proof::OUTAGE_GRACE, rules};
use crate::{
    Error, Platform, Result, application_map::ApplicationMap, hidden_urls::refuse_masked, input, store,
    targets,
};

/// Which saved target gives a scan its secrets and origins.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TargetMatch {
    /// The target with exactly the scanned URL.
    Exact,
    /// The nearest target whose URL equals or contains the scanned URL.
    Nearest,
}

pub(crate) async fn saved_credentials(
    platform: &Platform,
    org: Tenant,
    target_url: &TargetUrl,
    matching: TargetMatch,
) -> Result<Option<AuthFields>> {
    let Some(row) = saved(platform, org, target_url, matching).await? else {
        return match matching {
            TargetMatch::Exact => Ok(None),
            TargetMatch::Nearest => refuse_unused_credentials(platform, org, target_url).await.map(|()| None),
        };
    };
    let Some(encrypted) = &row.sealed_auth else { return Ok(None) };
    platform.vault.decrypt_json(&credentials_associated_data(&row), encrypted).map_err(|why| {
        Error::invalid(
            "auth",
            format!("the target's saved credentials cannot be read: {why}. Save them again."),
        )
    })
}

/// Refuses the scan if credentials are saved for another path on the same origin. The user probably expects the scan to
/// use them, and would otherwise get a signed-out scan without noticing.
async fn refuse_unused_credentials(platform: &Platform, org: Tenant, target_url: &TargetUrl) -> Result<()> {
    let with_credentials = rules::on_origin(org, target_url).filter(target::Column::SealedAuth.is_not_null());
    let Some(row) = with_credentials.one(platform.db.read()).await? else { return Ok(()) };
    // Whoever scans this URL may have no access to another application's targets.
    let map = ApplicationMap::of(platform.db.read(), org).await?;
    let saved_for = match row.application_id == map.of_url(target_url.as_str()) {
        true => &row.url,
        false => "another path of this origin",
    };
    let problem = format!(
        "credentials are saved for {saved_for}, and {target_url} does not lie under that. Give credentials, or choose none to scan signed out (in the API, {{}})."
    );
    Err(Error::invalid("auth", problem))
}

/// Adds the organisation's current ownership proofs, and the target's origins and access proxy secrets, to a plan.
pub(crate) async fn extend(
    platform: &Platform,
    org: Tenant,
    mut plan: Plan,
    shown: &TargetUrl,
    matching: TargetMatch,
) -> Result<Plan> {
    plan.ownership = Ownership::Proven(claims(platform, org).await?);
    if let Some(row) = saved(platform, org, shown, matching).await? {
        plan.origins = row.origins.iter().map(|origin| store::parse(origin)).collect::<Result<_>>()?;
        plan.load_only_origins =
            row.load_only_origins.iter().map(|origin| store::parse(origin)).collect::<Result<_>>()?;
        plan.access_proxy = access_proxy::saved(platform, &row)?;
    }
    Ok(plan)
}

/// Replaces a masked token with the saved target's. Fails if there is none.
pub(crate) async fn with_saved_token(platform: &Platform, org: Tenant, url: TargetUrl) -> Result<TargetUrl> {
    let mut whole = url.to_string();
    if has_masked_token(&whole)
        && let Some(row) = saved(platform, org, &url, TargetMatch::Exact).await?
    {
        super::hidden_urls(platform, &row).reveal("url", &mut whole);
    }
    refuse_masked("target", &whole)?;
    store::parse(&whole)
}

/// Refuses a target to save whose masked token could not be restored. `unchanged` is a masked URL whose token the caller
/// has.
pub(crate) async fn check_masked(
    platform: &Platform,
    org: Tenant,
    typed: Option<&str>,
    unchanged: Option<&str>,
) -> Result<()> {
    let Some(typed) = typed.filter(|typed| has_masked_token(typed)) else { return Ok(()) };
    let url = input::parse_target_url("target", typed)?;
    if unchanged != Some(url.as_str()) {
        with_saved_token(platform, org, url).await?;
    }
    Ok(())
}

/// Who may get the credentials of a plan from [`extend`], besides its own origin: further origins, probed or load-only,
/// and the holders of pinned certificates.
pub(crate) fn recipients(plan: &Plan) -> Vec<String> {
    let origins =
        plan.origins.iter().chain(&plan.load_only_origins).map(|root| root.origin().ascii_serialization());
    origins.chain(plan.pinned_certificates.iter().map(ToString::to_string)).collect()
}

/// The [`recipients`] for a scan of this URL.
pub(crate) async fn saved_recipients(
    platform: &Platform,
    org: Tenant,
    target_url: &TargetUrl,
) -> Result<Vec<String>> {
    let row = saved(platform, org, &target_url.masked(), TargetMatch::Nearest).await?;
    Ok(row
        .map(|row| [row.origins.0, row.load_only_origins.0, row.certificate_fingerprints.0].concat())
        .unwrap_or_default())
}

/// Checks a plan from [`extend`] against the egress guard. If an ownership proof is missing, the error explains how to
/// provide it.
pub(crate) async fn admit(platform: &Platform, org: Tenant, plan: Plan) -> Result<Plan> {
    let Err(refusal) = platform.egress.admit(&plan).await else { return Ok(plan) };
    let Some(url) = lacking_proof(&plan, &refusal) else { return Err(refusal.into()) };
    Err(Error::TargetUnproven(format!(
        "{} is public, and your organisation has not proven that it controls it. To prove it, {}. Then add \
         it as a target, and verify that. A quick scan without a form login needs no proof.",
        url.origin().ascii_serialization(),
        Challenge::new(url, &challenge::token(platform, org).await?).instructions(),
    )))
}

fn lacking_proof<'a>(plan: &'a Plan, refusal: &Refusal) -> Option<&'a Url> {
    let Refusal::Unproven { host } = refusal else { return None };
    let logins = plan.users().filter_map(Auth::login_url);
    let mut urls = [plan.target.url()].into_iter().chain(&plan.origins).chain(logins);
    urls.find(|url| url.host_str() == Some(host) && !plan.ownership.covers(url))
}

/// The origins that scans of this URL probe, its own first.
pub(crate) async fn origins_of(db: &impl ConnectionTrait, org: Tenant, url: &str) -> Result<Vec<String>> {
    let own = target::Entity::find(org);
    match own.filter(target::Column::Url.eq(url)).one(db).await? {
        Some(row) => super::probed_origins(&row),
        None => Ok(vec![super::origin_of(&store::parse(url)?)]),
    }
}

async fn saved(
    platform: &Platform,
    org: Tenant,
    target_url: &TargetUrl,
    matching: TargetMatch,
) -> Result<Option<target::Model>> {
    if matching == TargetMatch::Nearest {
        return Ok(rules::enclosing(platform, org, target_url).await?.into_iter().next());
    }
    let own = target::Entity::find(org);
    Ok(own.filter(target::Column::Url.eq(target_url.as_str())).one(platform.db.read()).await?)
}

/// Returns the origins and domains that the organisation has proven.
pub(crate) async fn claims(platform: &Platform, org: Tenant) -> Result<Vec<Claim>> {
    use target_proof::{Column, Entity};
    let proven: Vec<(String, Option<String>)> = Entity::find(org)
        .select_only()
        .columns([Column::Origin, Column::Domain])
        .filter(Column::Method.is_not_null())
        .into_tuple()
        .all(platform.db.read())
        .await?;
    let claim = |(origin, domain): (String, Option<String>)| match domain {
        Some(domain) => Ok(Claim::Domain(domain)),
        None => Ok(Claim::Origin(store::parse::<Url>(&origin)?.origin())),
    };
    let domains =
        targets::proven_domains(platform, org).await?.into_iter().map(|name| Ok(Claim::Domain(name)));
    proven.into_iter().map(claim).chain(domains).collect()
}

pub(crate) async fn proven_domains(platform: &Platform, org: Tenant) -> Result<Vec<String>> {
    let proven = domain::Entity::find(org)
        .filter(domain::Column::ProvenBy.is_not_null())
        .filter(domain::Column::ConfirmedAt.gt(platform.now() - OUTAGE_GRACE));
    Ok(proven.select_only().column(domain::Column::Name).into_tuple().all(platform.db.read()).await?)
}
