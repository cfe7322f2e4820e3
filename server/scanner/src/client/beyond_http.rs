//! Exchanges that are not a request and its response. They pass the same scope, guard and pace.

use std::sync::atomic::Ordering::Relaxed;

use base64::{Engine, prelude::BASE64_STANDARD};
use url::Url;

use super::{Client, SendError};
use crate::{
    egress::{Access, TransportError},
    locked,
    model::Request,
};

impl Client {
    /// Sends bytes that are not HTTP to the host of a URL, and returns the first few that come back.
    pub async fn exchange_raw(&self, url: &Url, raw: &[u8]) -> Result<Vec<u8>, SendError> {
        if !self.in_scope(url) {
            return Err(SendError::OutOfScope);
        }
        self.pools.route(url, Access::Active, false).await?.turn().await;
        self.requests.fetch_add(1, Relaxed);
        let allowed = self.limits.request_time;
        let answer = tokio::time::timeout(allowed, self.pools.exchange_raw(url, raw)).await;
        Ok(answer.map_err(|_| TransportError::TimedOut(allowed))??)
    }

    /// Opens a WebSocket at the URL of a GET, through the same guard and with the same credentials.
    pub async fn open_socket(
        &self,
        request: Request,
        protocols: &str,
    ) -> Result<(reqwest::Upgraded, String), SendError> {
        if !locked(&self.scope).admits(&request) {
            return Err(SendError::OutOfScope);
        }
        self.policy.admit(&request, self.fixed_segments(&request.url))?;
        let key = BASE64_STANDARD.encode(rand::random::<[u8; 16]>());
        let headers = [
            ("Connection", "Upgrade"),
            ("Upgrade", "websocket"),
            ("Sec-WebSocket-Version", "13"),
            ("Sec-WebSocket-Key", &key),
            ("Sec-WebSocket-Protocol", protocols),
        ];
        let given = headers.into_iter().filter(|(_, value)| !value.is_empty());
        let request = given.fold(request, |request, (name, value)| request.with_header(name, value));
        let route = self.route(&request).await?;
        route.turn().await;
        self.requests.fetch_add(1, Relaxed);
        let allowed = self.limits.request_time;
        let open = async {
            let response = route.send(self.prepare(&request).0).await?;
            if response.status() != 101 {
                return Err(TransportError::Connect(format!("it answered {}", response.status())));
            }
            let chosen = response.headers().get("sec-websocket-protocol").and_then(|it| it.to_str().ok());
            let chosen = chosen.unwrap_or_default().to_owned();
            Ok((response.upgrade().await.map_err(|error| TransportError::from_cause(&error))?, chosen))
        };
        Ok(tokio::time::timeout(allowed, open).await.map_err(|_| TransportError::TimedOut(allowed))??)
    }
}
