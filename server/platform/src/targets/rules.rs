//! The rules that saved targets impose on scans: write limits, patterns and pinned certificates.

use std::cmp::Reverse;

use parapet_entity::{
    Tenant,
    target::{Column, Entity, Model},
};
use parapet_scanner::{Expectations, GivenValues, PathRules, Plan, Target as TargetUrl, Writes};
use sea_orm::{ColumnTrait, QueryFilter, Select};

use super::origin_of;
use crate::{
    Error, Platform, Result,
    application_map::{scope_segments, segments},
    store,
};

/// The targets whose URL contains the scanned URL, nearest first, followed by those of the deployment that it previews.
///
/// Restrictions come from all of these targets, so that adding a target cannot lift another target's limits. Defaults,
/// and anything that widens the scan, come only from the nearest.
pub(crate) struct TargetRules(Vec<Model>);

impl TargetRules {
    pub async fn of(
        platform: &Platform,
        org: Tenant,
        scanned: &TargetUrl,
        parent: Option<&str>,
    ) -> Result<Self> {
        let mut rows = enclosing(platform, org, scanned).await?;
        if let Some(parent) = parent {
            rows.extend(enclosing(platform, org, &store::parse(parent)?).await?);
        }
        Ok(Self(rows))
    }

    /// Refuses a scan that asks for more than a target allows.
    pub fn permit(&self, requested: Option<Writes>, allow_destructive: bool) -> Result<()> {
        let Some((ceiling, row)) = self.ceiling() else { return Ok(()) };
        let target = self.name(row);
        if requested.is_some_and(|requested| requested > ceiling) {
            let allowed = if ceiling == Writes::None { "reading" } else { "creating records" };
            let problem = format!(
                "this is more than {target} allows, which is only {allowed}. Ask for less, or change the \
                 target's writes."
            );
            return Err(Error::invalid("writes", problem));
        }
        if allow_destructive && ceiling == Writes::None {
            let problem =
                format!("{target} allows no writes. Leave this out, or change the target's writes.");
            return Err(Error::invalid("allow_destructive", problem));
        }
        Ok(())
    }

    /// Returns the requested write level, or else the nearest target's default, capped by every target's limit.
    pub fn writes(&self, requested: Option<Writes>) -> Writes {
        let nearest = self.0.first().and_then(|row| row.writes);
        let wanted = requested.or(nearest).unwrap_or_default();
        self.ceiling().map_or(wanted, |(ceiling, _)| wanted.min(ceiling))
    }

    /// Adds the patterns, the values and the pinned certificates.
    pub fn apply(&self, plan: &mut Plan) -> Result<()> {
        for (index, row) in self.0.iter().enumerate() {
            let include: Vec<String> = match index {
                0 => row.include_patterns.0.clone(),
                _ => Vec::new(),
            };
            let exclude: Vec<String> = row.exclude_patterns.0.clone();
            let rules = PathRules::new(&include, &exclude).map_err(|error| {
                Error::invalid(error.field, format!("in {}: {}", self.name(row), error.message))
            })?;
            plan.paths = std::mem::take(&mut plan.paths).within(&rules);
        }
        if let Some(nearest) = self.0.first() {
            let values: Vec<String> = nearest.parameter_values.0.clone();
            plan.values = std::mem::take(&mut plan.values).over(GivenValues::parse(&values)?);
            let pinned: Vec<String> = nearest.certificate_fingerprints.0.clone();
            plan.pinned_certificates = pinned.iter().map(|it| store::parse(it)).collect::<Result<_>>()?;
        }
        Ok(())
    }

    /// Returns the expectations of the target with exactly this URL, or else of the preview's parent. They describe the
    /// whole application, so a scan of a sub-path does not inherit them.
    pub fn expectations(&self, scanned: &TargetUrl, parent: Option<&str>) -> Expectations {
        let whole = self.0.iter().find(|row| row.url == scanned.as_str() || Some(row.url.as_str()) == parent);
        whole.map(|row| row.expectations.0.clone()).unwrap_or_default()
    }

