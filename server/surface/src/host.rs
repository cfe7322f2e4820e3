//! What is known about one name. It is stored as JSON.

use std::net::IpAddr;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Certificate;
use parapet_scanner::{
    Technology,
    egress::{AddressClass, classify},
};

parapet_scanner::word_enum! {
    /// What DNS says about a name.
    #[derive(Default)]
    #[schema(as = AssetStatus)]
    pub enum HostStatus {
        /// It has an address.
        Live = "live",
        /// It is an alias of a name that does not exist.
        Dangling = "dangling",
        /// It had a record, and has none now.
        Gone = "gone",
        /// A source names it, and it has never resolved.
        #[default]
        Unresolved = "unresolved",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Host {
    pub status: HostStatus,
    pub addresses: Vec<IpAddr>,
    /// The CNAME chain, in order.
    pub aliases: Vec<String>,
    /// Whether it cannot be told from a name that a wildcard answers for.
    pub by_wildcard: bool,
    /// The ports that have been tried.
    pub ports: Vec<u16>,
    /// The open ones.
    pub services: Vec<Service>,
    /// Why the last run did not connect to it.
    pub not_reached: Option<String>,
}

/// An open port.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = AssetService)]
pub struct Service {
    /// The TCP port's number.
    pub port: u16,
    /// Null unless it speaks HTTP.
    pub url: Option<String>,
    /// That of its front page, past redirects within its origin.
    pub http_status: Option<u16>,
    /// The HTML title of its front page, if it has one.
    pub title: Option<String>,
    /// Another origin that its front page leads to.
    pub redirects_to: Option<String>,
    /// The servers, frameworks and libraries that its front page gives away.
    pub technologies: Vec<Technology>,
    /// The TLS certificate that it presented. Null where it presented none.
    pub certificate: Option<Certificate>,
    /// The hosting service that says that nobody has claimed this name.
    pub unclaimed_at: Option<String>,
    /// When it was found open, if it had been found closed before.
    pub opened_at: Option<DateTime<Utc>>,
    /// Whether the last run got no answer, so that all this is from the run before.
    pub missed: bool,
}

impl Host {
    /// Whether DNS has a record for it, even one that dangles.
    pub fn exists(&self) -> bool {
        matches!(self.status, HostStatus::Live | HostStatus::Dangling)
    }

    pub fn is_public(&self) -> bool {
        self.addresses.iter().any(|address| classify(*address) == AddressClass::Public)
    }

    pub fn service(&self, port: u16) -> Option<&Service> {
        self.services.iter().find(|service| service.port == port)
    }

    /// The address to scan: that of its foremost web site, or the usual one where no port could be tried.
    pub fn url(&self, name: &str) -> Option<String> {
        if self.status != HostStatus::Live
            || name.starts_with('*')
            || self.services.iter().any(|it| it.unclaimed_at.is_some())
        {
            return None;
        }
        let sites = self.services.iter().filter_map(|service| Some((service, service.url.as_ref()?)));
        let foremost =
            sites.min_by_key(|(it, url)| (it.redirects_to.is_some(), !url.starts_with("https"), it.port));
        foremost
            .map(|(_, url)| url.clone())
            .or_else(|| self.ports.is_empty().then(|| format!("https://{name}/")))
    }
}
