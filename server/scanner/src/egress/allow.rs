//! A list of hosts and address ranges, as an operator writes it.

use std::{
    net::{IpAddr, SocketAddr},
    str::FromStr,
};

use ipnet::IpNet;
use url::Host;

/// Hosts, `*.domain` patterns, addresses and CIDR ranges. Hosts and addresses may carry a port.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AllowList(Vec<Entry>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Entry {
    pattern: Pattern,
    port: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Pattern {
    Name(String),
    /// Holds the domain with its leading dot.
    Subdomains(String),
    Range(IpNet),
}

/// An entry that an [`AllowList`] cannot hold.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a host, host:port, *.domain, IP address or CIDR range")]
pub struct AllowListError(String);

impl AllowList {
    /// Adds one port of one address.
    pub fn allow_address(&mut self, address: SocketAddr) {
        self.0.push(Entry { pattern: single(address.ip()), port: Some(address.port()) });
    }

    /// Whether the list holds the host's name, or the address that it resolved to.
    pub(super) fn covers(&self, name: Option<&str>, address: SocketAddr) -> bool {
        let name = name.map(|name| name.trim_end_matches('.'));
        self.0.iter().filter(|entry| entry.port.is_none_or(|port| port == address.port())).any(|entry| {
            match &entry.pattern {
                Pattern::Name(listed) => name == Some(listed),
                Pattern::Subdomains(domain) => name.is_some_and(|name| name.ends_with(domain)),
                Pattern::Range(range) => range.contains(&address.ip().to_canonical()),
            }
        })
    }
}

fn single(address: IpAddr) -> Pattern {
    Pattern::Range(address.to_canonical().into())
}

impl FromStr for AllowList {
    type Err = AllowListError;

    fn from_str(text: &str) -> Result<Self, AllowListError> {
        text.split(|c: char| c == ',' || c.is_whitespace())
            .filter(|word| !word.is_empty())
            .map(|word| entry(word).ok_or_else(|| AllowListError(word.into())))
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

fn entry(word: &str) -> Option<Entry> {
    if let Ok(range) = word.parse() {
        return Some(Entry { pattern: Pattern::Range(range), port: None });
    }
    if let Ok(address) = word.parse() {
        return Some(Entry { pattern: single(address), port: None });
    }
    let (host, port) = match word.rsplit_once(':') {
        Some((host, port)) if !word.ends_with(']') => (host, Some(port.parse().ok()?)),
        _ => (word, None),
    };
    let domain = host.strip_prefix("*.").or(host.strip_prefix('.'));
    let pattern = match (Host::parse(domain.unwrap_or(host).trim_end_matches('.')).ok()?, domain) {
        (Host::Domain(name), _) if name.contains('*') => return None,
        (Host::Domain(name), Some(_)) => Pattern::Subdomains(format!(".{name}")),
        (Host::Domain(name), None) => Pattern::Name(name),
        (Host::Ipv4(address), None) => single(address.into()),
        (Host::Ipv6(address), None) => single(address.into()),
        _ => return None,
    };
    Some(Entry { pattern, port })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_entry_covers_what_it_names_and_no_more() {
        let list: AllowList =
            "Wiki.corp, *.dev.corp api:8080\n10.1.0.0/16,[fd01::1]:81 fd02::1".parse().unwrap();
        for (name, address, covered) in [
            (Some("wiki.corp."), "10.9.9.9:80", true),
            (Some("notwiki.corp"), "10.9.9.9:80", false),
            (Some("a.dev.corp"), "10.9.9.9:80", true),
            (Some("adev.corp"), "10.9.9.9:80", false),
            (Some("api"), "10.9.9.9:8080", true),
            (Some("api"), "10.9.9.9:8081", false),
            (None, "[::ffff:10.1.2.3]:22", true),
            (None, "10.2.0.0:80", false),
            (None, "[fd01::1]:81", true),
            (None, "[fd01::1]:82", false),
            (None, "[fd02::1]:82", true),
        ] {
            assert_eq!(list.covers(name, address.parse().unwrap()), covered, "{name:?} at {address}");
        }
    }

    #[test]
    fn a_bad_entry_is_refused_by_name() {
        for bad in ["10.0.0.0/33", "a:port", "*", "http://a/"] {
            assert_eq!(format!("ok, {bad}").parse::<AllowList>(), Err(AllowListError(bad.into())));
        }
    }
}
