//! Events, and the objects that conditions read and webhooks receive. No field of these objects is ever null.

use chrono::{DateTime, Utc};
pub use parapet_entity::trigger_event::EventKind;
use parapet_entity::{Json, Tenant, scan, target};
use parapet_scanner::SeverityCounts;
use sea_orm::{ConnectionTrait, QuerySelect};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    Platform, Result,
    application_map::Applications,
    judgement::Verdict,
    scan_records,
    targets::{self, Importance},
};

/// An event, in the payload layout of Standard Webhooks.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Event {
    #[serde(rename = "type")]
    pub kind: EventKind,
    pub timestamp: DateTime<Utc>,
    pub data: Objects,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Objects {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<FindingObject>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asset: Option<AssetObject>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<ChangeObject>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificate: Option<CertificateObject>,
    /// Blank where no scan caused the event.
    pub scan: ScanObject,
    pub target: TargetObject,
    /// Blank for what belongs to no application.
    #[serde(default)]
    pub application: ApplicationObject,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ApplicationObject {
    pub id: String,
    pub name: String,
    pub owner: String,
    pub importance: String,
}

impl ApplicationObject {
    pub fn of(applications: &Applications, id: Option<Uuid>) -> Self {
        applications.get(id).map_or_else(Self::default, |row| Self {
            id: row.id.to_string(),
            name: row.name.clone(),
            owner: row.owner.clone().unwrap_or_default(),
            importance: row.importance.to_string(),
        })
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FindingObject {
    pub id: String,
    pub title: String,
    pub severity: String,
    pub severity_rank: i16,
    pub confidence: String,
    pub check: String,
    pub cwe: u32,
    pub method: String,
    pub url: String,
    pub parameter: String,
    pub status: String,
    pub source: String,
    pub assignee: String,
    pub tags: Vec<String>,
    pub signature: String,
    pub fingerprint: String,
    pub summary: String,
    pub remediation: String,
    pub link: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ScanObject {
    pub id: String,
    pub target: String,
    pub depth: String,
    pub status: String,
    pub reason: String,
    pub risk_score: u8,
    pub inputs: u32,
    pub inputs_tested: u32,
    pub total_findings: u32,
    pub severity_counts: SeverityCounts,
    pub verdict: String,
    pub as_target: String,
    pub commit: String,
    pub branch: String,
    pub playbook: String,
    pub started_by_trigger: bool,
    pub link: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TargetObject {
    pub url: String,
    pub tags: Vec<String>,
    pub importance: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AssetObject {
    pub id: String,
    pub name: String,
    pub domain: String,
    pub status: String,
    pub sources: Vec<String>,
    pub addresses: Vec<String>,
    pub cname_chain: Vec<String>,
    pub is_public: bool,
    pub ports: Vec<u16>,
    pub technologies: Vec<String>,
    pub url: String,
    pub link: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ChangeObject {
    pub kind: String,
    pub port: u16,
    pub detail: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct CertificateObject {
    pub port: u16,
    pub subject: String,
    pub issuer: String,
    pub not_after: String,
    pub days_left: i64,
}

impl Objects {
    /// The objects that this kind of event has, with every field blank.
    pub(crate) fn blank(kind: EventKind) -> Self {
        Self {
            finding: kind.has_finding().then(FindingObject::default),
            asset: kind.has_asset().then(AssetObject::default),
            change: (kind == EventKind::AssetChanged).then(ChangeObject::default),
            certificate: (kind == EventKind::CertificateExpiring).then(CertificateObject::default),
            ..Self::default()
        }
    }
}

impl FindingObject {
    /// Its confidence, and its CWE if it has one.
    pub fn confidence_and_cwe(&self) -> String {
        match self.cwe {
            0 => self.confidence.clone(),
            cwe => format!("{}, CWE-{cwe}", self.confidence),
        }
    }

    /// The method and the URL.
    pub fn method_and_url(&self) -> String {
        format!("{} {}", self.method, self.url).trim().to_owned()
    }
}

impl ScanObject {
    pub fn of(platform: &Platform, row: &scan::Model, verdict: Option<Verdict>) -> Result<Self> {
        let scan = scan_records::view(row.clone())?;
        Ok(Self {
            id: scan.id.to_string(),
            target: scan.target,
            depth: scan.depth.to_string(),
            status: scan.status.to_string(),
            reason: scan.reason.unwrap_or_default(),
            risk_score: scan.summary.risk_score,
            inputs: scan.summary.coverage.inputs,
            inputs_tested: scan.summary.coverage.inputs_tested.unwrap_or_default(),
            total_findings: scan.summary.total_findings,
            severity_counts: scan.summary.severity_counts,
            verdict: verdict.map(|verdict| verdict.to_string()).unwrap_or_default(),
            as_target: scan.as_target.unwrap_or_default(),
            commit: scan.provenance.commit.unwrap_or_default(),
            branch: scan.provenance.branch.unwrap_or_default(),
            playbook: scan.provenance.playbook.map(|playbook| playbook.name).unwrap_or_default(),
            started_by_trigger: scan.provenance.trigger_id.is_some(),
            link: platform.link("scans", scan.id),
        })
    }
}

/// An organisation's saved targets: URL, tags and importance.
pub(crate) struct Targets(Vec<(String, Json<Vec<String>>, Importance)>);

impl Targets {
    pub async fn of(db: &impl ConnectionTrait, org: Tenant) -> Result<Self> {
        use target::Column;
        let own = target::Entity::find(org).select_only();
        Ok(Self(own.columns([Column::Url, Column::Tags, Column::Importance]).into_tuple().all(db).await?))
    }

    /// The event object for a URL, with the tags and importance of the closest saved target that covers it, if any.
    pub fn describe(&self, url: String) -> TargetObject {
        let saved = self
            .0
            .iter()
            .filter(|(root, ..)| targets::covers(root, &url))
            .max_by_key(|(root, ..)| root.len());
        match saved {
            Some((_, tags, importance)) => {
                TargetObject { url, tags: tags.0.clone(), importance: importance.to_string() }
            }
            None => TargetObject { url, tags: Vec::new(), importance: Importance::default().to_string() },
        }
    }
}
