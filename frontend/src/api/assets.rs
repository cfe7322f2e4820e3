//! The hosts under watched domains, and their changes.

use cynic::Id;

use super::{DateTime, IdVariablesFields, PageInfo, account::Permissions, scans::ScanId, schema};

#[derive(cynic::QueryVariables)]
pub struct AssetListVariables {
    pub after: Option<String>,
    pub domain_id: Option<Id>,
    pub status: Option<AssetStatus>,
    pub search: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "AssetListVariables")]
pub struct AssetListQuery {
    #[arguments(first: 50, after: $after, domainId: $domain_id, status: $status, search: $search)]
    pub assets: AssetConnection,
}

#[derive(cynic::QueryFragment)]
pub struct AssetConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<Asset>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "IdVariables")]
pub struct AssetQuery {
    pub me: Permissions,
    #[arguments(id: $id)]
    pub asset: Asset,
}

#[derive(cynic::QueryFragment)]
pub struct Asset {
    pub id: Id,
    pub domain_id: Id,
    pub name: String,
    pub status: AssetStatus,
    pub sources: Vec<AssetSource>,
    pub addresses: Vec<String>,
    pub cname_chain: Vec<String>,
    pub by_wildcard: bool,
    pub services: Vec<AssetService>,
    pub not_reached: Option<String>,
    pub url: Option<String>,
    pub first_seen: DateTime,
    pub checked_at: DateTime,
}

#[derive(cynic::QueryFragment)]
pub struct AssetService {
    pub port: i32,
    pub http_status: Option<i32>,
    pub title: Option<String>,
    pub redirects_to: Option<String>,
    pub technologies: Vec<Technology>,
    pub certificate: Option<AssetCertificate>,
    pub missed: bool,
}

#[derive(cynic::QueryFragment)]
pub struct Technology {
    pub name: String,
    pub version: Option<String>,
}

#[derive(cynic::QueryFragment)]
pub struct AssetCertificate {
    pub issuer: String,
    pub not_after: DateTime,
    pub trusted: bool,
    pub expiring: bool,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum AssetStatus {
    Live,
    Dangling,
    Gone,
    Unresolved,
}

impl AssetStatus {
    pub const ALL: [Self; 4] = [Self::Live, Self::Dangling, Self::Gone, Self::Unresolved];

    pub fn label(self) -> &'static str {
        match self {
            Self::Live => "Live",
            Self::Dangling => "Dangling",
            Self::Gone => "Gone",
            Self::Unresolved => "Unresolved",
        }
    }
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum AssetSource {
    Listed,
    CtLog,
    Dns,
    CommonName,
    Certificate,
    Crawl,
}

impl AssetSource {
    pub fn label(self) -> &'static str {
        match self {
            Self::Listed => "Listed",
            Self::CtLog => "Certificate log",
            Self::Dns => "DNS records",
            Self::CommonName => "Common name",
            Self::Certificate => "Certificate",
            Self::Crawl => "Crawl",
        }
    }
}

#[derive(cynic::QueryVariables)]
pub struct ChangesVariables {
    pub after: Option<String>,
    pub domain_id: Option<Id>,
    pub asset_id: Option<Id>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "ChangesVariables")]
pub struct ChangesQuery {
    #[arguments(first: 50, after: $after, domainId: $domain_id, assetId: $asset_id)]
    pub asset_changes: AssetChangeConnection,
}

#[derive(cynic::QueryFragment)]
pub struct AssetChangeConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<AssetChange>,
}

#[derive(cynic::QueryFragment)]
pub struct AssetChange {
    pub asset_id: Id,
    pub name: String,
    pub kind: AssetChangeKind,
    pub detail: String,
    pub at: DateTime,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum AssetChangeKind {
    Added,
    Removed,
    Dangling,
    DnsChanged,
    WildcardAdded,
    WildcardRemoved,
    PortOpened,
    PortClosed,
    CertificateChanged,
    TechnologyChanged,
}

impl AssetChangeKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Added => "Added",
            Self::Removed => "Removed",
            Self::Dangling => "Dangling",
            Self::DnsChanged => "DNS changed",
            Self::WildcardAdded => "Wildcard added",
            Self::WildcardRemoved => "Wildcard removed",
            Self::PortOpened => "Port opened",
            Self::PortClosed => "Port closed",
            Self::CertificateChanged => "New certificate",
            Self::TechnologyChanged => "Technology changed",
        }
    }
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct ScanAsset {
    #[arguments(id: $id)]
    pub scan_asset: AssetScan,
}

#[derive(cynic::QueryFragment)]
pub struct AssetScan {
    pub scan: ScanId,
}
