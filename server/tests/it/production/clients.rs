//! Clients that are too slow, too numerous or request too much at once.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::support::{App, DownTarget, Setup, Socket, Stores, eventually, in_time};

const HEALTH: &str = "GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
const LOGIN: &str = "POST /api/v1/auth/login HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n\r\n{";
const SHORT_TIMEOUT: (&str, &str) = ("PARAPET_CLIENT_TIMEOUT", "1");

async fn server(variables: &[(&str, &str)]) -> App {
    App::launch(&Stores::new(Setup::Embedded).await, variables, false).await
}

async fn send(app: &App, text: &str) -> TcpStream {
    let mut connection = TcpStream::connect(app.server.address()).await.unwrap();
    connection.write_all(text.as_bytes()).await.unwrap();
    connection
}

/// Everything that the server sends until it closes the connection.
async fn read_until_closed(mut connection: impl AsyncReadExt + Unpin) -> String {
    let mut response = Vec::new();
    in_time("the server to hang up", connection.read_to_end(&mut response)).await.ok();
    String::from_utf8(response).unwrap()
}

#[tokio::test]
async fn a_client_that_is_silent_slow_or_sends_oversized_headers_is_disconnected() {
    let app = server(&[SHORT_TIMEOUT]).await;
    let long = format!("GET /health HTTP/1.1\r\nX-Long: {}\r\n\r\n", "a".repeat(65 * 1024));
    let response_to = async |text: &str| read_until_closed(send(&app, text).await).await;
    let dripped = async {
        let (response, mut body) = send(&app, LOGIN).await.into_split();
        tokio::spawn(async move {
            while body.write_all(b" ").await.is_ok() {
                tokio::time::sleep(Duration::from_millis(300)).await;
            }
        });
        read_until_closed(response).await
    };
    let (silent, half_a_head, half_a_body, dripped, long) = tokio::join!(
        response_to(""),
        response_to("GET /health HTTP/1.1\r\nHo"),
        response_to(LOGIN),
        dripped,
        response_to(&long)
    );
    assert_eq!((silent.as_str(), half_a_head.as_str()), ("", ""));
    for response in [half_a_body, dripped] {
        assert!(response.starts_with("HTTP/1.1 408") && response.contains("body_too_slow"), "{response}");
    }
    assert!(long.starts_with("HTTP/1.1 431"), "{long}");
    let huge = response_to(&LOGIN.replace("100000", "1000000000")).await;
    assert!(huge.starts_with("HTTP/1.1 413"), "{huge}");
}

#[tokio::test]
async fn a_client_that_stops_reading_is_disconnected() {
    let app = server(&[SHORT_TIMEOUT, ("PARAPET_MAX_CONNECTIONS", "1")]).await;
    let mut deaf = send(&app, &"GET /api/openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(500)).await;
    deaf.read_u8().await.unwrap();
    eventually("its place to be free", async || {
        read_until_closed(send(&app, HEALTH).await).await.starts_with("HTTP/1.1 200")
    })
    .await;
    assert!(read_until_closed(deaf).await.matches("HTTP/1.1 200").count() < 499);
}

#[tokio::test]
async fn connections_beyond_the_limit_are_refused_and_a_websocket_counts() {
    let app = server(&[("PARAPET_MAX_CONNECTIONS", "2")]).await;
    let held = (Socket::open(&app.anonymous()).await.unwrap(), send(&app, "").await);
    let refused = app.anonymous().get("//health").await;
    assert!(refused.refusal(503, "too_many_connections").contains("2 connections"));
    assert_eq!(refused.header("retry-after"), "5");
    drop(held);
    eventually("a place to be free", async || app.anonymous().get("//health").await.status == 200).await;
}

#[tokio::test]
async fn an_organisation_has_a_limit_on_streams_and_idle_ones_stay_open() {
    let app = server(&[SHORT_TIMEOUT, ("PARAPET_STREAMS_PER_ORG", "2")]).await;
    let down = DownTarget::new();
    // On a new connection each time, as this server soon closes an idle one.
    let once = |client: crate::support::Client| client.with("connection", "close");
    let admin = once(app.admin().await);
    let other = once(app.admin().await);
    let scan = admin.start_scan(&down.url()).await;
    let path = format!("/security/scans/{scan}");
    let query = format!("subscription {{ scanEvents(scanId: \"{scan}\") {{ id }} }}");
    let mut stream = admin.events(&scan).await;
    let mut socket = Socket::of(&admin).await;
    socket.subscribe("1", &query).await;
    assert_eq!(socket.receive().await["type"], "next");

    admin.get(&format!("{path}/events")).await.refusal(429, "too_many_streams");
    admin.post("/pentest/scan-stream", json!({"target": down.url()})).await.refusal(429, "too_many_streams");
    assert_eq!(admin.scans_today().await, 1);
    other.scan_stream(json!({"target": down.url()})).await.until("start").await;

    // Once a silent connection has been closed, these two have been quiet for longer than the limit.
    read_until_closed(send(&app, "").await).await;
    admin.post_bytes(&format!("{path}/cancel"), "").await.expect(200);
    assert_eq!(stream.rest().await.last().unwrap()["status"], "cancelled");
    assert!(!socket.rest().await.is_empty());
    let status =
        async || admin.request(Method::GET, &format!("{path}/events")).send().await.unwrap().status();
    eventually("a stream to be allowed", async || status().await == 200).await;
}

#[tokio::test]
async fn graphql_refuses_a_batch_and_a_flood_of_aliases() {
    let app = server(&[]).await;
    let admin = app.admin().await;
    let batch = admin.post("/graphql", json!([{"query": "{ me { id } }"}, {"query": "{ me { id } }"}])).await;
    assert_eq!((batch.status, batch.error_code()), (422, "invalid_field"));
    let aliases = |count: usize| {
        format!("{{ {} }}", (0..count).map(|n| format!("a{n}: __typename ")).collect::<String>())
    };
    assert_eq!(admin.graphql(&aliases(1000), json!({})).await.data().as_object().unwrap().len(), 1000);
    assert_eq!(admin.graphql(&aliases(1001), json!({})).await.error_code(), "query_too_costly");
}

#[tokio::test]
async fn one_address_cannot_take_every_connection() {
    let app = server(&[("PARAPET_MAX_CONNECTIONS", "20")]).await;
    let mut held = Vec::new();
    for _ in 0..20 {
        held.push(send(&app, "").await);
    }
    let refused = app.anonymous().get("//health").await;
    refused.refusal(429, "too_many_connections");
    assert!(refused.headers.contains_key("retry-after"));
    app.anonymous().from(2).get("//health").await.expect(200);
}
