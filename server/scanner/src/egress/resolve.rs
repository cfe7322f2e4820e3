//! Turns names into addresses, through the system or through the operator's DNS servers.

use std::{
    io,
    net::{IpAddr, SocketAddr},
};

use futures::future::BoxFuture;
use hickory_resolver::{
    TokioResolver,
    config::{NameServerConfig, ResolverConfig},
    net::runtime::TokioRuntimeProvider,
    proto::rr::{Name, RData, RecordType},
};

use super::EgressSetupError;

/// A source of addresses for host names. Whatever it answers still has to pass the guard.
pub trait Resolver: Send + Sync + 'static {
    fn resolve<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Vec<IpAddr>>>;

    /// The TXT records of a name; none where the name does not exist.
    fn txt<'a>(&'a self, _name: &'a str) -> BoxFuture<'a, io::Result<Vec<String>>> {
        Box::pin(std::future::ready(Err(io::ErrorKind::Unsupported.into())))
    }
}

/// A function is a resolver that answers at once.
impl<F> Resolver for F
where
    F: Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync + 'static,
{
    fn resolve<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Vec<IpAddr>>> {
        Box::pin(std::future::ready(self(name)))
    }
}

pub(super) struct SystemResolver;

impl Resolver for SystemResolver {
    fn resolve<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Vec<IpAddr>>> {
        Box::pin(
            async move { Ok(tokio::net::lookup_host((name, 0)).await?.map(|found| found.ip()).collect()) },
        )
    }

    fn txt<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Vec<String>>> {
        Box::pin(async move {
            let resolver = TokioResolver::builder_tokio().and_then(|builder| builder.build());
            txt_records(&resolver.map_err(io::Error::other)?, name).await
        })
    }
}

pub(super) struct DnsServers(TokioResolver);

impl DnsServers {
    pub fn new(servers: &[SocketAddr]) -> Result<Self, EgressSetupError> {
        let server = |address: &SocketAddr| {
            let mut server = NameServerConfig::udp_and_tcp(address.ip());
            server.connections.iter_mut().for_each(|connection| connection.port = address.port());
            server
        };
        let config = ResolverConfig::from_name_servers(servers.iter().map(server).collect());
        let resolver = TokioResolver::builder_with_config(config, TokioRuntimeProvider::default()).build();
        resolver.map(Self).map_err(|error| EgressSetupError::Dns(error.to_string()))
    }
}

impl Resolver for DnsServers {
    fn resolve<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Vec<IpAddr>>> {
        Box::pin(async move { Ok(self.0.lookup_ip(name).await.map_err(io::Error::other)?.iter().collect()) })
    }

    fn txt<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Vec<String>>> {
        Box::pin(txt_records(&self.0, name))
    }
}

async fn txt_records(resolver: &TokioResolver, name: &str) -> io::Result<Vec<String>> {
    // The final dot keeps the system's search domains out of it.
    let name = Name::from_ascii(format!("{}.", name.trim_end_matches('.'))).map_err(io::Error::other)?;
    // Whoever asks has often just added the record.
    resolver.clear_lookup_cache(name.clone(), RecordType::TXT);
    let lookup = match resolver.txt_lookup(name).await {
        Err(error) if error.is_no_records_found() => return Ok(Vec::new()),
        outcome => outcome.map_err(io::Error::other)?,
    };
    let records = lookup.answers().iter().filter_map(|record| match &record.data {
        RData::TXT(txt) => Some(String::from_utf8_lossy(&txt.txt_data.concat()).into_owned()),
        _ => None,
    });
    Ok(records.collect())
}
