//! Loads an organisation's open and accepted findings, with only the columns that ranking and attack chains need.

use std::collections::HashMap;

use parapet_entity::{
    ApplicationScope, SeverityRank,
    finding::{Column, Entity},
};
use parapet_scanner::{ChainLink, Risk, Severity};
use sea_orm::{ColumnTrait, ExprTrait, QueryFilter, Select};
use uuid::Uuid;

use crate::{
    Platform, Result,
    findings::{FindingStatus, is_not_preview},
    store::{self, Field, Packed},
};

pub(super) struct FindingBriefs {
    all: Packed<10>,
    /// Loaded separately, because attack chains use the parameter of few findings and the index does not cover it.
    parameters: Packed<2>,
}

/// The columns of one finding that ranking and attack chains need.
pub(super) struct FindingBrief<'a> {
    id: &'a str,
    pub link: ChainLink<'a>,
    /// `false` for an accepted finding, which is not ranked but can still be part of an attack chain.
    pub is_open: bool,
    /// The severity at which it counts towards a risk score.
    pub counted: Severity,
    /// When it was first seen or last reopened, as a Unix timestamp in seconds.
    pub opened_at: i64,
    pub application: Option<Uuid>,
    pub cves: &'a str,
}

impl FindingBrief<'_> {
    pub fn id(&self) -> Result<Uuid> {
        store::parse(self.id)
    }
}

/// Selects the organisation's findings that have one of these statuses, excluding those of previews.
pub(super) fn findings_of(scope: &ApplicationScope, statuses: &[FindingStatus]) -> Select<Entity> {
    let statuses = Column::Status.is_in(statuses.iter().copied());
    Entity::find_in(scope).filter(statuses).filter(is_not_preview())
}

pub(super) const OPEN_OR_ACCEPTED: &[FindingStatus] = &[FindingStatus::Open, FindingStatus::Accepted];

impl FindingBriefs {
    pub async fn of(platform: &Platform, scope: &ApplicationScope) -> Result<Self> {
        let has_parameter = || Column::CheckId.eq(ChainLink::CHECK_WITH_PARAMETER);
        let fields = [
            Field::Id("id"),
            Field::Text("origin"),
            Field::Text("check_id"),
            Field::Text("severity"),
            Field::Text("confidence"),
            Field::Flag("status = 'open'"),
            Field::Flag("found_severity IS NULL"),
            Field::Time("COALESCE(reopened_at, first_seen)"),
            Field::Id("application_id"),
            Field::Text("cves"),
        ];
        let relevant = findings_of(scope, OPEN_OR_ACCEPTED)
            .filter(Column::Severity.gt(SeverityRank(Severity::Info)).or(has_parameter()));
        let with_parameter =
            Entity::find_in(scope).filter(has_parameter()).filter(Column::Parameter.is_not_null());
        let (all, parameters) = tokio::try_join!(
            Packed::read(platform.db.read(), relevant, fields),
            Packed::read(platform.db.read(), with_parameter, [Field::Id("id"), Field::Text("parameter")]),
        )?;
        Ok(Self { all, parameters })
    }

    pub fn cves(&self) -> impl Iterator<Item = &str> {
        self.all.last_fields().flat_map(str::split_whitespace)
    }

    /// Parses the rows, and returns them oldest first.
    pub fn read(&self) -> Result<Vec<FindingBrief<'_>>> {
        let parameters: HashMap<_, _> =
            self.parameters.rows().map(|[id, parameter]| (id, parameter)).collect();
        let mut briefs = Vec::new();
        for [id, origin, check, severity, confidence, is_open, is_as_found, opened_at, application, cves] in
            self.all.rows()
        {
            let severity = SeverityRank::try_from(store::parse::<i16>(severity)?)?.0;
            let confidence = store::parse(confidence)?;
            let parameter =
                (check == ChainLink::CHECK_WITH_PARAMETER).then(|| parameters.get(id).copied()).flatten();
            briefs.push(FindingBrief {
                id,
                link: ChainLink { origin, check, severity, confidence, parameter },
                is_open: is_open == "1",
                counted: if is_as_found == "1" { Risk::counted(severity, confidence) } else { severity },
                opened_at: store::parse(opened_at)?,
                application: application.parse().ok(),
                cves,
            });
        }
        briefs.sort_unstable_by_key(|brief| (brief.opened_at, brief.id));
        Ok(briefs)
    }
}
