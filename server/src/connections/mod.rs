//! Accepts HTTP connections, and limits how many are open and how slow their clients may be.

mod client_socket;
mod paced;
mod places;

use std::{io::ErrorKind, net::SocketAddr, pin::pin, time::Duration};

use axum::{
    Router,
    extract::ConnectInfo,
    http::{Request, StatusCode},
};
use hyper::{
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use ipnet::IpNet;
use parapet_platform::as_request;
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::paced::TooSlow;
use self::{
    client_socket::ClientSocket,
    places::{Places, Refusal},
};
use crate::failure::Failure;

/// The limit on the request line and the headers together.
const MAX_HEAD_BYTES: usize = 64 * 1024;
/// How many connections over the limit can be refused at once. Any more are closed without a response.
const MAX_CONCURRENT_REFUSALS: usize = 100;
/// Short, so that slow clients cannot tie up the slots for refusals.
const REFUSAL_TIMEOUT: Duration = Duration::from_secs(2);
/// The pause after a failed `accept`. Without it, running out of file descriptors would cause a busy loop.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub connections: usize,
    /// How long a client may take to send a request's head, stay idle, or pause while sending or reading.
    pub client_timeout: Duration,
}

/// Serves connections until `stop` resolves, then waits for the requests in progress to finish.
pub async fn serve(
    listener: TcpListener,
    router: Router,
    limits: Limits,
    proxies: Vec<IpNet>,
    stop: impl Future<Output = ()>,
) {
    let places = Places::new(limits.connections, proxies.clone());
    let refusals = Places::new(MAX_CONCURRENT_REFUSALS, proxies);
    let server_full = refusal(
        StatusCode::SERVICE_UNAVAILABLE,
        &format!("The server has {} connections open, which is its limit.", limits.connections),
    );
    let share_used = refusal(StatusCode::TOO_MANY_REQUESTS, "Your IP address has too many connections open.");
    let closing = CancellationToken::new();
    let open = TaskTracker::new();
    let accepting = async {
        loop {
            let (stream, peer) = match listener.accept().await {
                Ok(accepted) => accepted,
                Err(cause) => {
                    recover_from(&cause).await;
                    continue;
                }
            };
            let (place, router, timeout) = match places.take(peer.ip()) {
                Ok(place) => (Ok(place), &router, limits.client_timeout),
                Err(Refusal::ServerFull) => (refusals.take(peer.ip()), &server_full, REFUSAL_TIMEOUT),
                Err(Refusal::ShareUsed) => (refusals.take(peer.ip()), &share_used, REFUSAL_TIMEOUT),
            };
            if let Ok(place) = place {
                let link = ClientSocket::new(stream, timeout, place);
                open.spawn(serve_client(link, peer, router.clone(), timeout, closing.child_token()));
            }
        }
    };
    tokio::select! {
        () = accepting => {}
        () = stop => {}
    }
    drop(listener);
    closing.cancel();
    open.close();
    open.wait().await;
}

async fn recover_from(cause: &std::io::Error) {
    if !matches!(cause.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset) {
        tracing::error!(%cause, "cannot accept a connection");
        tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
    }
}

async fn serve_client(
    link: ClientSocket,
    peer: SocketAddr,
    router: Router,
    timeout: Duration,
    closing: CancellationToken,
) {
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |request: Request<Incoming>| {
        let mut request = request.map(|body| paced::body(body, timeout));
        request.extensions_mut().insert(ConnectInfo(peer));
        as_request(router.call(request))
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(timeout).max_header_size(MAX_HEAD_BYTES);
    let mut connection = pin!(http.serve_connection(TokioIo::new(link), service).with_upgrades());
    // Errors are ignored: they mean that the client has disconnected, or that hyper has already refused the request.
    if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        connection.await.ok();
    }
}

fn refusal(status: StatusCode, cause: &str) -> Router {
    let failure = Failure::new(status, "too_many_connections", format!("{cause} Try again shortly."));
    Router::new().fallback(([("connection", "close"), ("retry-after", "5")], failure))
}
