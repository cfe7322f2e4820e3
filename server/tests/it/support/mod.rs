//! Test support: real stores, a running server, its clients, and targets to scan.

mod app;
mod applications;
mod binary;
mod client;
mod deployment;
pub mod dns;
pub mod guestbook;
pub mod idp;
pub mod mail;
pub mod notes;
pub mod receiver;
mod relay;
pub mod results;
pub mod services;
pub mod site;
mod socket;
mod sse;
mod stores;
pub mod surface;
pub mod zone;

use std::time::Duration;

pub use self::{
    app::{App, PASSWORD, SECRET_KEY, START},
    binary::{Ran, Serving, parapet, parapet_on, run, signal},
    client::{Client, Reply},
    deployment::Deployment,
    relay::Relay,
    socket::Socket,
    sse::{Stream, findings_in},
    stores::{Setup, Stores},
};

/// Only a test that is already failing waits this long.
pub const TIMEOUT: Duration = Duration::from_secs(120);

/// `#[apply(on_both_stores)]` runs a test once on SQLite, and once on PostgreSQL with Redis.
macro_rules! on_both_stores {
    ($(#[$attribute:meta])* async fn $name:ident($stores:ident: Stores $(,)?) $body:block) => {
        $(#[$attribute])*
        mod $name {
            use super::*;
            use crate::support::{Setup, Stores};

            async fn story($stores: Stores) $body

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                story(Stores::new(Setup::Embedded).await).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn postgres_and_redis() {
                story(Stores::new(Setup::Servers).await).await;
            }
        }
    };
}

pub async fn in_time<T>(what: &str, step: impl Future<Output = T>) -> T {
    tokio::time::timeout(TIMEOUT, step).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let polling = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    in_time(what, polling).await;
}

pub async fn shop() -> parapet_practice::Shop {
    parapet_practice::Shop::start(parapet_practice::Edition::Vulnerable).await.unwrap()
}

pub async fn repaired_shop() -> parapet_practice::Shop {
    parapet_practice::Shop::start(parapet_practice::Edition::Repaired).await.unwrap()
}

/// A loopback URL that refuses connections: its port is held, and nothing listens on it.
pub struct DownTarget(tokio::net::TcpSocket);

impl DownTarget {
    pub fn new() -> Self {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self(socket)
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.0.local_addr().unwrap())
    }
}

/// The string at `field` of each item.
pub fn strings(items: &serde_json::Value, field: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}
