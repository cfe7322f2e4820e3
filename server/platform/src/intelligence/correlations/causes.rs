//! Correlations between findings that have one signature: the same check, path and input on different origins.

use std::{cmp::Reverse, collections::HashMap};

use parapet_entity::{ApplicationScope, SeverityRank, finding::Column};
use parapet_scanner::{Severity, host_of, registrable_domain};
use parapet_surface::application_of;
use sea_orm::{ColumnTrait, QueryFilter};

use super::{Correlation, CorrelationItem, CorrelationKind, MAX_LISTED};
use crate::{
    Platform, Result,
    findings::FindingStatus,
    intelligence::{finding_briefs::findings_of, origin_inventory::OriginInventory},
    store::{self, Field, Packed},
};

#[derive(Clone, Copy)]
struct Member<'a> {
    origin: &'a str,
    id: &'a str,
    severity: Severity,
}

/// A group of open findings that share a signature.
pub(super) struct Cause<'a> {
    pub kind: CorrelationKind,
    signature: &'a str,
    severity: Severity,
    open: Vec<Member<'a>>,
    /// The staging origin on which the finding is fixed. Empty for a shared cause.
    fixed_on: &'a str,
}

/// The facts that identify an origin as one deployment of an application.
struct Deployment<'a> {
    is_staging: bool,
    application: String,
    /// Its registrable domain, if its environment is known from its target's tags.
    tagged_under: Option<&'a str>,
}

pub(super) async fn read(platform: &Platform, scope: &ApplicationScope) -> Result<Packed<5>> {
    let rows = findings_of(scope, &[FindingStatus::Open, FindingStatus::Fixed])
        .filter(Column::Severity.gt(SeverityRank(Severity::Info)))
        .filter(Column::Origin.ne(""));
    let fields = [
        Field::Text("signature"),
        Field::Text("origin"),
        Field::Id("id"),
        Field::Text("severity"),
        Field::Flag("status = 'open'"),
    ];
    Packed::read(platform.db.read(), rows, fields).await
}

/// Groups the findings into correlations, sorted in the order in which they are listed.
pub(super) fn among<'a>(rows: &'a Packed<5>, estate: &OriginInventory) -> Result<Vec<Cause<'a>>> {
    let mut by_signature = HashMap::<_, (Vec<_>, Vec<_>)>::new();
    let mut deployments = HashMap::new();
    for [signature, origin, id, severity, is_open] in rows.rows() {
        let deployment = deployments.entry(origin).or_insert_with(|| Deployment::of(origin, estate));
        if is_open == "1" {
            let severity = SeverityRank::try_from(store::parse::<i16>(severity)?)?.0;
            by_signature.entry(signature).or_default().0.push(Member { origin, id, severity });
        } else if deployment.is_staging {
            by_signature.entry(signature).or_default().1.push(origin);
        }
    }
    let mut causes = Vec::new();
    for (signature, (open, mut fixed)) in by_signature {
        let mut add = |kind, open: Vec<Member<'a>>, fixed_on| {
            let worst = open.iter().map(|member| member.severity).max();
            causes.extend(worst.map(|severity| Cause { kind, signature, severity, open, fixed_on }));
        };
        fixed.sort_unstable();
        let mut staging_by_key = HashMap::new();
        for (origin, deployment) in fixed.iter().map(|origin| (*origin, &deployments[origin])) {
            deployment.keys().for_each(|key| _ = staging_by_key.entry(key).or_insert(origin));
        }
        // The findings that are still open in production, grouped by the staging origin that has the fix.
        let mut lagging = HashMap::<_, Vec<_>>::new();
        for member in
            open.iter().filter(|member| !staging_by_key.is_empty() && !deployments[member.origin].is_staging)
        {
            if let Some(staging) = deployments[member.origin].keys().find_map(|key| staging_by_key.get(&key))
            {
                lagging.entry(*staging).or_default().push(*member);
            }
        }
        lagging.into_iter().for_each(|(staging, open)| add(CorrelationKind::FixedInStaging, open, staging));
        if open.iter().any(|member| member.origin != open[0].origin) {
            add(CorrelationKind::SharedCause, open, "");
        }
    }
    causes.sort_unstable_by_key(|it| {
        (Reverse(it.severity), it.kind, Reverse(it.open.len()), it.signature, it.fixed_on)
    });
    Ok(causes)
}

impl<'a> Deployment<'a> {
    fn of(origin: &'a str, estate: &OriginInventory) -> Self {
        let host = host_of(origin);
        let is_staging = estate.is_staging(origin);
        // A host name that marks a staging site also names its application, so its tags are not needed.
        let is_tagged =
            estate.is_tagged_production(origin) || (is_staging && !parapet_surface::is_staging_name(host));
        Self {
            is_staging,
            application: application_of(host),
            tagged_under: is_tagged.then(|| registrable_domain(host).unwrap_or_default()),
        }
    }

    /// Two deployments that share one of these keys belong to the same application.
    fn keys(&self) -> impl Iterator<Item = (bool, &str)> {
        [(false, self.application.as_str())].into_iter().chain(self.tagged_under.map(|domain| (true, domain)))
    }
}

impl Cause<'_> {
    /// Builds the correlation with an empty title. The caller fills in the title of its first finding.
    pub fn into_correlation(mut self) -> Result<Correlation> {
        self.open.sort_unstable_by_key(|member| (Reverse(member.severity), member.origin));
        let explanation = match self.kind {
            CorrelationKind::FixedInStaging => format!(
                "It is fixed on {}, and still open in production. Release that fix, and scan again.",
                self.fixed_on
            ),
            _ => format!(
                "The same check finds it at the same path and input on {} origins. One fix, in the code or the \
                 configuration that they share, may close them all.",
                self.open.len()
            ),
        };
        let item = |it: &Member<'_>| {
            Ok(CorrelationItem {
                label: it.origin.to_owned(),
                finding_id: Some(store::parse(it.id)?),
                asset_id: None,
            })
        };
        Ok(Correlation {
            kind: self.kind,
            title: String::new(),
            explanation,
            severity: Some(self.severity),
            signature: Some(self.signature.to_owned()),
            total: self.open.len(),
            items: self.open.iter().take(MAX_LISTED).map(item).collect::<Result<_>>()?,
        })
    }
}