    /// The lowest write limit that any of the targets sets, with that target.
    fn ceiling(&self) -> Option<(Writes, &Model)> {
        self.0.iter().filter_map(|row| Some((row.writes?, row))).min_by_key(|(writes, _)| *writes)
    }

    /// Names a target in a message. Whoever scans has access to the nearest target's application, but perhaps to no other.
    fn name(&self, row: &Model) -> String {
        match self.0.first().is_some_and(|nearest| nearest.application_id == row.application_id) {
            true => format!("the target {}", row.url),
            false => "an enclosing target".to_owned(),
        }
    }
}

pub(super) fn on_origin(org: Tenant, target_url: &TargetUrl) -> Select<Entity> {
    let origin = store::like("", &origin_of(target_url), "/%");
    Entity::find(org).filter(Column::Url.like(origin))
}

/// Returns the targets on the URL's origin whose path equals or contains the URL's path, nearest first.
pub(super) async fn enclosing(
    platform: &Platform,
    org: Tenant,
    target_url: &TargetUrl,
) -> Result<Vec<Model>> {
    let scanned = segments(target_url.url());
    let mut rows = Vec::new();
    for row in on_origin(org, target_url).all(platform.db.read()).await? {
        let root = scope_segments(&store::parse(&row.url)?);
        if scanned.starts_with(&root) {
            rows.push((root.len(), row));
        }
    }
    // A target with exactly this URL comes first, because only its own pinned certificates may apply to its saved
    // credentials.
    rows.sort_by_key(|(depth, row)| (row.url != target_url.as_str(), Reverse(*depth), row.url.len(), row.id));
    Ok(rows.into_iter().map(|(_, row)| row).collect())
}

pub(crate) fn checked_expectations(typed: &Expectations) -> Result<Expectations> {
    Ok(typed.checked().map_err(|error| error.within("expect"))?)
}

#[cfg(test)]
mod tests {
    use parapet_entity::Json;

    use url::Url;

    use super::*;

    fn pinning(digit: &str) -> Model {
        Model {
            application_id: None,
            id: uuid::Uuid::now_v7(),
            org_id: sea_orm::TryFromU64::try_from_u64(1).unwrap(),
            url: "https://shop.test/".into(),
            tags: Json::default(),
            importance: Default::default(),
            origins: Json::default(),
            load_only_origins: Json::default(),
            sealed_auth: None,
            sealed_urls: None,
            sealed_headers: None,
            header_names: Json::default(),
            sealed_certificate: None,
            created_at: chrono::DateTime::UNIX_EPOCH,
            last_scanned_at: None,
            writes: None,
            expectations: Json::default(),
            include_patterns: Json::default(),
            exclude_patterns: Json::default(),
            parameter_values: Json::default(),
            certificate_fingerprints: Json(vec![digit.repeat(64)]),
        }
    }

    #[test]
    fn only_the_nearest_targets_pins_reach_the_plan() {
        let mut plan =
            Plan::new(TargetUrl::parse("https://shop.test/").unwrap(), chrono::DateTime::UNIX_EPOCH);
        TargetRules(vec![pinning("a"), pinning("b")]).apply(&mut plan).unwrap();
        assert_eq!(plan.pinned_certificates, ["a".repeat(64).parse().unwrap()]);
    }

    #[test]
    fn a_target_encloses_its_paths_in_every_spelling_and_no_neighbour() {
        let url = |path: &str| Url::parse(&format!("http://localhost{path}")).unwrap();
        for target in ["/shop", "/shop/", "/shop/index.php", "/shop?lang=de"] {
            let encloses = |path: &&str| segments(&url(path)).starts_with(&scope_segments(&url(target)));
            let within = ["/shop", "/shop/cart?id=1", "/Shop/", "/%73hop/a", "//shop", "/shop;v=1/a"];
            assert!(within.iter().all(encloses), "{target}");
            assert!(!["/", "/shopping", "/a/shop"].iter().any(encloses), "{target}");
        }
    }
}
