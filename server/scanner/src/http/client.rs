//! Sends a scan's requests: within scope, with the right credentials, patiently, and counted.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use chrono::{DateTime, Utc};
use reqwest::header::{self, HeaderName, HeaderValue};
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::{
    Halt, Purpose, Reply, Request, Scope, Secrets, Sent, body, credentials::Credentials, patience,
    watch::Watch,
};
use crate::{
    Auth, Egress, Limits, MAX_DESCRIPTION_BYTES, Plan,
    crawl::shape,
    egress::{Access, Door, Route, TransportError},
    locked,
    plan::SpentCodes,
};

const RETRIES: u32 = 2;
/// Some servers hang up after an answer without saying so, and the next pooled connection may be as dead.
const STALE_RETRIES: u32 = 4;
/// A target that asks for a longer pause ends the scan instead.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// A longer pause in answer to a write is taken to be that endpoint's own limit, as logins and quotas have.
const LONGEST_SHARED_PAUSE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub(crate) enum SendError {
    #[error("the URL is outside the scan's scope")]
    OutOfScope,
    #[error("the scan has stopped")]
    Halted,
    #[error("a rate limit or quota has closed this endpoint for {0} s")]
    Resting(u64),
    #[error(transparent)]
    Transport(#[from] TransportError),
}

pub(crate) struct Client {
    door: Arc<Door>,
    pub(super) credentials: Credentials,
    requests: Arc<AtomicU32>,
    /// Endpoints that write, and until when they have asked to be left alone.
    resting: Arc<Mutex<HashMap<String, Instant>>>,
    now: DateTime<Utc>,
    pub(super) watch: Watch,
    pub scope: Mutex<Scope>,
    pub secrets: Arc<Mutex<Secrets>>,
    pub user_agent: String,
    pub limits: Limits,
}

impl Client {
    pub fn new(egress: Egress, plan: &Plan) -> Self {
        let label: String =
            plan.label.chars().filter(|c| c.is_ascii_alphanumeric() || "-_.".contains(*c)).take(64).collect();
        let scan = format!("security scan {label}");
        Self {
            door: Door::new(egress, plan).into(),
            credentials: Credentials::of(plan),
            requests: Arc::default(),
            resting: Arc::default(),
            now: plan.now,
            watch: Watch::default(),
            scope: Mutex::new(Scope::of(plan)),
            secrets: Arc::new(Mutex::new(Secrets::of(plan))),
            user_agent: format!("Parapet/{} ({})", env!("CARGO_PKG_VERSION"), scan.trim_end()),
            limits: plan.limits.clone(),
        }
    }

    pub fn spent_codes(&self) -> &SpentCodes {
        self.door.spent_codes()
    }

    /// A client for another user of the same scan. It shares the pace, the count and the secrets.
    pub fn for_user(&self, plan: &Plan) -> Self {
        Self {
            door: self.door.clone(),
            credentials: Credentials::of(plan),
            requests: self.requests.clone(),
            resting: self.resting.clone(),
            now: self.now,
            watch: Watch::default(),
            scope: Mutex::new(Scope::of(plan)),
            secrets: self.secrets.clone(),
            user_agent: self.user_agent.clone(),
            limits: self.limits.clone(),
        }
    }

    pub fn requests(&self) -> u32 {
        self.requests.load(Relaxed)
    }

    pub fn in_scope(&self, url: &Url) -> bool {
        locked(&self.scope).contains(url)
    }

    /// Sends one request within the scope. No redirect is followed.
    pub async fn send(&self, request: &Request) -> Result<Arc<Reply>, SendError> {
        if !self.in_scope(&request.url) {
            return Err(SendError::OutOfScope);
        }
        let outcome = self.persist(request).await;
        self.note(&outcome).await;
        outcome.map(Arc::new)
    }

    /// Sends bytes that are not HTTP to the host of a URL, and returns the first few that come back.
    pub async fn greet(&self, url: &Url, greeting: &[u8]) -> Result<Vec<u8>, SendError> {
        if !self.in_scope(url) {
            return Err(SendError::OutOfScope);
        }
        self.door.route(url, Access::Active).await?.turn().await;
        self.requests.fetch_add(1, Relaxed);
        let allowed = self.limits.request_time;
        let answer = tokio::time::timeout(allowed, self.door.greet(url, greeting)).await;
        Ok(answer.map_err(|_| TransportError::TimedOut(allowed))??)
    }

    /// Sends a step of the login, which may lie anywhere on the target's origins, load-only ones included,
    /// or on the login page's.
    pub async fn send_for_login(&self, request: &Request) -> Result<Arc<Reply>, SendError> {
        let login_url = self.credentials.auth.as_ref().and_then(Auth::login_url);
        let at_login = login_url.is_some_and(|login| login.origin() == request.url.origin());
        let is_load_only = locked(&self.scope).is_load_only(&request.url);
        if !at_login && !is_load_only && !locked(&self.scope).has_origin(&request.url) {
            return Err(SendError::OutOfScope);
        }
        self.persist(request).await.map(Arc::new)
    }

    /// Sends a request, and again when the target asks for patience or a pooled connection had gone stale.
    pub(super) async fn persist(&self, request: &Request) -> Result<Reply, SendError> {
        let mut retries = 0;
        loop {
            if let Some(left) = self.rest_left(request) {
                return Err(SendError::Resting(left.as_secs()));
            }
            let outcome = match self.door.route(&request.url, request.access()).await {
                Ok(route) => self.attempt(&route, request, retries).await,
                Err(error) => Err(error.into()),
            };
            let is_worth_retrying = match &outcome {
                Ok(reply) => asks_for_patience(reply) && retries < RETRIES,
                Err(SendError::Transport(TransportError::Broken(_))) => {
                    // A form that is probed is submitted many times anyway.
                    retries < STALE_RETRIES && (request.body.is_none() || request.purpose == Purpose::Probe)
                }
                Err(SendError::Transport(TransportError::Refused(refusal))) => {
                    self.halt(Halt::failed(refusal.to_string()));
                    false
                }
                Err(_) => false,
            };
            if !is_worth_retrying {
                return outcome;
            }
            retries += 1;
        }
    }

    /// Sends a request once, whatever it is answered. The route has seen the certificate even where HTTP failed.
    pub async fn glance(&self, request: &Request) -> Option<(Arc<Route>, Option<Reply>)> {
        let route = self.door.route(&request.url, request.access()).await.ok()?;
        let reply = self.attempt(&route, request, 0).await.ok();
        Some((route, reply))
    }

    fn rest_left(&self, request: &Request) -> Option<Duration> {
        let resting = locked(&self.resting);
        let until = (!resting.is_empty()).then(|| resting.get(&label(request)))??;
        until.checked_duration_since(Instant::now())
    }

    async fn attempt(&self, route: &Route, request: &Request, retries: u32) -> Result<Reply, SendError> {
        if self.halt_reason().is_some() {
            return Err(SendError::Halted);
        }
        route.turn().await;
        let (outgoing, request, sent) = self.prepare(request);
        self.requests.fetch_add(1, Relaxed);
        let (started, allowed) = (Instant::now(), self.limits.request_time);
        let response = timeout_at(started + allowed, route.send(outgoing)).await;
        let took = started.elapsed();
        let response = response.map_err(|_| TransportError::TimedOut(allowed))??;
        let (status, headers) = (response.status(), response.headers().clone());
        let limit = if request.is_download { MAX_DESCRIPTION_BYTES } else { self.limits.response_bytes };
        let body = body::read(response, limit, started + allowed).await?;
        let bytes = if request.is_download { body.bytes } else { Vec::new() };
        let reply = Reply {
            request,
            sent,
            status,
            headers,
            text: body.text,
            bytes,
            encoding: body.encoding,
            cut: body.cut,
            took: started.elapsed(),
            from_loopback: route.is_loopback,
            certificate_faults: route.certificate_faults(),
            hops: Vec::new(),
            page: OnceLock::new(),
        };
        self.store_cookies(&reply);
        if asks_for_patience(&reply) {
            let pause = self.retry_after(&reply).unwrap_or(self.limits.back_off * 2u32.pow(retries));
            if status == 429 && pause > LONGEST_SHARED_PAUSE && !reply.request.method.is_safe() {
                let until = Instant::now() + pause.min(self.limits.duration);
                locked(&self.resting).insert(label(&reply.request), until);
                return Ok(reply);
            }
            route.back_off(pause.min(LONGEST_PAUSE));
            if pause > LONGEST_PAUSE {
                let seconds = pause.as_secs();
                self.halt(Halt::incomplete(format!(
                    "The target answered {status} and asked for a pause of {seconds} s."
                )));
            }
        } else if !reply.request.asks_for_delay {
            route.answered(took);
        }
        Ok(reply)
    }

    /// The request for the wire, and the record of it, which holds no credential.
    fn prepare(&self, request: &Request) -> (reqwest::Request, Request, Sent) {
        let mut record = request.clone();
        if !request.headers.iter().any(|(name, _)| name == "User-Agent") {
            record.headers.insert(0, ("User-Agent".into(), self.user_agent.clone()));
        }
        let mut outgoing = reqwest::Request::new(request.method.clone(), request.url.clone());
        let headers = outgoing.headers_mut();
        headers.insert(header::ACCEPT, HeaderValue::from_static("text/html,*/*;q=0.8"));
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("gzip, deflate, br"));
        for (name, value) in &record.headers {
            if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
                headers.insert(name, value);
            }
        }
        *outgoing.body_mut() = request.body.clone().map(Into::into);
        let sent = self.present(request, &mut outgoing);
        if request.purpose == Purpose::SignIn {
            record.body = record.body.map(|_| super::MASK.into());
            record.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("authorization"));
        }
        (outgoing, record, sent)
    }

    /// A date is measured against the server's own clock.
    fn retry_after(&self, reply: &Reply) -> Option<Duration> {
        let now = reply.header("date").and_then(|text| patience::date(&text)).unwrap_or(self.now);
        patience::retry_after(&reply.header("retry-after")?, now)
    }
}

fn asks_for_patience(reply: &Reply) -> bool {
    matches!(reply.status.as_u16(), 429 | 503)
}

fn label(request: &Request) -> String {
    shape::label(request.method.as_str(), &request.url)
}
