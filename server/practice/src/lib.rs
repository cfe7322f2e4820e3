//! Kiln & Kettle: a small shop for demos and tests, in a vulnerable edition and a patched (`Repaired`) one.
//!
//! It listens on loopback only. Its database and its files live in memory, and it never starts a program, so
//! its vulnerabilities reach nothing real. Each handler shows its vulnerability and the fix side by side.

mod account;
mod catalog;
mod files;
mod layout;
mod services;
mod store;

use std::{
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderValue, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};

/// The customer's user name, for the form at [`LOGIN_PATH`].
pub const USERNAME: &str = "robin";
/// The customer's password.
pub const PASSWORD: &str = "Glaze-and-fire-42";
/// A bearer token for the same customer.
pub const TOKEN: &str = "practice-token-7c1f09b2";
/// A header that signs the same customer in when it holds [`HEADER_VALUE`].
pub const HEADER_NAME: &str = "X-Shop-Key";
pub const HEADER_VALUE: &str = "practice-key-52e8a6d4";
/// A second customer, for comparing what each may read.
pub const OTHER_USERNAME: &str = "sam";
pub const OTHER_PASSWORD: &str = "Wedge-and-throw-17";
pub const LOGIN_PATH: &str = "/login";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edition {
    Vulnerable,
    Repaired,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Options {
    /// The port on 127.0.0.1; 0 takes a free one.
    pub port: u16,
    /// A delay before every response, so that a scan lasts long enough to be watched.
    pub latency: Duration,
}

/// A running shop. It stops when this is dropped.
pub struct Shop {
    address: SocketAddr,
    state: Shared,
    _stop: DropGuard,
}

type Shared = Arc<ShopState>;

struct ShopState {
    edition: Edition,
    latency: Duration,
    requests: AtomicU64,
    store: store::Store,
    sessions: account::Sessions,
}

impl ShopState {
    fn is_repaired(&self) -> bool {
        self.edition == Edition::Repaired
    }

    /// Prepares a visitor's text for output in a page. Only the patched edition escapes it.
    fn echo(&self, text: &str) -> String {
        if self.is_repaired() { layout::escape(text) } else { text.into() }
    }
}

impl Shop {
    /// Starts a shop on a free loopback port.
    pub async fn start(edition: Edition) -> io::Result<Self> {
        Self::start_with(edition, Options::default()).await
    }

    pub async fn start_with(edition: Edition, options: Options) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).await?;
        let address = listener.local_addr()?;
        let state = Arc::new(ShopState {
            edition,
            latency: options.latency,
            requests: AtomicU64::new(0),
            store: store::Store::stocked().map_err(io::Error::other)?,
            sessions: account::Sessions::default(),
        });
        let router = Router::new()
            .merge(catalog::routes())
            .merge(services::routes())
            .merge(account::routes())
            .merge(files::routes())
            .layer(middleware::from_fn_with_state(state.clone(), request_middleware))
            .with_state(state.clone());
        let stop = CancellationToken::new();
        tokio::spawn(
            axum::serve(listener, router)
                .with_graceful_shutdown(stop.clone().cancelled_owned())
                .into_future(),
        );
        Ok(Self { address, state, _stop: stop.drop_guard() })
    }

    /// The home page's URL, which ends in a slash.
    pub fn url(&self) -> String {
        format!("http://{}/", self.address)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// How many requests have arrived.
    pub fn requests(&self) -> u64 {
        self.state.requests.load(Relaxed)
    }

    /// How many requests tried to sign out or to delete the account. A careful scanner sends none.
    pub fn destructive_requests(&self) -> u64 {
        self.state.sessions.destructive_requests.load(Relaxed)
    }
}

async fn request_middleware(State(shop): State<Shared>, request: Request, next: Next) -> Response {
    shop.requests.fetch_add(1, Relaxed);
    // Prevents DNS rebinding: a web page could reach the shop by pointing its own host name at 127.0.0.1.
    if !request.headers().get(header::HOST).is_some_and(is_loopback) {
        return (StatusCode::MISDIRECTED_REQUEST, "The practice shop answers on loopback only.")
            .into_response();
    }
    if !shop.latency.is_zero() {
        tokio::time::sleep(shop.latency).await;
    }
    let mut response = next.run(request).await;
    if shop.is_repaired() {
        let policy = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";
        response.headers_mut().extend([
            (header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(policy)),
            (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
        ]);
    }
    response
}

fn is_loopback(host: &HeaderValue) -> bool {
    let Ok(authority) = axum::http::uri::Authority::try_from(host.as_bytes()) else { return false };
    let name = authority.host().trim_matches(['[', ']']);
    name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
