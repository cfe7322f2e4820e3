//! Follows a scan's events over a WebSocket, and resumes from the last event if the connection drops.

use std::time::Duration;

use cynic::{Id, SubscriptionBuilder};
use futures::StreamExt;
use graphql_ws_client::{Client, ws_stream_wasm::Connection};
use leptos::prelude::window;
use ws_stream_wasm::WsMeta;

use super::{
    events::{EventVariables, ScanEvent, ScanEvents},
    http::renew_session,
};
use crate::{browser::Backoff, paths};

/// Pings find a connection that has died silently, and keep proxies from closing a quiet one.
const PING_INTERVAL: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, PartialEq)]
pub enum SocketState {
    Connecting,
    Live,
    Interrupted,
}

/// Calls `on_event` once for each event, in order. Returns after the last event, or when the session ends.
pub async fn follow_scan(scan_id: Id, mut on_event: impl FnMut(ScanEvent), on_link: impl Fn(SocketState)) {
    let mut after = None;
    let mut backoff = Backoff::default();
    loop {
        let variables = EventVariables { scan_id: scan_id.clone(), after: after.clone() };
        if let Some(mut events) = subscribe(variables).await {
            on_link(SocketState::Live);
            while let Some(Ok(response)) = events.next().await {
                let Some(ScanEvents { scan_events: event }) = response.data else { break };
                after = Some(event.id().clone());
                backoff = Backoff::default();
                let last = matches!(event, ScanEvent::Completed(_));
                on_event(event);
                if last {
                    return;
                }
            }
        }
        on_link(SocketState::Interrupted);
        backoff.wait().await;
        // The server also closes a socket whose token has expired.
        if renew_session().await == Ok(false) {
            return;
        }
    }
}

type Events = graphql_ws_client::Subscription<cynic::StreamingOperation<ScanEvents, EventVariables>>;

async fn subscribe(variables: EventVariables) -> Option<Events> {
    let url = window().location().origin().ok()?.replacen("http", "ws", 1) + paths::GRAPHQL;
    let socket = WsMeta::connect(url, Some(vec!["graphql-transport-ws"])).await.ok()?;
    let client = Client::build(Connection::new(socket).await).keep_alive_interval(PING_INTERVAL);
    client.subscribe(ScanEvents::build(variables)).await.ok()
}
